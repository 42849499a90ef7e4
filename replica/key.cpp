#include "replica/key.hpp"

#include "crdt/value.hpp"
#include "replica/keyspace.hpp"

namespace tally {
namespace {

/// Up to this many writers, a delete carries the whole vector. Past it, a small key is read to find the few that
/// matter.
constexpr std::size_t short_vector = 8;
constexpr std::uint64_t small_key_cells = 1024;

Change change_to(Change::Scope scope, std::string_view member = {}) {
  Change change;
  change.scope = scope;
  change.member = member;
  return change;
}

}  // namespace

KeyReader::KeyReader(Keyspace& keyspace, Name name, Space space)
    : row_(keyspace, space, name), expired_(lifetime::deadline(row_.head()) < keyspace.now()) {
  if (!expired_) type_ = shown_type(row_.summary(), row_.head());
}

std::uint64_t KeyReader::size() const {
  return type_ < Type::String ? row_.summary().sizes[static_cast<std::size_t>(type_)] : 0;
}

Millis KeyReader::deadline() const { return exists() ? lifetime::deadline(head()) : lifetime::never; }

Cell KeyReader::member(Name name) {
  Cell cell = row_.member(name);
  if (expired_) erase_slots(cell, [](const Slot& slot) { return deletable_kinds.has(slot.kind); });
  return cell;
}

void KeyReader::each_member(std::uint64_t from, FunctionRef<bool(const Name&, const Cell&)> visit) {
  if (size() == 0) return;
  row_.each_cell(from,
                 [&](const Name& name, const Cell& cell) { return !is_member(type_, cell) || visit(name, cell); });
}

KeyWriter::KeyWriter(Keyspace& keyspace, Name name, Event event, Space space)
    : KeyReader(keyspace, name, space), event_(event) {
  if (!expired_) return;
  announce(Event::Expired);
  erase();
  announce(event);
  expired_ = false;
}

void KeyWriter::announce(Event event) {
  event_ = event;
  announced_ = false;
}

Stamp KeyWriter::next_stamp() const { return row_.keyspace().batch().next_stamp(row_.keyspace().now()); }

void KeyWriter::record(Change change, const Edit& edit) {
  Keyspace& keyspace = row_.keyspace();
  change.opens = !announced_ || written_until_ != keyspace.batch().latest();
  change.space = row_.id().space;
  change.key = row_.id().name.text;
  change.event = std::exchange(announced_, true) ? Event::None : event_;
  keyspace.batch().add(change, edit);
  if (std::exchange(written_until_, keyspace.batch().latest()) == 0) keyspace.batch().count_write();
  if (change.event != Event::None && change.space == Space::Keys) keyspace.tell_event(change.key, change.event);
}

void KeyWriter::write_head(FunctionRef<void(Draft&)> write) {
  const Stamp first = next_stamp();
  Draft draft(row_.head(), first);
  write(draft);
  if (draft.empty()) return;
  const Edit& edit = draft.finish();
  record(change_to(Change::Scope::Head), edit);
  row_.edit_head(edit, first);
  type_ = shown_type(row_.summary(), row_.head());
}

void KeyWriter::write_member(Name member, Cell& cell, Draft& draft) {
  const Stamp first = next_stamp();
  const Edit& edit = draft.finish();
  record(change_to(Change::Scope::Member, member.text), edit);
  row_.edit_member(member, cell, edit, first);
  const bool existed = exists();
  type_ = shown_type(row_.summary(), row_.head());
  if (existed == exists()) return;
  if (!existed) return write_head([](Draft& head) { lifetime::begin(head); });
  const Event event = event_;
  announce(Event::Del);
  write_head([](Draft& head) { head.cancel(lifetime::kinds); });
  announce(event);
}

void KeyWriter::assign(std::string_view value, FunctionRef<void(Draft&)> write_lifetime) {
  if (type_ < Type::String) erase_members();
  write_head([&](Draft& draft) {
    value::assign(draft, value);
    write_lifetime(draft);
  });
}

void KeyWriter::set(std::string_view value, Millis deadline) {
  assign(value, [&, existed = exists()](Draft& draft) {
    if (deadline == lifetime::never) return lifetime::begin(draft);
    existed ? lifetime::end_at(draft, deadline, true) : lifetime::begin_until(draft, deadline);
  });
}

void KeyWriter::set_keeping_deadline(std::string_view value) {
  assign(value, [existed = exists()](Draft& draft) {
    if (!existed) lifetime::begin(draft);
  });
}

void KeyWriter::increment(Amount by) {
  write_head([&](Draft& draft) {
    value::increment(draft, by);
    if (!exists()) lifetime::begin(draft);
  });
}

void KeyWriter::set_deadline(Millis deadline) {
  write_head([&](Draft& draft) { lifetime::end_at(draft, deadline); });
}

void KeyWriter::erase() {
  erase_members();
  write_head([](Draft& draft) {
    if (latest(draft.cell(), deletable_kinds) != nullptr) draft.cancel(deletable_kinds);
  });
  type_ = Type::None;
}

void KeyWriter::erase_members_one_by_one(Kinds holding) {
  std::vector<Name> members;
  row_.each_cell(0, [&](Name name, const Cell& cell) {
    if (latest(cell, holding) != nullptr) members.push_back(name);
    return true;
  });
  for (const Name member : members) {
    const Cell cell = row_.member(member);
    const Stamp first = next_stamp();
    Draft draft(cell, first);
    draft.cancel(deletable_kinds);
    const Edit& edit = draft.finish();
    record(change_to(Change::Scope::Member, member.text), edit);
    row_.edit_member(member, cell, edit, first);
  }
}

/// Counter tombstones and forever facts outlast a delete, and must not make the next one a write.
bool KeyWriter::has_deletable_members() {
  bool found = size() != 0;
  if (found || row_.summary().cells == 0) return found;
  row_.each_cell(0, [&](Name /*member*/, const Cell& cell) {
    found = latest(cell, deletable_kinds) != nullptr;
    return !found;
  });
  return found;
}

void KeyWriter::erase_members() {
  Keyspace& keyspace = row_.keyspace();
  const Summary& summary = row_.summary();
  if (!has_deletable_members()) return;
  // In the middle of a scan no vector describes what this node sees of the key.
  if (keyspace.is_merging_scan()) return erase_members_one_by_one(deletable_kinds);
  // A counter's tombstone must hold its total.
  if (summary.needs_visit && summary.sizes[static_cast<std::size_t>(Type::Hash)] != 0)
    erase_members_one_by_one({Kind::Counter});

  VersionVector seen;
  if (keyspace.history().vector().size() <= short_vector || summary.cells > small_key_cells) {
    seen = keyspace.history().vector();
  } else {
    for (const Stamp removal : summary.removals) seen.raise(removal);
    row_.each_cell(0, [&](Name /*member*/, const Cell& cell) {
      for (const Slot& slot : cell) seen.raise(slot.stamp);
      return true;
    });
  }
  const Edit edit{deletable_kinds | Kinds{Kind::Tombstone}, {seen.begin(), seen.end()}, {Fact{Kind::KeyTombstone, {}}}};
  const Stamp first = next_stamp();
  Change change = change_to(Change::Scope::AllMembers);
  change.digest = summary.digest;
  record(change, edit);
  row_.edit_all_members(edit, first, change.digest);
}

}  // namespace tally
