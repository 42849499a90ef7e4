#pragma once

#include "crdt/cell.hpp"
#include "persist/name.hpp"
#include "replica/event.hpp"

namespace tally {

/// One edit and where it applies. Local writes, gossip and the journal's replay all consist of these.
struct Change {
  enum class Scope : std::uint8_t {
    Head,
    Member,
    /// Cancels in every member cell of the key, and adds its facts to the head.
    AllMembers,
    /// Cancels in every cell of every key.
    Everything,
    Last = Everything,
  };

  Scope scope = Scope::Head;
  /// Starts a write to a key, which it names. The changes that follow go to the same key.
  bool opens = false;
  Space space = Space::Keys;
  Event event = Event::None;
  std::string_view key;
  std::string_view member;
  /// For AllMembers: the digest of the cancelled facts. A receiver with the same one need not read its cells.
  std::uint64_t digest = 0;

  void serialize(auto& archive, unsigned /*version*/) {
    archive& scope& opens;
    if (opens) archive& space& event& key;
    if (scope == Scope::Member) archive& member;
    if (scope == Scope::AllMembers) archive& digest;
  }
};

}  // namespace tally
