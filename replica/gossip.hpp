#pragma once

#include <map>
#include <set>

#include "replica/early_batches.hpp"
#include "replica/reports.hpp"
#include "replica/scan_client.hpp"

namespace tally {

/// Spreads batches. A node pushes its own to every linked peer. What a peer has reported, and is still missing a round
/// later, it pulls from one peer at a time; if no journal has it, it asks for a scan.
class Gossip {
 public:
  Gossip(const Config& config, Replica& replica, Peers& peers, const Reports& reports, ScanClient& scans, Host& host);

  [[nodiscard]] std::uint64_t batches_received() const { return batches_received_; }
  /// Pulls these writes at the next turn from whichever peer has reported them.
  void hurry(const VersionVector& writes) { hurried_.join(writes); }

  void work();
  [[nodiscard]] bool is_busy() const { return busy_; }
  /// Call after the sync.
  void send();

 private:
  struct Outstanding {
    Peer* peer = nullptr;
    LinkId link = 0;
    std::uint64_t id = 0;
    Millis heard = 0;
    VersionVector until;
    /// Of this node's history, when it asked.
    std::uint64_t revision = 0;
  };

  void receive_batch(Peer& peer, std::string_view frame);
  void end_pull(Peer& peer, const PullEnd& end);
  void start_round(Millis now);
  void pull_from_best(FunctionRef<const VersionVector&(const PeerView&)> offered);
  /// What is offered, missing here, and not on its way.
  [[nodiscard]] VersionVector missing_from(const VersionVector& offered) const;
  void pull(Peer& peer, VersionVector until);

  const Config& config_;
  Replica& replica_;
  Peers& peers_;
  const Reports& reports_;
  ScanClient& scans_;
  Host& host_;
  EarlyBatches early_;
  bool busy_ = false;
  /// Each peer's vector as of the last round.
  std::map<std::string, VersionVector> aged_;
  /// When each writer's own pushes last made progress.
  std::map<WriterId, Millis> pushed_at_;
  /// Peers whose journals have proved too short.
  std::set<std::string> without_journal_;
  VersionVector hurried_;
  std::optional<Outstanding> outstanding_;
  std::map<std::string, Pull> to_serve_;
  std::uint64_t pulls_ = 0;
  std::uint64_t batches_received_ = 0;
  Millis next_round_ = 0;
};

}  // namespace tally
