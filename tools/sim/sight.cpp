#include "tools/sim/sight.hpp"

#include "replica/key.hpp"
#include "replica/replica.hpp"
#include "replica/scan_merge.hpp"

namespace tally::sim {

Sight::Sight(Replica& replica) : vector_(replica.vector()) {
  vector_.raise(last_stamp(replica));
  if (!replica.is_catching_up()) return;
  const MergeProgress& progress = replica.merge().progress();
  ahead_ = progress.header.vector();
  ahead_.join(vector_);
  merged_until_ = progress.merged_until;
}

const VersionVector& Sight::at(const std::string& key, const Member& member) const {
  return merged_until_ && KeptPlace{Space::Keys, key, member}.place() <= merged_until_->place() ? ahead_ : vector_;
}

Stamp last_stamp(Replica& replica) { return {replica.keyspace().batch().latest(), replica.writer()}; }

std::optional<Stamp> stamp_of(Replica& replica, const std::string& key, const Effect& effect) {
  const Kinds kinds = effect.kind == Effect::Kind::Text ? Kinds{Kind::Text} : Kinds{Kind::Like, Kind::Unlike};
  KeyReader reader(replica.keyspace(), Name(key));
  const Cell cell = effect.member ? reader.row().member(Name(*effect.member)) : reader.head();
  const Slot* slot = latest(cell, kinds);
  return slot != nullptr && slot->stamp.writer == effect.operation.writer ? std::optional(slot->stamp) : std::nullopt;
}

}  // namespace tally::sim
