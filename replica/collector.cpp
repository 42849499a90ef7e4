#include "replica/collector.hpp"

#include "crdt/value.hpp"
#include "replica/key.hpp"

namespace tally {
namespace {

/// A guess at what a tombstone and the fact that it hides take on disk.
constexpr std::uint64_t garbage_per_tombstone = 96;
/// A member can be linked and still take nothing in, as when its own disk is full.
constexpr std::uint64_t patience_with_linked = 4;

}  // namespace

Collector::Collector(const Config& config, Replica& replica, const Membership& membership, const Reports& reports,
                     Host& host)
    : config_(config), replica_(replica), membership_(membership), reports_(reports), host_(host) {}

void Collector::work() {
  const Millis now = host_.steady_time();
  if (!std::exchange(busy_, false) && now < next_round_) return;
  next_round_ = now + config_.tuning.gossip_interval;
  if (replica_.is_catching_up() || replica_.is_disk_full()) return;
  replica_.seal();
  collect_tombstones();
  // A copy, because collecting changes the list.
  for (const auto& [writer, count] : std::vector(replica_.keyspace().totals().counter_tombstones)) {
    if (const VersionVector* vouched = vouched_by(writer)) collect_counter_tombstones(writer, *vouched);
  }
  delete_expired();
  replica_.keyspace().sweep_litter();
  busy_ = busy_ || replica_.keyspace().has_litter();
}

void Collector::collect_tombstones() {
  TombstoneLedger& tombstones = replica_.keyspace().tombstones();
  if (tombstones.count() == 0) return;
  // Waiting only spares a member a full scan, which is not worth a full disk.
  const bool too_many = tombstones.count() > config_.tuning.max_tombstones;
  const bool far_too_many = tombstones.count() > patience_with_linked * config_.tuning.max_tombstones;
  std::vector<const VersionVector*> reported;
  for (const std::string& name : membership_.others()) {
    const PeerView* view = reports_.find(name);
    if (view != nullptr && view->peer->is_linked() ? far_too_many : too_many) continue;
    if (view == nullptr) return;
    reported.push_back(&view->vector);
  }
  VersionVector stable;
  for (Stamp stamp : replica_.vector()) {
    for (const VersionVector* vector : reported) stamp.time = std::min(stamp.time, (*vector)[stamp.writer]);
    stable.raise(stamp);
  }
  replica_.keyspace().store().add_garbage(tombstones.collect(stable) * garbage_per_tombstone);
}

const VersionVector* Collector::vouched_by(WriterId counter_writer) const {
  const WriterState* writer = replica_.history().find(counter_writer);
  if (counter_writer == replica_.writer() || (writer != nullptr && writer->ended)) return &replica_.vector();
  const VersionVector* vouched = nullptr;
  reports_.each_fresh([&](const PeerView& view) {
    if (view.settled && view.settled->writer == counter_writer && view.peer->writer == counter_writer)
      vouched = &view.settled->vector;
  });
  return vouched;
}

std::uint64_t Collector::counter_tombstones(bool held) const {
  std::uint64_t total = 0;
  for (const auto& [writer, count] : replica_.keyspace().totals().counter_tombstones) {
    if ((vouched_by(writer) == nullptr) == held) total += count;
  }
  return total;
}

/// This changes no value, so it is neither journalled nor gossiped.
void Collector::collect_counter_tombstones(WriterId counter_writer, const VersionVector& vouched) {
  Keyspace& keyspace = replica_.keyspace();
  std::size_t collected = 0;
  for (const Agenda::Item& item : keyspace.agenda().counter_tombstones(counter_writer, config_.tuning.slice_cells)) {
    KeyRow row(keyspace, item.space, Name(item.key));
    const Cell before = item.member ? row.member(Name(*item.member)) : row.head();
    Cell after = before;
    erase_slots(after, [&](const Slot& slot) {
      return slot.kind == Kind::CounterTombstone && value::Cutoff::decode(slot.value).fact.writer == counter_writer &&
             vouched.covers(slot.stamp) && !value::is_subtracted(before, slot);
    });
    if (after.size() == before.size()) continue;
    item.member ? row.replace_member(Name(*item.member), before, after) : row.replace_head(after);
    ++collected;
  }
  busy_ = busy_ || collected * 2 > config_.tuning.slice_cells;
}

/// One member deletes, so that each delete travels once. It waits until every member's clock has passed the deadline
/// and all that they had written by then is here, so that it has seen any extension.
void Collector::delete_expired() {
  Keyspace& keyspace = replica_.keyspace();
  const std::vector<std::string>& others = membership_.others();
  if (!others.empty() && others.front() < config_.name) return;
  Millis passed = keyspace.now();
  for (const std::string& name : others) {
    const PeerView* view = reports_.find(name);
    if (view == nullptr || !view->settled) return;
    passed = std::min(passed, view->settled->wall_time);
  }
  if (!keyspace.agenda().may_have_expired(passed)) return;
  // Deleting a key costs about as much as merging four cells.
  const std::size_t slice = config_.tuning.slice_cells / 4 + 1;
  const std::vector<Agenda::Item> expired = keyspace.agenda().expired(passed, slice);
  std::size_t deleted = 0;
  keyspace.visit_announced(
      expired.size(), [&](std::size_t index) { keyspace.expect(hash_name(expired[index].key)); },
      [&](std::size_t index) {
        const Agenda::Item& item = expired[index];
        if (!replica_.reserve(item.key.size() + config_.tuning.block_bytes)) return;
        const KeyWriter opening_deletes_it(keyspace, Name(item.key), Event::None, item.space);
        ++deleted;
      });
  busy_ = busy_ || deleted == slice;
}

}  // namespace tally
