#pragma once

#include <map>
#include <optional>

#include "replica/peers.hpp"
#include "replica/replica.hpp"
#include "replica/scan_spool.hpp"

namespace tally {

/// Fetches one scan at a time into the spool, going on where it was after a link resets, and then starts its merge.
class ScanClient {
 public:
  ScanClient(const Config& config, Replica& replica, Peers& peers, Host& host);

  [[nodiscard]] bool is_active() const { return transfer_.has_value(); }
  /// False if it cannot start yet.
  bool start(Peer& peer);
  void work();

 private:
  struct Transfer {
    Peer* peer;
    std::uint64_t id;
    VersionVector asked;
    ScanSpool spool;
    Millis progress_at = 0;
    Millis asked_at = 0;
    std::uint64_t next = 0;
    /// Chunks that overtook others.
    std::map<std::uint64_t, std::string> ahead{};
  };

  void request(Transfer& transfer, bool again);
  void receive(Peer& peer, const ScanAnswer& answer);
  void give_up(std::string_view why);

  const Config& config_;
  Replica& replica_;
  Peers& peers_;
  Host& host_;
  std::optional<Transfer> transfer_;
  Millis not_before_ = 0;
};

}  // namespace tally
