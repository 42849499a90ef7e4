#include "replica/tombstone_ledger.hpp"

namespace tally {

TombstoneLedger::Key TombstoneLedger::key_of(Stamp stamp) {
  constexpr int about_a_second_bits = LamportClock::ticks_per_milli_bits + 10;
  return {stamp.writer, stamp.time >> about_a_second_bits};
}

std::optional<Time> TombstoneLedger::oldest() const {
  std::optional<Time> oldest;
  for (auto group = groups_.begin(); group != groups_.end();
       group = groups_.upper_bound({group->first.first, ~Time{0}})) {
    oldest = std::min(oldest.value_or(~Time{0}), group->second.latest.time);
  }
  return oldest;
}

void TombstoneLedger::add(const Group& group) {
  Group& known = groups_[key_of(group.latest)];
  known.latest = std::max(known.latest, group.latest);
  known.count += group.count;
  count_ += group.count;
}

void TombstoneLedger::add(Stamp tombstone) {
  if (!horizon_.covers(tombstone)) add({tombstone, 1});
}

void TombstoneLedger::remove(Stamp tombstone) {
  const auto group = groups_.find(key_of(tombstone));
  if (group == groups_.end() || horizon_.covers(tombstone)) return;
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
