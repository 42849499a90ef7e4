#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "crdt/stamp.hpp"
#include "persist/store.hpp"

namespace tally {

/// Stored queues of the cells that will need work: keys by deadline, and counter tombstones by the counter's writer.
class Agenda {
 public:
  struct Item {
    std::uint64_t position = 0;
    Space space = Space::Keys;
    std::string key;
    std::optional<std::string> member;
  };

  explicit Agenda(Store& store) : store_(store) {}

  void list_deadline(const RowName& key, Millis deadline, bool listed);
  /// Up to `limit` keys whose deadlines lie before `now`.
  std::vector<Item> expired(Millis now, std::size_t limit);
  /// False if `expired` would surely find nothing.
  [[nodiscard]] bool may_have_expired(Millis now) const;

  void list_counter_tombstone(WriterId counter_writer, Stamp tombstone, const RowName& key, const Name* member,
                              bool listed);
  /// Up to `limit` cells with tombstones for this writer's counters, the oldest first.
  std::vector<Item> counter_tombstones(WriterId counter_writer, std::size_t limit);

 private:
  void put(const std::string& queue, std::uint64_t position, const RowName& key, const Name* member, WriterId tag,
           bool listed);
  std::vector<Item> front(const std::string& queue, std::uint64_t before, std::size_t limit);

  Store& store_;
  /// Per queue, nothing is listed below this position. It spares reading past the deletions at a queue's front.
  std::map<std::string, std::uint64_t, std::less<>> starts_;
  Bytes name_;
  std::uint64_t puts_ = 0;
};

}  // namespace tally
