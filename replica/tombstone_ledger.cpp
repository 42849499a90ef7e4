#include "replica/tombstone_ledger.hpp"

namespace tally {
namespace {

/// A clock that ran ahead leaves Lamport time all but still, and a group that grew for ever would never be collected.
constexpr std::uint64_t full_group = 4096;

Time second_of(Time time) { return time >> (LamportClock::ticks_per_milli_bits + 10); }

}  // namespace

/// A tombstone counts in its writer's first group that does not end before it.
TombstoneLedger::Key TombstoneLedger::key_of(Stamp stamp) { return {stamp.writer, stamp.time}; }

std::optional<Time> TombstoneLedger::oldest() const {
  std::optional<Time> oldest;
  for (auto group = groups_.begin(); group != groups_.end();
       group = groups_.upper_bound({group->first.first, ~Time{0}})) {
    oldest = std::min(oldest.value_or(~Time{0}), group->second.latest.time);
  }
  return oldest;
}

void TombstoneLedger::add(const Group& group) {
  groups_.emplace(key_of(group.latest), group);
  count_ += group.count;
}

void TombstoneLedger::add(Stamp tombstone) {
  if (horizon_.covers(tombstone)) return;
  auto group = groups_.lower_bound(key_of(tombstone));
  const auto is_writers = [&](auto at) { return at != groups_.end() && at->first.first == tombstone.writer; };
  if (!is_writers(group)) {
    const auto last = group == groups_.begin() ? groups_.end() : std::prev(group);
    if (!is_writers(last) || last->second.count >= full_group ||
        second_of(last->first.second) != second_of(tombstone.time)) {
      return add({tombstone, 1});
    }
    auto extended = groups_.extract(last);
    extended.key() = key_of(extended.mapped().latest = tombstone);
    group = groups_.insert(group, std::move(extended));
  }
  ++group->second.count;
  ++count_;
}

void TombstoneLedger::remove(Stamp tombstone) {
  const auto group = groups_.lower_bound(key_of(tombstone));
  if (group == groups_.end() || group->first.first != tombstone.writer || horizon_.covers(tombstone)) return;
  --count_;
  if (--group->second.count == 0) groups_.erase(group);
}

void TombstoneLedger::forget_all() {
  groups_.clear();
  count_ = 0;
}

std::uint64_t TombstoneLedger::collect(const VersionVector& stable) {
  const std::uint64_t before = count_;
  for (auto group = groups_.begin(); group != groups_.end();) {
    if (stable.covers(group->second.latest)) {
      horizon_.raise(group->second.latest);
      count_ -= group->second.count;
      group = groups_.erase(group);
    } else {
      group = groups_.upper_bound({group->first.first, ~Time{0}});
    }
  }
  return before - count_;
}

std::uint64_t TombstoneLedger::raise_horizon(const VersionVector& horizon) {
  horizon_.join(horizon);
  return collect(horizon);
}

}  // namespace tally
