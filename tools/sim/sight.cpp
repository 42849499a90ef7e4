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

std::uint64_t stored_tombstones(Replica& replica) {
  std::vector<std::string> keys;
  replica.keyspace().each_row(0, [&](Name name, const Summary& /*summary*/, const Cell& /*head*/) {
    keys.emplace_back(name.text);
    return true;
  });
  std::uint64_t count = 0;
  const auto count_in = [&](Name /*member*/, const Cell& cell) {
    for (const Slot& slot : cell) count += marker_kinds.has(slot.kind) ? 1 : 0;
    return true;
  };
  for (const std::string& key : keys) {
    KeyRow row(replica.keyspace(), Space::Keys, Name(key));
    count_in({}, row.head());
    row.each_cell(0, count_in);
  }
  return count;
}

}  // namespace tally::sim
