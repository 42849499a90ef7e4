#include "replica/history.hpp"

#include <utility>

namespace tally {

const WriterState* History::find(WriterId id) const {
  const auto found = numbers_.find(id);
  return found == numbers_.end() ? nullptr : &writers_[found->second];
}

History::Number History::look_up(WriterId id) {
  const auto [entry, is_new] = numbers_.try_emplace(id, static_cast<Number>(writers_.size()));
  if (is_new) {
    writers_.emplace_back().latest.writer = id;
    revisions_.push_back(0);
  }
  recent_id_ = id;
  return recent_number_ = entry->second;
}

void History::advance(const WriterState& writer) {
  const Number at = number(writer.latest.writer);
  WriterState& known = writers_[at];
  if (writer.latest.time <= known.latest.time) return;
  total_writes_ += writer.writes - std::exchange(known.writes, writer.writes);
  known.latest = writer.latest;
  known.ended = writer.ended;
  if (!writer.name.empty()) known.name = writer.name;
  vector_.raise(writer.latest);
  revisions_[at] = ++revision_;
}

void History::follow(const VersionVector& causes, Stamp last) {
  heads_.erase_if([&](Stamp head) { return causes.covers(head); });
  heads_.raise(last);
}

void History::join_heads(const VersionVector& their_heads, const VersionVector& their_vector) {
  heads_.erase_if([&](Stamp head) { return their_vector.covers(head) && their_heads[head.writer] != head.time; });
  for (const Stamp head : their_heads) {
    if (!vector_.covers(head)) heads_.raise(head);
  }
}

void History::reindex() {
  for (const WriterState& writer : std::exchange(writers_, {})) advance(writer);
}

}  // namespace tally
