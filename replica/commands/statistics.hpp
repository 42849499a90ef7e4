#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "crdt/stamp.hpp"

namespace tally {

struct CommandStatistics {
  /// Reading the clock twice would be a good part of a fast command, so one call in this many is timed.
  static constexpr std::uint64_t sampling_interval = 64;

  /// As in the command table.
  std::string_view name;
  std::uint64_t calls = 0;
  /// Refused before they ran; they are not among `calls`.
  std::uint64_t rejected = 0;
  /// Ran and answered with an error.
  std::uint64_t failed = 0;
  std::uint64_t sampled_micros = 0;

  /// An estimate of the time in all calls.
  [[nodiscard]] std::uint64_t micros() const {
    const std::uint64_t samples = (calls + sampling_interval - 1) / sampling_interval;
    return samples == 0 ? 0 : static_cast<std::uint64_t>(__uint128_t{sampled_micros} * calls / samples);
  }
};

/// Since the node started.
struct Statistics {
  /// One for every row of the command table.
  std::vector<CommandStatistics> commands;
  Millis started_at = 0;
  std::uint64_t connections = 0;
  std::uint64_t open_connections = 0;
  /// Keys that reads found, and did not.
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
};

}  // namespace tally
