// Deleting everything: one change that carries the whole vector of the node that made it.
#include <deque>

#include "crdt/value.hpp"
#include "replica/key.hpp"
#include "replica/keyspace.hpp"

namespace tally {
namespace {

/// A cell that outlives the store's bytes.
struct KeptCell {
  Space space;
  std::string key;
  std::optional<std::string> member;
  std::string slots;

  KeptCell(const RowName& row, const Name* name, std::string_view encoded)
      : space(row.space), key(row.name.text), slots(encoded) {
    if (name != nullptr) member = name->text;
  }
};

}  // namespace

void Keyspace::each_stored_cell(FunctionRef<void(const RowName&, const Name*, const Cell&)> visit) {
  MergedCursor cursor = store_.cursor();
  for (bool found = cursor.seek_row(Space::Keys, 0); found && is_replicated(cursor.row().id.space);
       found = cursor.next_row()) {
    Summary summary;
    Cell cell;
    codec_.decode_head(cursor.row().head, summary, cell);
    visit(cursor.row().id, nullptr, cell);
    for (bool more = cursor.seek_cell(0); more; more = cursor.next_cell()) {
      codec_.decode_cell(cursor.cell().value, cell);
      visit(cursor.row().id, &cursor.cell().name, cell);
    }
  }
}

/// Other writers' counters need tombstones of their own, with the totals that this node saw.
void Keyspace::cut_off_all_counters() {
  std::deque<KeptCell> counters;
  each_stored_cell([&](const RowName& row, const Name* /*member*/, const Cell& cell) {
    const auto is_foreign = [&](const Slot& slot) {
      return slot.kind == Kind::Counter && slot.stamp.writer != batch_.writer();
    };
    if (std::ranges::any_of(cell, is_foreign)) counters.emplace_back(row, nullptr, "");
  });
  for (const KeptCell& counter : counters) {
    KeyWriter(*this, Name(counter.key), Event::None, counter.space).erase();
    trim();
  }
}

bool Keyspace::erase_all() {
  if (merging_scan_) return false;
  if (totals_.counter_slots != 0) cut_off_all_counters();
  const VersionVector& vector = history_.vector();
  const Edit edit{deletable_kinds | marker_kinds | Kinds{Kind::Forever}, {vector.begin(), vector.end()}, {Fact{}}};
  const Stamp stamp = batch_.next_stamp(now_);
  Change change;
  change.scope = Change::Scope::Everything;
  change.opens = true;
  change.event = Event::Flush;
  batch_.add(change, edit);
  batch_.count_write();
  edit_everything(edit, stamp);
  tell_event({}, Event::Flush);
  return true;
}

void Keyspace::edit_everything(const Edit& edit, Stamp first) {
  std::deque<KeptCell> survivors;
  const auto was_seen = [&](Stamp stamp) { return saw(edit, first.writer, stamp); };
  if (totals_.counter_slots != 0 || !std::ranges::all_of(history_.vector(), was_seen)) {
    each_stored_cell([&](const RowName& row, const Name* member, Cell cell) {
      cancel(cell, edit, first.writer);
      if (!cell.empty()) survivors.emplace_back(row, member, codec_.encode_cell(cell));
    });
  }
  store_.clear();
  totals_ = {};
  tombstones_.forget_all();
  // No cell is left to bear a tombstone, so a node that misses this change gets a full scan.
  VersionVector flushed;
  flushed.raise(first);
  tombstones_.raise_horizon(flushed);
  Cell cell;
  for (const KeptCell& kept : survivors) {
    codec_.decode_cell(kept.slots, cell);
    KeyRow row(*this, kept.space, Name(kept.key));
    kept.member ? row.replace_member(Name(*kept.member), {}, cell) : row.replace_head(cell);
  }
}

}  // namespace tally
