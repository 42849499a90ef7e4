#pragma once

#include <map>
#include <string>

#include "replica/replica.hpp"

namespace tally {

/// Batches that arrived before their causes. Past its bound it drops them, and they are pulled later.
class EarlyBatches {
 public:
  explicit EarlyBatches(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  void add(const Batch& batch);
  /// Applies about `most_bytes` of those whose causes are now here, and returns whether more may be ready.
  bool apply(Replica& replica, std::size_t most_bytes);
  /// The time of the last batch that waits here and follows `after` without a gap, or `after`'s own time.
  [[nodiscard]] Time held_until(Stamp after) const;

 private:
  struct Held {
    Time previous;
    std::string bytes;
  };

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  /// By writer, then by latest time.
  std::map<WriterId, std::map<Time, Held>> batches_;
};

}  // namespace tally
