#include "replica/like_index.hpp"

#include <optional>

#include "crdt/likes.hpp"

namespace tally::like_index {
namespace {

constexpr int spread_bits = 16;

/// Where a user's facts on a key are listed.
struct Listing {
  bool listed = false;
  std::optional<Millis> shown;

  explicit Listing(const Cell& cell)
      : listed(latest(cell, likes::all_kinds) != nullptr), shown(likes::liked_at(cell)) {}
  bool operator==(const Listing&) const = default;

  /// Part of the name's hash follows the time, so that many likes of one moment can still be paged.
  [[nodiscard]] Name place(Name name) const {
    // Covers the years from 1900 to past 10000.
    constexpr Millis latest_time = (Millis{1} << 48) - (Millis{1} << 42);
    const auto age =
        static_cast<std::uint64_t>(latest_time - std::clamp(shown.value_or(0), 2 - (Millis{1} << 42), latest_time));
    return {name.text, (shown ? age << spread_bits : hidden_from) | name.position >> (64 - spread_bits)};
  }
};

}  // namespace

void update(Store& store, Name key, Name user, const Cell& before, const Cell& after) {
  const Listing was(before);
  const Listing is(after);
  if (was == is) return;
  thread_local Bytes time;
  time.clear();
  time.zigzag(is.shown.value_or(0));
  Store::IndexRow by_user(store, Space::LikesByUser, user);
  Store::IndexRow by_time(store, Space::LikesByTime, key);
  if (was.listed) by_user.put(was.place(key), {});
  if (is.listed) by_user.put(is.place(key), time.view());
  if (was.shown) by_time.put(was.place(user), {});
  if (is.shown) by_time.put(is.place(user), time.view());
}

}  // namespace tally::like_index
