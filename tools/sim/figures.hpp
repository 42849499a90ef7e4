#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "replica/status.hpp"

namespace tally::sim {

/// What happened in one run, or in many.
struct Figures {
  std::uint64_t runs = 0;
  std::uint64_t steps = 0;
  std::uint64_t writes = 0;
  /// Replies that were compared with the model's.
  std::uint64_t checks = 0;
  std::uint64_t expectations = 0;
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
  Millis simulated = 0;
  /// From the last repair until all nodes held the same writes.
  Millis convergence = 0;
  Millis slowest_convergence = 0;
  std::map<std::string, std::uint64_t> faults;
  /// How often the run got to each of the rarer cases.
  std::map<std::string, std::uint64_t> reached;

  /// Adds what a node did between its start and its end.
  void absorb(const Status& status);
  Figures& operator+=(const Figures& other);
  [[nodiscard]] std::string summary() const;
};

}  // namespace tally::sim
