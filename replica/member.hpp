#pragma once

#include <cstdint>
#include <string>

#include "crdt/stamp.hpp"

namespace tally {

/// What is gossiped about a member. The greater record under a name wins, so an empty disk under an old name replaces
/// that member.
struct Member {
  std::string name;
  std::uint64_t version = 0;
  /// It left, or was forgotten.
  bool gone = false;
  std::string client_address;
  std::string peer_address;
  std::string http_address;

  auto operator<=>(const Member&) const = default;
  void serialize(auto& archive, unsigned /*version*/) {
    archive& name& version& gone& client_address& peer_address& http_address;
  }
};

}  // namespace tally
