#pragma once

#include <vector>

#include "replica/messages.hpp"

namespace tally {

/// Names one request for a turn, on the node that made it.
using TicketId = std::uint64_t;
/// Keys by their hashes. Two keys with one hash only wait for each other needlessly.
using TurnKeys = std::vector<std::uint64_t>;

/// All that one node has to say to another about turns, in one round of its event loop.
struct TurnMessage {
  static constexpr MessageType type = MessageType::Turn;

  struct Ask {
    TicketId id = 0;
    /// With the asker's writer id, the stamp that orders it among the asks for the same keys.
    Time time = 0;
    TurnKeys keys;

    void serialize(auto& archive, unsigned /*version*/) { archive& id& time& keys; }
  };

  /// A digest of the sender's member list, and the list itself unless the receiver is known to have the same.
  std::uint64_t roster = 0;
  std::vector<Member> members;
  std::vector<Ask> asks;
  /// The receiver's tickets that may go ahead once it covers `frontier`.
  std::vector<TicketId> granted;
  VersionVector frontier;
  /// The receiver's tickets that wait behind one of the sender's.
  std::vector<TicketId> queued;
  /// The sender is in bulk catch-up, and has ignored the asks.
  bool catching_up = false;

  void serialize(auto& archive, unsigned /*version*/) {
    archive& roster& members& asks& granted& frontier& queued& catching_up;
  }
};

}  // namespace tally
