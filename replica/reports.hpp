#pragma once

#include <map>
#include <unordered_map>

#include "replica/peers.hpp"
#include "replica/replica.hpp"

namespace tally {

/// What a peer last said of itself.
struct PeerView {
  /// A report at a moment when this node had everything in it.
  struct Settled {
    WriterId writer = 0;
    VersionVector vector;
    Millis wall_time = 0;
  };

  Peer* peer = nullptr;
  /// A report has arrived on the present link.
  bool is_fresh = false;
  VersionVector vector;
  std::unordered_map<WriterId, std::uint64_t> writes;
  Report::Figures figures;
  Millis clock_skew = 0;
  std::optional<Settled> settled;
  /// When it last had all that this node had, by the steady clock.
  Millis level_at = 0;
  /// Of this node's revisions.
  Report::Revisions acknowledged;
};

/// Tells each linked peer what this node has, and keeps what they tell. Reports are also the heartbeat.
class Reports {
 public:
  Reports(const Config& config, Replica& replica, Membership& membership, Peers& peers, Host& host);

  /// Null if the peer has never been linked.
  [[nodiscard]] const PeerView* find(const std::string& name) const;
  void each_fresh(FunctionRef<void(const PeerView&)> visit) const;

  /// Makes every linked peer report as soon as it holds all that this node has.
  void request() { requesting_ = true; }
  /// Call after the sync: a report vouches for what is on disk. Throws Damage if this node's digest is the odd one out.
  void send();

 private:
  struct Exchange {
    PeerView view;
    std::uint64_t serial_received = 0;
    Report::Revisions received;
    Report::Revisions sent;
    Millis sent_at = 0;
    std::optional<PeerView::Settled> unsettled;
    std::optional<VersionVector> requested;
    /// What this node had when the peer last drew level. Lag is the time that it takes to get that.
    VersionVector level_target;
    Millis level_target_at = 0;
  };

  void receive(Peer& peer, const Report& report);
  void settle(Exchange& exchange);
  void send_report(Exchange& exchange, Millis now);
  void check_digest();

  const Config& config_;
  Replica& replica_;
  Membership& membership_;
  Peers& peers_;
  Host& host_;
  std::map<std::string, Exchange> exchanges_;
  std::uint64_t serial_ = 0;
  Millis next_round_ = 0;
  bool requesting_ = false;
  bool is_awaited_ = false;
  bool digest_differs_ = false;
  std::uint64_t logged_digest_ = 0;
};

}  // namespace tally
