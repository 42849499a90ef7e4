#include "tools/sim/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "replica/cluster.hpp"
#include "replica/replica.hpp"
#include "tools/sim/sight.hpp"
#include "tools/sim/steps.hpp"
#include "tools/sim/world.hpp"

namespace tally::sim {
namespace {

constexpr Millis convergence_limit = 120'000;
constexpr Millis collection_limit = 10'000;
constexpr Millis polling_interval = 100;
constexpr int most_shrinking_runs = 2000;

void take(World& world, const Step& step, Script& taken) {
  if (world.trace) world.note(to_text(step.words));
  taken.steps.push_back(step);
  try {
    run_step(world, step.words);
  } catch (const ScriptError& error) {
    if (step.line != 0) throw ScriptError(fmt::format("line {}: {}", step.line, error.what()));
    if (dynamic_cast<const Inapplicable*>(&error) == nullptr) throw;
    taken.steps.pop_back();
    world.note("  skipped");
  } catch (const Violation& violation) {
    if (step.line == 0) throw;
    throw Violation(fmt::format("line {}: {}", step.line, violation.what()));
  }
}

/// News that a member has left is lost with the disks that held it. The operator then forgets that member.
void forget_the_retired(World& world, Machine& machine, const Status& status) {
  for (const MemberStatus& member : status.members) {
    if (world.machine(member.name).is_retired()) machine.attempt([&] { machine.node().cluster().forget(member.name); });
  }
}

/// What keeps the cluster from being at rest, or nothing.
std::optional<std::string> unrest(World& world) {
  if (!world.has_settled()) return "the nodes hold different writes";
  const auto members = std::ranges::count_if(world.machines, &Machine::is_up);
  Millis slowest_clock = World::never;
  for (Machine& machine : world.machines) {
    if (machine.is_up()) slowest_clock = std::min(slowest_clock, machine.node().replica().now());
  }
  std::optional<std::string> digest;
  for (Machine& machine : world.machines) {
    if (!machine.is_up()) continue;
    const Status status = machine.node().status();
    forget_the_retired(world, machine, status);
    const auto reachable = std::ranges::count(status.members, true, &MemberStatus::reachable);
    const std::string& name = machine.name();
    if (status.leaving) continue;
    if (reachable != members) return fmt::format("{} reaches {} of {} members", name, reachable, members);
    if (status.digest != digest.value_or(status.digest)) return fmt::format("{} has another digest", name);
    if (status.tombstones != 0) return fmt::format("{} keeps {} tombstones", name, status.tombstones);
    if (status.disk_full) return fmt::format("{} still refuses writes", name);
    if (const auto key = world.judge.overdue_key(machine, slowest_clock))
      return fmt::format("{} keeps the expired key {}", name, *key);
    digest = status.digest;
  }
  return std::nullopt;
}

void converge(World& world) {
  if (!world.run_until([&] { return world.has_settled(); }, convergence_limit)) {
    throw Violation("the nodes did not converge once every fault was repaired");
  }
}

void come_to_rest(World& world) {
  // Deleting an expired key is a write too, and starts the wait again.
  Millis since = world.now();
  for (std::uint64_t writes = world.figures.writes; const auto reason = unrest(world);) {
    if (std::exchange(writes, world.figures.writes) != writes) since = world.now();
    if (world.now() - since > collection_limit) throw Violation(fmt::format("10 s after the last write, {}", *reason));
    world.run_for(polling_interval);
  }
}

Outcome simulate_without(const Script& script, std::size_t first, std::size_t count) {
  Script shorter = script;
  const auto start = shorter.steps.begin() + static_cast<std::ptrdiff_t>(first);
  shorter.steps.erase(start, start + static_cast<std::ptrdiff_t>(std::min(count, script.steps.size() - first)));
  return simulate(shorter);
}

}  // namespace

void finish(World& world) {
  world.note("repair (the run ends)");
  world.repair();
  const Millis repaired = world.now();
  converge(world);
  world.figures.convergence = world.figures.slowest_convergence = world.now() - repaired;
  come_to_rest(world);
  for (const auto& workload : world.workloads) workload->finish(world);
  converge(world);
  come_to_rest(world);
  for (Machine& machine : world.machines) {
    if (!machine.is_up()) continue;
    machine.attempt([&] {
      world.judge.audit(machine, Judge::every_key);
      const Status status = machine.node().status();
      world.figures.absorb(status);
      if (stored_tombstones(machine.node().replica()) > status.tombstones) {
        throw Violation(fmt::format("{} stores tombstones that its status does not count", machine.name()));
      }
    });
  }
}

Outcome simulate(const Script& script, const Trace& trace) {
  Outcome outcome{{}, {script.seed, script.nodes, {}}, {}};
  World world(script.seed);
  world.trace = trace;
  try {
    world.found_cluster(script.nodes);
    for (const Step& step : script.steps) take(world, step, outcome.taken);
    finish(world);
  } catch (const ScriptError&) {
    throw;
  } catch (const std::exception& error) {
    outcome.failure = error.what();
  }
  outcome.figures = world.figures;
  outcome.figures.runs = 1;
  outcome.figures.simulated = world.now();
  return outcome;
}

Outcome shrink(Outcome failed) {
  int runs = 0;
  for (std::size_t size = std::bit_floor(failed.taken.steps.size()); size > 0 && runs < most_shrinking_runs;) {
    const std::size_t before = failed.taken.steps.size();
    for (std::size_t at = before / size * size + size; at > 0 && runs < most_shrinking_runs; ++runs) {
      at -= size;
      if (at >= failed.taken.steps.size()) continue;
      if (Outcome outcome = simulate_without(failed.taken, at, size); outcome.failure) failed = std::move(outcome);
    }
    if (size > 1 || failed.taken.steps.size() == before) size /= 2;
  }
  return failed;
}

}  // namespace tally::sim
