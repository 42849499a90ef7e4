#include "replica/key_row.hpp"

#include "crdt/lifetime.hpp"
#include "crdt/likes.hpp"
#include "crdt/value.hpp"
#include "replica/keyspace.hpp"
#include "replica/like_index.hpp"

namespace tally {
namespace {

constexpr Kinds counter_kinds{Kind::Counter, Kind::CounterTombstone};
constexpr Kinds tombstone_kinds = marker_kinds | Kinds{Kind::CounterTombstone};
/// A guess at what a cell takes on disk, for deciding when to merge runs.
constexpr std::uint64_t typical_cell_bytes = 40;
/// A key is swept when a walk meets this many more empty cells than others, unless it is too large to rewrite at once.
constexpr std::int64_t tolerated_litter = 64;
constexpr std::uint64_t most_swept_cells = 4096;

/// Tombstones are left out, and counters count by their net amount, so that collecting does not change a digest.
std::uint64_t digest_of(const Cell& cell, std::uint64_t place) {
  std::uint64_t sum = 0;
  for (const Slot& slot : cell) {
    if (tombstone_kinds.has(slot.kind)) continue;
    std::uint64_t term = mix(slot.stamp.time + static_cast<unsigned>(slot.kind), slot.stamp.writer ^ place);
    if (slot.kind == Kind::Counter) {
      term = mix(term, value::net_amount(cell, slot).hash());
    } else if (!slot.value.empty()) {
      term = mix(term, checksum(slot.value, 0));
    }
    sum += term;
  }
  return sum;
}

bool holds_facts(Kinds kinds) { return (kinds | marker_kinds) != marker_kinds; }

std::uint64_t count_of(const Cell& cell, Kinds kinds) {
  return static_cast<std::uint64_t>(
      std::ranges::count_if(cell, [&](const Slot& slot) { return kinds.has(slot.kind); }));
}

/// A tombstone that a live counter subtracts is part of the value, and awaits nothing.
bool is_idle_counter_tombstone(const Cell& cell, const Slot& slot) {
  return slot.kind == Kind::CounterTombstone && !value::is_subtracted(cell, slot);
}

void raise_removal(Summary& summary, Stamp stamp) {
  const auto known = std::ranges::find(summary.removals, stamp.writer, &Stamp::writer);
  if (known == summary.removals.end()) return summary.removals.push_back(stamp);
  known->time = std::max(known->time, stamp.time);
}

/// Unsigned counts wrap, so adding this lowers them too.
std::uint64_t step(bool before, bool after) { return std::uint64_t{after} - std::uint64_t{before}; }

}  // namespace

KeyRow::KeyRow(Keyspace& keyspace, Space space, Name name) : keyspace_(keyspace), row_(keyspace.store(), space, name) {
  keyspace_.codec().decode_head(row_.head(), summary_, head_);
}

Cell KeyRow::member(Name name) {
  Cell cell;
  if (summary_.cells != 0 || !summary_.removals.empty()) keyspace_.codec().decode_cell(row_.get(name), cell);
  return cell;
}

void KeyRow::each_cell(std::uint64_t from, FunctionRef<bool(const Name&, const Cell&)> visit) {
  if (summary_.cells == 0 && summary_.removals.empty()) return;
  Cell cell;
  std::int64_t litter = 0;
  row_.each(from, [&](const Name& name, std::string_view bytes) {
    keyspace_.codec().decode_cell(bytes, cell);
    litter += cell.empty() ? 1 : -1;
    return cell.empty() || visit(name, cell);
  });
  if (litter > tolerated_litter && summary_.cells <= most_swept_cells && id().space == Space::Keys) {
    keyspace_.note_litter(id().name.text);
  }
}

void KeyRow::drop_empty_cells() {
  if (row_.head().empty() || summary_.cells > most_swept_cells) return;
  std::vector<std::pair<Name, Cell>> survivors;
  Cell cell;
  row_.each(0, [&](Name name, std::string_view bytes) {
    keyspace_.codec().decode_cell(bytes, cell);
    if (!cell.empty()) survivors.emplace_back(name, cell);
    return true;
  });
  keep_only(survivors);
}

void KeyRow::keep_only(const std::vector<std::pair<Name, Cell>>& cells) {
  row_.clear_cells();
  for (const auto& [name, cell] : cells) row_.put(name, keyspace_.codec().encode_cell(cell));
}

void KeyRow::edit_head(const Edit& edit, Stamp first) {
  Cell after = head_;
  apply(after, edit, first);
  replace_head(after);
}

void KeyRow::edit_member(Name name, const Cell& before, const Edit& edit, Stamp first) {
  Cell after = before;
  apply(after, edit, first);
  replace_member(name, before, after);
}

void KeyRow::edit_all_members(const Edit& edit, Stamp first, std::uint64_t digest) {
  touch();
  keyspace_.store().add_garbage(summary_.cells * typical_cell_bytes);
  const auto was_seen = [&](Stamp stamp) { return saw(edit, first.writer, stamp); };
  if (summary_.needs_visit || summary_.digest != digest || !std::ranges::all_of(summary_.removals, was_seen)) {
    visit_and_cancel(edit, first.writer);
  } else {
    keyspace_.totals().digest -= summary_.digest;
    summary_ = {};
    row_.clear_cells();
  }
  edit_head({{Kind::KeyTombstone}, {}, edit.facts}, first);
}

void KeyRow::visit_and_cancel(const Edit& edit, WriterId writer) {
  std::vector<std::pair<Name, Cell>> survivors;
  summary_.needs_visit = false;
  summary_.removals.clear();
  Cell before;
  row_.each(0, [&](Name name, std::string_view bytes) {
    keyspace_.codec().decode_cell(bytes, before);
    Cell after = before;
    cancel(after, edit, writer);
    account_member(name, before, after);
    if (!after.empty()) survivors.emplace_back(name, std::move(after));
    return true;
  });
  keep_only(survivors);
}

void KeyRow::replace_head(const Cell& after) {
  touch();
  account(nullptr, head_, after);
  head_ = after;
  head_is_stored_ = false;
  // Values are borrowed from the caller, so they cannot wait for `save`.
  if (std::ranges::all_of(head_, &std::string_view::empty, &Slot::value)) return;
  store_head();
  Summary same;
  keyspace_.codec().decode_head(row_.head(), same, head_);
}

void KeyRow::replace_member(Name name, const Cell& before, const Cell& after) {
  touch();
  account_member(name, before, after);
  row_.put(name, keyspace_.codec().encode_cell(after));
}

std::uint64_t KeyRow::account(const Name* member, const Cell& before, const Cell& after) {
  const std::uint64_t key = row_hash(id().space, id().name.position);
  const std::uint64_t place = member != nullptr ? cell_hash(key, member->position) : key;
  const std::uint64_t difference = digest_of(after, place) - digest_of(before, place);
  keyspace_.totals().digest += difference;
  const Kinds kinds = kinds_in(before) | kinds_in(after);
  if (kinds.any_of(marker_kinds)) {
    for (const Slot& slot : after) {
      if (marker_kinds.has(slot.kind)) keyspace_.tombstones().add(slot.stamp);
    }
    for (const Slot& slot : before) {
      if (marker_kinds.has(slot.kind)) keyspace_.tombstones().remove(slot.stamp);
    }
  }
  if (kinds.any_of(counter_kinds))
    keyspace_.totals().counter_slots += count_of(after, counter_kinds) - count_of(before, counter_kinds);
  if (kinds.has(Kind::CounterTombstone)) account_counter_tombstones(member, before, after);
  return difference;
}

void KeyRow::account_member(Name name, const Cell& before, const Cell& after) {
  head_is_stored_ = false;
  summary_.digest += account(&name, before, after);
  const Kinds had = kinds_in(before);
  const Kinds has = kinds_in(after);
  summary_.cells += step(holds_facts(had), holds_facts(has));
  const bool has_clicks = (had | has).any_of(likes::all_kinds);
  if (had != has || has_clicks) {
    count_member(summary_, before, step(true, false));
    count_member(summary_, after, step(false, true));
  }
  if (has.any_of(likes::all_kinds | counter_kinds)) summary_.needs_visit = true;
  for (const Slot& slot : after) {
    if (slot.kind == Kind::Tombstone) raise_removal(summary_, slot.stamp);
  }
  if (has_clicks && id().space == Space::Keys) like_index::update(keyspace_.store(), id().name, name, before, after);
}

void KeyRow::account_counter_tombstones(const Name* member, const Cell& before, const Cell& after) {
  const auto list_those_only_in = [&](const Cell& cell, const Cell& other, bool listed) {
    for (const Slot& slot : cell) {
      const auto same = [&](const Slot& twin) {
        return twin.stamp == slot.stamp && is_idle_counter_tombstone(other, twin);
      };
      if (!is_idle_counter_tombstone(cell, slot) || std::ranges::any_of(other, same)) continue;
      const WriterId counter_writer = value::Cutoff::decode(slot.value).fact.writer;
      keyspace_.agenda().list_counter_tombstone(counter_writer, slot.stamp, id(), member, listed);
      keyspace_.totals().count_counter_tombstone(counter_writer, listed);
    }
  };
  list_those_only_in(before, after, false);
  list_those_only_in(after, before, true);
}

[[gnu::flatten]] KeyRow::Standing KeyRow::standing() const {
  return {shown_type(summary_, head_) != Type::None, has_type_clash(summary_, head_), lifetime::deadline(head_),
          summary_.sizes[static_cast<std::size_t>(Type::Likes)]};
}

void KeyRow::store_head() {
  row_.set_head(keyspace_.codec().encode_head(summary_, head_));
  head_is_stored_ = true;
}

void KeyRow::save() {
  const Standing was = *opened_as_;
  const Standing is = standing();
  if (!head_is_stored_) store_head();
  if (was.deadline != is.deadline) {
    if (was.deadline != lifetime::never) keyspace_.agenda().list_deadline(id(), was.deadline, false);
    if (is.deadline != lifetime::never) keyspace_.agenda().list_deadline(id(), is.deadline, true);
  }
  if (id().space != Space::Keys) return;
  Totals& totals = keyspace_.totals();
  totals.keys += step(was.exists, is.exists);
  totals.type_clashes += step(was.clashes, is.clashes);
  totals.expiring += step(was.exists && was.deadline != lifetime::never, is.exists && is.deadline != lifetime::never);
  if (was.likes != is.likes) keyspace_.tell_likes(id().name, was.likes, is.likes);
}

}  // namespace tally
