// Latency and traffic with the server's real settings. Time and bytes are simulated, so they are the same everywhere.
#include <doctest/doctest.h>

#include <algorithm>

#include "replica/replica.hpp"
#include "tests/sim/real_cluster.hpp"
#include "tools/sim/simulation.hpp"

namespace tally::sim {
namespace {

TEST_CASE("at 100 ms delay, 25 nodes see a write everywhere in a median under 200 ms") {
  RealCluster cluster(25);
  std::vector<Millis> times;
  for (int count = 0; count < 21; ++count) {
    cluster.like(cluster.any());
    times.push_back(cluster.time_to_settle());
  }
  std::ranges::sort(times);
  MESSAGE("median ", times[10], " ms");
  CHECK(times[10] < 200);
}

TEST_CASE("with 100 nodes a batch reaches each node at most 1.1 times") {
  constexpr std::uint64_t batches = 100;
  RealCluster cluster(100);
  cluster.network.conditions.least_delay = 50;
  cluster.network.conditions.most_delay = 150;
  const auto arrivals = [&] {
    std::uint64_t sum = 0;
    for (Machine& machine : cluster.machines) sum += machine.node().status().batches_received;
    return sum;
  };
  const std::uint64_t before = arrivals();
  for (std::uint64_t count = 0; count < batches; ++count, cluster.run_for(10)) cluster.like(cluster.any());
  cluster.time_to_settle();
  cluster.run_for(1000);
  const double times = static_cast<double>(arrivals() - before) / (batches * 99);
  MESSAGE(times, " times");
  CHECK(times >= 1);
  CHECK(times <= 1.1);
}

TEST_CASE("batch size and idle traffic stay level over 1,000 restarts") {
  RealCluster cluster(3, 1);
  const std::uint64_t write_before = cluster.bytes_per_write();
  const std::uint64_t idle_before = cluster.idle_bytes_per_second();
  for (int count = 0; count < 1000; ++count) {
    Machine& machine = cluster.any();
    count % 2 == 0 ? machine.stop() : machine.end(Machine::Ending::Crash);
    machine.start();
    cluster.like(machine);
    cluster.time_to_settle();
  }
  const std::uint64_t idle_after = cluster.idle_bytes_per_second();
  const std::uint64_t write_after = cluster.bytes_per_write();
  MESSAGE("a write: ", write_before, " then ", write_after, " bytes; idle: ", idle_before, " then ", idle_after,
          " B/s");
  CHECK(write_after < write_before * 5 / 4);
  CHECK(idle_after < idle_before * 5 / 4);
  CHECK(idle_after < 2000);
  finish(cluster);
}

}  // namespace
}  // namespace tally::sim
