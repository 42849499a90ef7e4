#include "replica/early_batches.hpp"

namespace tally {
namespace {

/// What keeping a batch costs beside its bytes.
constexpr std::size_t held_overhead = 96;

}  // namespace

void EarlyBatches::add(const Batch& batch) {
  if (bytes_ > most_bytes_) return;
  const auto [time, writer] = batch.header.writer.latest;
  if (batches_[writer].try_emplace(time, Held{batch.header.previous, std::string(batch.bytes)}).second) {
    bytes_ += batch.bytes.size() + held_overhead;
  }
}

bool EarlyBatches::apply(Replica& replica, std::size_t most_bytes) {
  std::size_t applied = 0;
  for (auto writer = batches_.begin(); writer != batches_.end();) {
    auto& queue = writer->second;
    while (!queue.empty() && applied < most_bytes) {
      const std::string& bytes = queue.begin()->second.bytes;
      try {
        if (replica.receive(Batch(bytes)) == Replica::Arrival::Early) break;
      } catch (const Malformed&) {
        // Dropped. A pull gets it again, and then its sender is known.
      }
      applied += bytes.size();
      bytes_ -= bytes.size() + held_overhead;
      queue.erase(queue.begin());
    }
    writer = queue.empty() ? batches_.erase(writer) : std::next(writer);
  }
  return applied != 0 && !batches_.empty();
}

Time EarlyBatches::held_until(Stamp after) const {
  const auto queue = batches_.find(after.writer);
  if (queue == batches_.end()) return after.time;
  for (auto held = queue->second.upper_bound(after.time);
       held != queue->second.end() && held->second.previous <= after.time; ++held) {
    after.time = held->first;
  }
  return after.time;
}

}  // namespace tally
