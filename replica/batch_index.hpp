#pragma once

#include <deque>
#include <map>
#include <optional>

#include "persist/journal.hpp"
#include "replica/batch.hpp"

namespace tally {

/// Finds a writer's batches in the journal. It keeps one mark per writer and stretch of journal, not one per batch.
class BatchIndex {
 public:
  static constexpr Journal::Position stretch_bytes = 32 * 1024;

  /// Call it in the journal's order.
  void add(const BatchHeader& header, Journal::Position position);
  void forget_before(Journal::Position position);

  /// A position shortly before the batch that follows `after`. Empty if the journal does not have that batch.
  [[nodiscard]] std::optional<Journal::Position> find_next(Stamp after) const;

 private:
  struct Mark {
    Journal::Position position;
    /// The stretch has the writer's batches from just after `previous` up to `latest`.
    Time previous;
    Time latest;
  };

  std::map<WriterId, std::deque<Mark>> marks_;
};

}  // namespace tally
