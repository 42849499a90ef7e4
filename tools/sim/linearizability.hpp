#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace tally::sim {

/// What a client saw of one operation on one string. The empty value stands for an absent key.
struct Observation {
  static constexpr std::uint64_t unanswered = std::numeric_limits<std::uint64_t>::max();

  /// Places in the order of all requests and replies. An unanswered operation took effect after it began, or never.
  std::uint64_t began = 0;
  std::uint64_t ended = unanswered;
  /// The key had the one value, or lacked the other.
  std::optional<std::string> found{};
  std::optional<std::string> missed{};
  std::optional<std::string> wrote{};
  /// For the report of a failure.
  std::string text{};
};

inline constexpr std::size_t max_observations = 64;

/// Whether the operations can be put in one order, in which each finds what the one before left, and none precedes one
/// that had ended before it began. The key starts absent. It takes at most `max_observations`.
bool is_linearizable(std::vector<Observation> history);

}  // namespace tally::sim
