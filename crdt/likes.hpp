// A like and an unlike are both facts, and the later one wins. A forever fact beats every like and outlives a delete.
// An unlike stays until something cancels it: dropping it any sooner would let an older like win.
#pragma once

#include <optional>

#include "crdt/draft.hpp"

namespace tally::likes {

inline constexpr Kinds clicks{Kind::Like, Kind::Unlike};
inline constexpr Kinds all_kinds = clicks | Kinds{Kind::Forever};

/// The wall-clock time in the value of a like or an unlike.
inline Millis clicked_at(std::string_view value) { return ByteReader(value).zigzag(); }

inline bool is_forever(const Cell& cell) { return latest(cell, {Kind::Forever}) != nullptr; }

inline bool contains(const Cell& cell) {
  const Slot* click = latest(cell, clicks);
  return click != nullptr && click->kind == Kind::Like && !is_forever(cell);
}

/// The time shown with a visible like.
inline std::optional<Millis> liked_at(const Cell& cell) {
  return contains(cell) ? std::optional(clicked_at(latest(cell, clicks)->value)) : std::nullopt;
}

inline void click(Draft& draft, Kind kind, Millis at) {
  draft.cancel(clicks);
  draft.add_encoded(kind, [&](Bytes& out) { out.zigzag(at); });
}

/// Each write returns whether the user changed state. A repeated like takes a new stamp but keeps its shown time.
inline bool like(Draft& draft, Millis now) {
  const std::optional<Millis> before = liked_at(draft.cell());
  click(draft, Kind::Like, before.value_or(now));
  return !before && !is_forever(draft.cell());
}

inline bool unlike(Draft& draft, Millis now) {
  click(draft, Kind::Unlike, now);
  return contains(draft.cell());
}

inline bool unlike_forever(Draft& draft) {
  draft.cancel(all_kinds);
  draft.add(Kind::Forever);
  return contains(draft.cell());
}

/// Cancels all that the user did here. True if there was anything.
inline bool erase(Draft& draft) {
  if (latest(draft.cell(), all_kinds) == nullptr) return false;
  draft.cancel(all_kinds);
  return true;
}

}  // namespace tally::likes
