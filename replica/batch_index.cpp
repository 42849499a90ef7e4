#include "replica/batch_index.hpp"

namespace tally {

void BatchIndex::add(const BatchHeader& header, Journal::Position position) {
  const auto [time, writer] = header.writer.latest;
  std::deque<Mark>& marks = marks_[writer];
  if (!marks.empty() && marks.back().latest == header.previous && position - marks.back().position < stretch_bytes) {
    marks.back().latest = time;
  } else {
    marks.push_back({position, header.previous, time});
  }
}

void BatchIndex::forget_before(Journal::Position position) {
  for (auto writer = marks_.begin(); writer != marks_.end();) {
    std::deque<Mark>& marks = writer->second;
    while (!marks.empty() && marks.front().position < position) marks.pop_front();
    writer = marks.empty() ? marks_.erase(writer) : std::next(writer);
  }
}

std::optional<Journal::Position> BatchIndex::find_next(Stamp after) const {
  const auto writer = marks_.find(after.writer);
  if (writer == marks_.end()) return std::nullopt;
  const auto mark = std::ranges::upper_bound(writer->second, after.time, {}, &Mark::latest);
  return mark != writer->second.end() && mark->previous <= after.time ? std::optional(mark->position) : std::nullopt;
}

}  // namespace tally
