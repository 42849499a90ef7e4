#pragma once

#include <deque>
#include <map>

#include "replica/peers.hpp"
#include "replica/replica.hpp"
#include "replica/scan_source.hpp"

namespace tally {

/// Chunks in flight.
inline constexpr std::uint64_t scan_window = 8;

/// How long a scan may make no progress.
inline Millis scan_patience(const Tuning& tuning) { return 12 * tuning.silence_limit; }

/// Serves scans: to peers, one chunk a turn, and to backups. A snapshot holds on to replaced runs, so idle ones end.
class ScanServer {
 public:
  ScanServer(const Config& config, Replica& replica, Peers& peers, Host& host);

  // See Cluster.
  std::uint64_t begin_backup();
  bool backup_chunk(std::uint64_t id, std::uint64_t index, std::string& chunk);

  void work();
  [[nodiscard]] bool is_busy() const;

 private:
  struct Scan {
    std::uint64_t id = 0;
    std::unique_ptr<ScanSource> source;
    Millis used_at = 0;
    std::uint64_t acknowledged = 0;
    std::deque<std::string> unacknowledged;

    [[nodiscard]] bool can_go_on() const {
      return source->is_ready() && !source->is_done() && unacknowledged.size() < scan_window;
    }
  };

  Scan begin(std::uint64_t id, std::optional<VersionVector> asked);
  void receive(Peer& peer, const ScanRequest& request);

  const Config& config_;
  Replica& replica_;
  Peers& peers_;
  Host& host_;
  std::map<std::string, Scan> for_peers_;
  std::map<std::uint64_t, Scan> for_backups_;
};

}  // namespace tally
