#include "tools/sim/world.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "replica/cluster.hpp"
#include "replica/replica.hpp"

namespace tally::sim {
namespace {

/// Like a DNS name that the operator keeps pointing at one member.
constexpr std::string_view seed_address = "seed:17379";
constexpr Millis founding_limit = 60'000;

/// Small enough for checkpoints, scans and collection to happen within a few dozen writes.
Config tiny_config(Random& random) {
  const auto any = [&](std::initializer_list<std::size_t> sizes) { return random.pick(sizes); };
  Config config;
  config.allow_flush = config.allow_faults = true;
  config.cache_bytes = any({2048, 8192, 65536});
  Tuning& tuning = config.tuning;
  tuning.journal_segment_bytes = any({256, 512, 2048});
  tuning.journal_kept_bytes = any({0, 0, 512, 4096});
  tuning.checkpoint_journal_bytes = any({128, 512, 2048});
  tuning.block_bytes = any({64, 256, 1024});
  tuning.transaction_bytes = any({64, 512, 4096});
  tuning.transfer_bytes = any({64, 256, 4096});
  tuning.link_backlog_bytes = any({512, 65536});
  tuning.slice_cells = any({1, 3, 16});
  tuning.max_tombstones = any({0, 4, 1000});
  return config;
}

}  // namespace

World::World(std::uint64_t seed)
    : random(seed),
      config(tiny_config(random)),
      checkpoint_percent(random.one_of({10, 50, 90})),
      audit_percent(random.one_of({10, 30, 100})) {}

void World::run_for(Millis duration) {
  run_until([] { return false; }, duration);
}

bool World::run_until(FunctionRef<bool()> done, Millis limit) {
  const Millis end = now_ + limit;
  while (!done()) {
    Millis next = network.next_arrival();
    for (const Machine& machine : machines) next = std::min(next, machine.due());
    now_ = std::clamp(next, now_, end);
    if (next > end) return false;
    network.deliver_due();
    for (Machine& machine : machines) {
      if (machine.due() <= now_) machine.act();
    }
  }
  return true;
}

Machine& World::add_machine(const std::string& name, Volume volume) {
  if (find(name) != nullptr) throw Inapplicable(fmt::format("there is a node {} already", name));
  return machines.emplace_back(*this, name, std::move(volume));
}

void World::found_cluster(std::size_t nodes) {
  for (std::size_t number = 1; number <= nodes; ++number) add_machine(fmt::format("n{}", number)).start();
  const auto reaches_all = [&](Machine& machine) {
    const auto reachable = std::ranges::count(machine.node().status().members, true, &MemberStatus::reachable);
    return static_cast<std::size_t>(reachable) == nodes;
  };
  const Millis limit = now_ + founding_limit;
  for (; !std::ranges::all_of(machines, reaches_all); run_for(50)) {
    if (now_ > limit) throw Violation("the nodes did not find each other");
  }
}

Machine* World::find(std::string_view name) {
  const auto found = std::ranges::find(machines, name, &Machine::name);
  return found == machines.end() ? nullptr : &*found;
}

Machine& World::machine(std::string_view name) {
  Machine* found = find(name);
  if (found == nullptr) throw Inapplicable(fmt::format("there is no node {}", name));
  return *found;
}

Machine& World::running(std::string_view name) {
  Machine& found = machine(name);
  if (!found.is_running()) throw Inapplicable(fmt::format("{} is {}", name, found.is_up() ? "paused" : "down"));
  return found;
}

Machine* World::resolve(std::string_view peer_address) {
  const auto found = std::ranges::find_if(machines, [&](const Machine& machine) {
    return peer_address == seed_address ? !machine.is_retired() : peer_address == machine.peer_address();
  });
  return found == machines.end() ? nullptr : &*found;
}

Config World::config_for(const std::string& name) const {
  Config own = config;
  own.name = name;
  own.client_address = name + ":7379";
  own.peer_address = name + ":17379";
  own.seeds = {std::string(seed_address)};
  return own;
}

bool World::has_settled() {
  for (auto a = machines.begin(); a != machines.end(); ++a) {
    if (!a->is_running()) continue;
    Replica& replica = a->node().replica();
    if (replica.is_catching_up() || !replica.keyspace().batch().empty()) return false;
    for (auto b = machines.begin(); b != a; ++b) {
      if (b->is_running() && network.joins(*a, *b) && b->node().replica().vector() != replica.vector()) return false;
    }
  }
  return true;
}

void World::repair() {
  network.heal();
  network.conditions = {};
  for (Machine& machine : machines) {
    machine.slowness = 0;
    machine.disk().make_room();
    machine.disk().repair();
    machine.resume();
    if (machine.is_up()) {
      machine.node().cluster().heal();
    } else if (!machine.is_retired()) {
      machine.start();
    }
  }
}

void World::note(std::string_view text) const {
  if (trace) trace(fmt::format("{:>8.3f}  {}", static_cast<double>(now_) / 1000, text));
}

}  // namespace tally::sim
