#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "persist/name.hpp"

namespace tally {

class Keyspace;

/// The most liked keys, in memory.
///
/// It holds every key that ranks above a floor, so most likes cost it one comparison. The floor rises when the board is
/// full. When unlikes and deletes leave too few keys above it, or after a start, the keys' heads are read again.
class Leaderboard {
 public:
  /// More likes rank higher, and then the name that sorts first.
  struct Rank {
    std::uint64_t likes = 0;
    std::string key;
  };

  explicit Leaderboard(Keyspace& keyspace);
  Leaderboard(const Leaderboard&) = delete;
  Leaderboard& operator=(const Leaderboard&) = delete;

  /// The leaders, best first. If the heads must be read, each call reads up to `slice` of them and returns nothing,
  /// until it has the answer. No key may be open.
  std::optional<std::vector<Rank>> top(std::uint64_t count, std::size_t slice);

 private:
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  static constexpr std::size_t usual_capacity = 1024;

  void record(std::string_view key, std::uint64_t likes);
  /// Drops all but the best `capacity_` keys.
  void raise_floor();
  void restart(std::size_t capacity);
  void read_heads(std::size_t slice);
  /// Restarts, and returns nothing, if the board cannot tell.
  std::optional<std::vector<Rank>> leaders(std::uint64_t count);

  Keyspace& keyspace_;
  std::unordered_map<std::string, std::uint64_t, TextHash, std::equal_to<>> likes_;
  Rank floor_;
  std::size_t capacity_ = usual_capacity;
  /// The position from which the heads are still to be read.
  std::optional<std::uint64_t> unread_from_;
};

}  // namespace tally
