// One suite for every type: three writers edit and merge at random, and the laws are checked on the states they reach.
#include <doctest/doctest.h>

#include <array>
#include <deque>

#include "crdt/add_wins_set.hpp"
#include "crdt/grow_set.hpp"
#include "crdt/lifetime.hpp"
#include "crdt/likes.hpp"
#include "crdt/value.hpp"
#include "tools/sim/random.hpp"

namespace tally {
namespace {

using sim::Random;
using Write = void (*)(Draft&, Random&);

struct State {
  Cell cell;
  VersionVector vector;

  bool operator==(const State&) const = default;
};

State joined(State mine, const State& theirs) {
  join(mine.cell, mine.vector, theirs.cell, theirs.vector);
  mine.vector.join(theirs.vector);
  return mine;
}

/// A counter tombstone is dropped when it meets a later run, so whether a pointless one is still there depends on the
/// order of arrival.
State without_idle_tombstones(State state) {
  const Cell all = state.cell;
  erase_slots(state.cell, [&](const Slot& slot) {
    return slot.kind == Kind::CounterTombstone && !value::is_subtracted(all, slot);
  });
  return state;
}

/// Equal but for idle counter tombstones, and still so after meeting another state.
bool alike(const State& a, const State& b, const State& later) {
  return without_idle_tombstones(a) == without_idle_tombstones(b) &&
         without_idle_tombstones(joined(a, later)) == without_idle_tombstones(joined(b, later));
}

struct Change {
  Edit edit;
  Stamp first;
  VersionVector causes;

  void apply_to(State& state) const {
    apply(state.cell, edit, first);
    state.vector.raise({first.time + edit.facts.size() - 1, first.writer});
  }
};

class History {
 public:
  History(const std::vector<Write>& writes, Random& random) : random_(random) {
    std::array<State, 3> holders;
    for (int step = 0; step < 30; ++step) {
      const std::size_t index = random.below(holders.size());
      State& holder = holders.at(index);
      if (random.chance(35)) {
        holder = joined(holder, any_state());
      } else {
        write(holder, index + 1, random.pick(writes));
      }
      states_.push_back(holder);
    }
  }

  const State& any_state() { return random_.pick(states_); }

  /// Applies the edits that `vector` covers, in a random order that respects their causes.
  State replay(const VersionVector& vector) {
    for (State state;;) {
      std::vector<const Change*> ready;
      for (const Change& change : changes_) {
        const bool missing = vector.covers(change.first) && !state.vector.covers(change.first);
        if (missing && state.vector.covers(change.causes)) ready.push_back(&change);
      }
      if (ready.empty()) return state;
      random_.pick(ready)->apply_to(state);
    }
  }

 private:
  void write(State& holder, WriterId writer, Write make) {
    Stamp next{1, writer};
    for (const Stamp seen : holder.vector) next.time = std::max(next.time, seen.time + 1);
    Draft draft(holder.cell, next);
    make(draft, random_);
    if (draft.empty()) return;
    Change& change = changes_.emplace_back(Change{draft.finish(), next, holder.vector});
    for (Fact& fact : change.edit.facts) fact.value = values_.emplace_back(fact.value);
    change.apply_to(holder);
  }

  Random& random_;
  std::vector<State> states_ = std::vector<State>(1);
  std::vector<Change> changes_;
  std::deque<std::string> values_;
};

void check_laws(std::vector<Write> writes) {
  writes.push_back([](Draft& draft, Random&) { draft.cancel(deletable_kinds); });
  int concurrent = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    History history(writes, random);
    for (int round = 0; round < 8; ++round) {
      const State& a = history.any_state();
      const State& b = history.any_state();
      const State& c = history.any_state();
      const State both = joined(a, b);
      REQUIRE(both == joined(b, a));
      REQUIRE(joined(a, a) == a);
      REQUIRE(joined(both, b) == both);
      REQUIRE(alike(joined(both, c), joined(a, joined(b, c)), history.any_state()));
      REQUIRE(alike(history.replay(both.vector), both, history.any_state()));
      concurrent += both != a && both != b ? 1 : 0;
    }
  }
  CHECK(concurrent > 100);
}

TEST_CASE("the add-wins set obeys the merge laws") {
  check_laws({[](Draft& draft, Random&) { add_wins_set::add(draft); },
              [](Draft& draft, Random&) { add_wins_set::remove(draft); }});
}

TEST_CASE("the grow-only set obeys the merge laws") {
  check_laws({[](Draft& draft, Random&) { grow_set::add(draft); }});
}

TEST_CASE("likes obey the merge laws") {
  check_laws({[](Draft& draft, Random& random) { likes::like(draft, random.between(0, 99)); },
              [](Draft& draft, Random& random) { likes::unlike(draft, random.between(0, 99)); },
              [](Draft& draft, Random&) { likes::unlike_forever(draft); },
              [](Draft& draft, Random&) { likes::erase(draft); }});
}

const Write assign = [](Draft& draft, Random& random) { value::assign(draft, random.one_of({"10", "0.5", "word"})); };
const Write increment = [](Draft& draft, Random& random) { value::increment(draft, Amount(random.between(-9, 9))); };
const Write remove = [](Draft& draft, Random&) { value::remove(draft); };

TEST_CASE("strings obey the merge laws") { check_laws({assign, assign, remove}); }

TEST_CASE("counters obey the merge laws") { check_laws({increment, increment, increment, assign, remove}); }

TEST_CASE("lifetimes obey the merge laws") {
  check_laws({[](Draft& draft, Random&) { lifetime::begin(draft); },
              [](Draft& draft, Random& random) { lifetime::begin_until(draft, random.between(1, 99)); },
              [](Draft& draft, Random& random) { lifetime::end_at(draft, random.between(1, 99), random.chance(30)); },
              [](Draft& draft, Random&) { lifetime::end_at(draft, lifetime::never); }});
}

}  // namespace
}  // namespace tally
