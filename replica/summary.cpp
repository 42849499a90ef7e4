#include "replica/summary.hpp"

#include "crdt/add_wins_set.hpp"
#include "crdt/grow_set.hpp"
#include "crdt/likes.hpp"
#include "crdt/value.hpp"

namespace tally {

bool is_member(Type type, const Cell& cell) {
  switch (type) {
    case Type::Likes:
      return likes::contains(cell);
    case Type::GrowSet:
      return grow_set::contains(cell);
    case Type::Set:
      return add_wins_set::contains(cell);
    case Type::Hash:
      return value::exists(cell);
    default:
      return false;
  }
}

[[gnu::flatten]] void count_member(Summary& summary, const Cell& cell, std::uint64_t step) {
  if (cell.empty()) return;
#pragma GCC unroll 4
  for (std::size_t type = 0; type < collection_types; ++type) {
    if (is_member(static_cast<Type>(type), cell)) summary.sizes[type] += step;
  }
}

Type shown_type(const Summary& summary, const Cell& head) {
  for (std::size_t type = 0; summary.cells != 0 && type < collection_types; ++type) {
    if (summary.sizes[type] != 0) return static_cast<Type>(type);
  }
  return value::exists(head) ? Type::String : Type::None;
}

bool has_type_clash(const Summary& summary, const Cell& head) {
  if (summary.cells == 0) return false;
  const auto collections = std::ranges::count_if(summary.sizes, [](std::uint64_t size) { return size != 0; });
  return collections > 1 || (collections == 1 && value::exists(head));
}

}  // namespace tally
