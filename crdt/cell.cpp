#include "crdt/cell.hpp"

#include "crdt/lifetime.hpp"
#include "crdt/likes.hpp"
#include "crdt/value.hpp"

namespace tally {
namespace {

void insert(Cell& cell, const Slot& slot) {
  if (cell.empty() || cell.back().stamp < slot.stamp) {
    cell.push_back(slot);
  } else {
    cell.insert(std::ranges::upper_bound(cell, slot.stamp, {}, &Slot::stamp), slot);
  }
}

bool holds(const Cell& cell, Stamp stamp) { return std::ranges::binary_search(cell, stamp, {}, &Slot::stamp); }

}  // namespace

void cancel(Cell& cell, const Edit& edit, WriterId writer) {
  erase_slots(cell, [&](const Slot& slot) { return edit.cancels.has(slot.kind) && saw(edit, writer, slot.stamp); });
}

[[gnu::flatten]] void apply(Cell& cell, const Edit& edit, Stamp first) {
  if (!cell.empty()) cancel(cell, edit, first.writer);
  for (const Fact& fact : edit.facts) insert(cell, {{first.time++, first.writer}, fact.kind, fact.value});
  if (latest(cell, {Kind::CounterTombstone}) != nullptr) value::drop_outdated_tombstones(cell);
}

void join(Cell& mine, const VersionVector& my_vector, const Cell& theirs, const VersionVector& their_vector) {
  erase_slots(mine, [&](const Slot& slot) { return their_vector.covers(slot.stamp) && !holds(theirs, slot.stamp); });
  for (const Slot& slot : theirs) {
    if (!my_vector.covers(slot.stamp) && !holds(mine, slot.stamp)) insert(mine, slot);
  }
  if (mine.size() > 1) value::drop_outdated_tombstones(mine);
}

void validate(Fact fact) {
  switch (fact.kind) {
    case Kind::Like:
    case Kind::Unlike:
      likes::clicked_at(fact.value);
      break;
    case Kind::Counter:
      value::Run::decode(fact.value);
      break;
    case Kind::CounterTombstone:
      value::Cutoff::decode(fact.value);
      break;
    case Kind::Deadline:
      lifetime::Deadline::decode(fact.value);
      break;
    default:
      break;
  }
}

}  // namespace tally
