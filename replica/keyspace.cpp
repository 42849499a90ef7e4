#include "replica/keyspace.hpp"

#include <array>
#include <optional>

#include "crdt/lifetime.hpp"
#include "replica/key_row.hpp"

namespace tally {
namespace {

/// Decodes changes a little ahead of their use, and starts their lookups meanwhile.
class ChangeReader {
 public:
  struct Item {
    Change change;
    Edit edit;
    Name key;
    Name member;
  };

  ChangeReader(const Keyspace& keyspace, std::string_view changes) : keyspace_(keyspace), in_(changes) {}

  /// Lasts until the next call. Null at the end.
  const Item* next() {
    for (; announced_ < taken_ + items_.size(); ++announced_) in_.done() ? keyspace_.expect() : decode();
    return taken_ < decoded_ ? &at(taken_++) : nullptr;
  }

 private:
  Item& at(std::size_t index) { return items_[index % items_.size()]; }

  void decode() {
    Item& item = at(decoded_++);
    in_ >> item.change >> item.edit;
    if (item.change.opens && (decoded_ == 1 || key_.text != item.change.key)) key_ = Name(item.change.key);
    item.key = key_;
    if (item.change.scope != Change::Scope::Member) return keyspace_.expect(key_.position);
    item.member = Name(item.change.member);
    keyspace_.expect(key_.position, item.member.position);
  }

  const Keyspace& keyspace_;
  InputArchive in_;
  std::array<Item, Store::lookahead> items_;
  Name key_;
  std::size_t announced_ = 0;
  std::size_t decoded_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace

void Totals::count_counter_tombstone(WriterId counter_writer, bool added) {
  auto entry = std::ranges::find(counter_tombstones, counter_writer, &CounterTombstones::counter_writer);
  if (entry == counter_tombstones.end()) entry = counter_tombstones.insert(entry, {counter_writer, 0});
  if ((added ? ++entry->count : --entry->count) == 0) counter_tombstones.erase(entry);
}

void Keyspace::each_row(std::uint64_t from, FunctionRef<bool(Name, const Summary&, const Cell&)> visit) {
  MergedCursor cursor = store_.cursor();
  for (bool found = cursor.seek_row(Space::Keys, from); found && cursor.row().id.space == Space::Keys;
       found = cursor.next_row()) {
    if (cursor.row().head.empty()) continue;
    Summary summary;
    Cell head;
    codec_.decode_head(cursor.row().head, summary, head);
    if (!visit(cursor.row().id.name, summary, head)) return;
  }
}

void Keyspace::each_key(std::uint64_t from, FunctionRef<bool(Name, Type)> visit) {
  each_row(from, [&](Name name, const Summary& summary, const Cell& head) {
    const Type type = shown_type(summary, head);
    return type == Type::None || lifetime::deadline(head) < now_ || visit(name, type);
  });
}

void Keyspace::sweep_litter() {
  if (littered_.empty()) return;
  const std::string key = std::move(littered_.extract(littered_.begin()).value());
  KeyRow(*this, Space::Keys, Name(key)).drop_empty_cells();
}

void Keyspace::tell_gap() const {
  for (const auto& observer : gap_observers_) observer();
}

void Keyspace::apply(std::string_view changes, Stamp first) {
  ChangeReader reader(*this, changes);
  std::optional<KeyRow> row;
  Space space = Space::Keys;
  while (const ChangeReader::Item* item = reader.next()) {
    const auto& [change, edit, key, member] = *item;
    if (change.opens) space = change.space;
    if (change.opens || change.scope == Change::Scope::Everything) {
      row.reset();
      trim();
    }
    if (!row && change.scope != Change::Scope::Everything) row.emplace(*this, space, key);
    switch (change.scope) {
      case Change::Scope::Head:
        row->edit_head(edit, first);
        break;
      case Change::Scope::Member:
        row->edit_member(member, row->member(member), edit, first);
        break;
      case Change::Scope::AllMembers:
        row->edit_all_members(edit, first, change.digest);
        break;
      case Change::Scope::Everything:
        edit_everything(edit, first);
        break;
    }
    if (change.opens && change.event != Event::None && space == Space::Keys) tell_event(key.text, change.event);
    first.time += edit.facts.size();
  }
}

}  // namespace tally
