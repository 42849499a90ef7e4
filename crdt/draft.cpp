#include "crdt/draft.hpp"

#include "crdt/value.hpp"

namespace tally {

Bytes& Draft::empty_scratch() {
  thread_local Bytes scratch;
  scratch.clear();
  return scratch;
}

void Draft::cancel_held(Kinds kinds) {
  const Kinds already = edit_.cancels;
  // This write's own stamp will mark the cell as changed, so the tombstones that it saw have done their job.
  kinds |= {Kind::Tombstone};
  for (const Slot& slot : cell_) {
    if (!kinds.has(slot.kind) || already.has(slot.kind)) continue;
    edit_.cancels |= {slot.kind};
    if (slot.stamp.writer == next_.writer) continue;
    const auto seen = std::ranges::find(edit_.seen, slot.stamp.writer, &Stamp::writer);
    if (seen == edit_.seen.end()) {
      edit_.seen.push_back(slot.stamp);
    } else {
      seen->time = std::max(seen->time, slot.stamp.time);
    }
    if (slot.kind == Kind::Counter) value::cut_off(*this, slot);
  }
}

std::string_view Draft::keep(std::string_view value) {
  if (value.size() > inline_values_.size() - inline_used_) return more_values_.emplace_front(value);
  char* const start = inline_values_.data() + inline_used_;
  inline_used_ += value.copy(start, value.size());
  return {start, value.size()};
}

}  // namespace tally
