// How long a key lives: the longest life that any write, not yet replaced, gave it.
//
// Creating a key, or a plain SET, writes an origin. A deadline names the origins that it saw, and counts while one of
// them is live: it ends with the key that it was meant for. An origin that no deadline names means no deadline.
#pragma once

#include <limits>

#include "crdt/draft.hpp"

namespace tally::lifetime {

inline constexpr Kinds kinds{Kind::Origin, Kind::Deadline};
inline constexpr Millis never = std::numeric_limits<Millis>::max();

/// The value of a deadline fact.
struct Deadline {
  Millis at = never;
  /// Written together with a value, so it survives a concurrent delete as that value does.
  bool with_value = false;
  boost::container::small_vector<Stamp, 2> origins;

  static Deadline decode(std::string_view value);
};

Millis longest_life(const Cell& head);

/// The wall-clock time after which the key is gone, or `never`.
inline Millis deadline(const Cell& head) {
  return latest(head, {Kind::Deadline}) == nullptr ? never : longest_life(head);
}

/// Starts the key afresh, without a deadline.
inline void begin(Draft& draft) {
  draft.cancel(kinds);
  draft.add(Kind::Origin);
}

/// Starts the key afresh, with a deadline that belongs to the value written in the same draft.
void begin_until(Draft& draft, Millis at);

/// Replaces the deadline of an existing key. `never` makes it persistent.
void end_at(Draft& draft, Millis at, bool with_value = false);

}  // namespace tally::lifetime
