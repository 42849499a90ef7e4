// A string or a hash field: the latest text, plus the live increments if the text is a number.
//
// Each writer keeps one counter fact with its running total. A write that cancels another writer's counter leaves a
// counter tombstone with the total that it saw. If that writer had counted on meanwhile, only the rest counts. A writer
// whose fact is gone starts a new run from 0, from which older tombstones subtract nothing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "crdt/amount.hpp"
#include "crdt/draft.hpp"

namespace tally::value {

inline constexpr Kinds kinds{Kind::Text, Kind::Counter};

inline bool exists(const Cell& cell) { return latest(cell, kinds) != nullptr; }

/// Empty unless Redis would take the text as a 64-bit integer.
std::optional<std::int64_t> canonical_integer(std::string_view text);
/// The value, which points into the cell's bytes or into `scratch`.
std::optional<std::string_view> read(const Cell& cell, std::string& scratch);
/// The value, if there is one and Redis would take it as a 64-bit integer.
std::optional<std::int64_t> read_integer(const Cell& cell);
/// The value, then the concurrent texts that lost to it, latest first.
std::vector<std::string> versions(const Cell& cell);

/// `text` must outlive the draft.
inline void assign(Draft& draft, std::string_view text) {
  draft.cancel(kinds);
  draft.add(Kind::Text, text);
}
/// Has an effect only where the text is absent or Amount::parse reads it. It must be the draft's only write.
void increment(Draft& draft, Amount by);
/// True if there was a value.
inline bool remove(Draft& draft) {
  if (!exists(draft.cell())) return false;
  draft.cancel(kinds);
  return true;
}

/// The value of a counter fact.
struct Run {
  Time start = 0;
  Amount total;

  static Run decode(std::string_view value);
};

/// The value of a counter tombstone: the fact that was cancelled, and its total.
struct Cutoff {
  Stamp fact;
  Amount total;

  static Cutoff decode(std::string_view value);
};

/// Adds the counter tombstone for another writer's counter fact.
void cut_off(Draft& draft, const Slot& counter);
/// What a counter fact adds to the value.
Amount net_amount(const Cell& cell, const Slot& counter);
/// Whether a live counter fact subtracts this counter tombstone, which makes it part of the value.
bool is_subtracted(const Cell& cell, const Slot& tombstone);
/// Drops counter tombstones that a later one, or a later run, has made pointless.
void drop_outdated_tombstones(Cell& cell);

}  // namespace tally::value
