#pragma once

#include <array>
#include <cstdint>

#include "crdt/cell.hpp"

namespace tally {

/// If a key was created as several types at once, every node shows the first of them in this order.
enum class Type : std::uint8_t { Likes, GrowSet, Set, Hash, String, None };

inline constexpr std::size_t collection_types = 4;

/// Whether a member's cell counts as a member of this type of collection.
bool is_member(Type type, const Cell& cell);

/// What a key's row says about its member cells, so that none of them need be read.
struct Summary {
  /// Visible members, by Type.
  std::array<std::uint64_t, collection_types> sizes{};
  /// Member cells that hold facts, visible or not.
  std::uint64_t cells = 0;
  /// The sum of their digests.
  std::uint64_t digest = 0;
  /// Some cell may hold a like or a counter, so a delete must visit the cells instead of dropping them unread.
  bool needs_visit = false;
  /// Per writer, the latest tombstone that it left in a member cell.
  boost::container::small_vector<Stamp, 1> removals;
};

/// Adds `step` to the size of each type in which the cell counts as a member.
void count_member(Summary& summary, const Cell& cell, std::uint64_t step);
Type shown_type(const Summary& summary, const Cell& head);
bool has_type_clash(const Summary& summary, const Cell& head);

}  // namespace tally
