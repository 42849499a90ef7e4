#pragma once

#include <doctest/doctest.h>

#include "tools/sim/steps.hpp"
#include "tools/sim/world.hpp"

namespace tally::sim {

/// Simulated nodes with the server's real settings.
struct RealCluster : World {
  explicit RealCluster(std::size_t nodes, Millis delay = 100) : World(1) {
    config.tuning = {};
    config.tuning.journal_segment_bytes = 64 * kibibyte;  // the simulated disks are in memory
    config.cache_bytes = mebibyte;
    network.conditions.least_delay = network.conditions.most_delay = delay;
    found_cluster(nodes);
    run_for(2000);
  }

  void like(Machine& machine) {
    ask(*this, machine.name(), {"LIKE", "post", std::to_string(1000 + figures.writes % 9)});
  }
  Machine& any() { return *std::next(machines.begin(), static_cast<std::ptrdiff_t>(random.below(machines.size()))); }

  Millis time_to_settle() {
    const Millis start = now();
    REQUIRE(run_until([&] { return has_settled(); }, 10'000));
    return now() - start;
  }

  /// Per link and direction.
  std::uint64_t idle_bytes_per_second() {
    run_for(5000);
    const std::uint64_t before = figures.bytes;
    run_for(10'000);
    return (figures.bytes - before) / 10 / (machines.size() * (machines.size() - 1));
  }

  /// What one like costs on the wire, with the reports that it causes.
  std::uint64_t bytes_per_write() {
    const std::uint64_t before = figures.bytes;
    for (int count = 0; count < 100; ++count, run_for(1)) like(machines.front());
    time_to_settle();
    return (figures.bytes - before) / 100;
  }
};

}  // namespace tally::sim
