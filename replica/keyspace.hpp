#pragma once

#include <functional>
#include <map>
#include <set>

#include "crdt/function_ref.hpp"
#include "persist/store.hpp"
#include "replica/agenda.hpp"
#include "replica/batch.hpp"
#include "replica/row_codec.hpp"
#include "replica/tombstone_ledger.hpp"

namespace tally {

/// Kept in step with the facts by KeyRow. Keys that have expired count until they are deleted.
struct Totals {
  struct CounterTombstones {
    WriterId counter_writer = 0;
    std::uint64_t count = 0;

    void serialize(auto& archive, unsigned /*version*/) { archive& counter_writer& count; }
  };

  std::uint64_t keys = 0;
  std::uint64_t expiring = 0;
  std::uint64_t type_clashes = 0;
  std::uint64_t digest = 0;
  std::uint64_t counter_slots = 0;
  /// Those that no live counter subtracts.
  std::vector<CounterTombstones> counter_tombstones;

  void count_counter_tombstone(WriterId counter_writer, bool added);
  void serialize(auto& archive, unsigned /*version*/) {
    archive& keys& expiring& type_clashes& digest& counter_slots& counter_tombstones;
  }
};

/// All keys. Commands read and write one with KeyReader and KeyWriter, in key.hpp.
class Keyspace {
 public:
  /// `key` is empty for Event::Flush.
  using EventObserver = std::function<void(std::string_view key, Event event)>;
  using LikesObserver = std::function<void(Name key, std::uint64_t before, std::uint64_t after)>;

  Keyspace(Store& store, History& history, BatchBuilder& batch)
      : store_(store), history_(history), batch_(batch), codec_(history, tombstones_.horizon()), agenda_(store) {}

  /// The wall clock. It stands still during a command, and during a transaction.
  [[nodiscard]] Millis now() const { return now_; }
  [[nodiscard]] Totals& totals() { return totals_; }

  /// Visits the keys that exist, in the order of their positions, from `from`, until `visit` returns false.
  /// It may read keys, and must not write any or start another such visit.
  void each_key(std::uint64_t from, FunctionRef<bool(Name, Type)> visit);
  /// The same for every key that has a row, be it expired or left with only hidden facts and tombstones.
  void each_row(std::uint64_t from, FunctionRef<bool(Name, const Summary&, const Cell& head)> visit);
  /// Deletes all that this node sees, forever facts included. False, with nothing done, during a catch-up.
  bool erase_all();

  /// Announces a lookup, best Store::lookahead calls ahead of it. Past the last one, call it without arguments.
  void expect() const { store_.expect(0, 0); }
  void expect(std::uint64_t key_position) const { store_.expect(row_hash(Space::Keys, key_position), 0); }
  void expect(std::uint64_t key_position, std::uint64_t member_position) const {
    const std::uint64_t row = row_hash(Space::Keys, key_position);
    store_.expect(row, cell_hash(row, member_position));
  }
  /// Calls `visit` for each index below `count`, well after `announce` has called `expect` for it.
  void visit_announced(std::size_t count, const auto& announce, const auto& visit) const {
    for (std::size_t index = 0, announced = 0; index < count; ++index) {
      for (; announced < index + Store::lookahead; ++announced) announced < count ? announce(announced) : expect();
      visit(index);
    }
  }
  /// Keeps the cache within its bound. Call it while no key is open.
  void trim() { store_.trim(); }

  /// Observers are called in the middle of a write, local or gossiped, and must not touch any key.
  void observe_events(EventObserver observer) { event_observers_.push_back(std::move(observer)); }
  /// The observer for clients, which is replaced, or null, as they come and go.
  void on_event(EventObserver observer) { clients_observer_ = std::move(observer); }
  /// Tells that keys have changed without events, in a catch-up.
  void on_gap(std::function<void()> observer) { gap_observers_.push_back(std::move(observer)); }
  /// Tells of every change to a key's count of likes, but for those of Event::Flush.
  void on_likes(LikesObserver observer) { likes_observer_ = std::move(observer); }

  // For the rest of the replica.
  [[nodiscard]] Store& store() { return store_; }
  [[nodiscard]] History& history() { return history_; }
  [[nodiscard]] BatchBuilder& batch() { return batch_; }
  [[nodiscard]] RowCodec& codec() { return codec_; }
  [[nodiscard]] Agenda& agenda() { return agenda_; }
  [[nodiscard]] TombstoneLedger& tombstones() { return tombstones_; }
  void set_now(Millis now) { now_ = now; }
  /// While a scan is being merged, cells hold facts that the vector does not cover yet.
  [[nodiscard]] bool is_merging_scan() const { return merging_scan_; }
  void set_merging_scan(bool merging) { merging_scan_ = merging; }

  /// A walk over this key's members met mostly cells whose tombstones had been collected.
  void note_litter(std::string_view key) { littered_.emplace(key); }
  /// Rewrites one of those keys without such cells. Merges drop them too, but too late for a small set with much
  /// turnover, such as a pool of jobs. This changes no value, so it is neither journalled nor gossiped.
  void sweep_litter();
  [[nodiscard]] bool has_litter() const { return !littered_.empty(); }

  /// Applies the validated changes of a batch.
  void apply(std::string_view changes, Stamp first);
  void tell_event(std::string_view key, Event event) const {
    if (clients_observer_) clients_observer_(key, event);
    for (const EventObserver& observer : event_observers_) observer(key, event);
  }
  void tell_gap() const;
  void tell_likes(Name key, std::uint64_t before, std::uint64_t after) const {
    if (likes_observer_) likes_observer_(key, before, after);
  }

  void serialize(auto& archive, unsigned /*version*/) { archive& totals_& tombstones_; }

 private:
  void cut_off_all_counters();
  void edit_everything(const Edit& edit, Stamp first);
  void each_stored_cell(FunctionRef<void(const RowName&, const Name* member, const Cell&)> visit);

  Store& store_;
  History& history_;
  BatchBuilder& batch_;
  Totals totals_;
  TombstoneLedger tombstones_;
  RowCodec codec_;
  Agenda agenda_;
  std::set<std::string> littered_;
  Millis now_ = 0;
  bool merging_scan_ = false;
  EventObserver clients_observer_;
  std::vector<EventObserver> event_observers_;
  std::vector<std::function<void()>> gap_observers_;
  LikesObserver likes_observer_;
};

}  // namespace tally
