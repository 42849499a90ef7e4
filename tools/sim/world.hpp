#pragma once

#include <functional>
#include <limits>
#include <list>
#include <map>

#include "tools/sim/figures.hpp"
#include "tools/sim/judge.hpp"
#include "tools/sim/machine.hpp"
#include "tools/sim/network.hpp"
#include "tools/sim/random.hpp"

namespace tally::sim {

/// Clients with a history and a verdict of their own. Their steps find them with World::workload.
class Workload {
 public:
  virtual ~Workload() = default;
  /// Called once every fault is repaired and the nodes agree. It may run the world. Throws Violation.
  virtual void finish(World& world) = 0;
};

/// Time, the machines and the network between them. Everything in it follows from the seed.
class World {
 public:
  static constexpr Millis never = std::numeric_limits<Millis>::max();
  /// The true wall-clock time at which every run starts.
  static constexpr Millis epoch = 1'800'000'000'000;

  explicit World(std::uint64_t seed);

  [[nodiscard]] Millis now() const { return now_; }
  void run_for(Millis duration);
  /// Asks `done` whenever something has happened. False if `limit` passed first.
  bool run_until(FunctionRef<bool()> done, Millis limit);

  /// The new machine is down.
  Machine& add_machine(const std::string& name, Volume volume = {});
  /// Starts n1, n2, ... and runs until each can reach all.
  void found_cluster(std::size_t nodes);
  [[nodiscard]] Machine* find(std::string_view name);
  /// These two throw Inapplicable.
  [[nodiscard]] Machine& machine(std::string_view name);
  [[nodiscard]] Machine& running(std::string_view name);
  [[nodiscard]] Machine* resolve(std::string_view peer_address);
  [[nodiscard]] Config config_for(const std::string& name) const;

  /// Whether all running nodes that some path joins hold the same writes.
  [[nodiscard]] bool has_settled();
  /// Ends every fault but for skewed clocks, and starts every machine that has not left.
  void repair();
  /// Passes a line to `trace`, with the time.
  void note(std::string_view text) const;

  /// The run's one workload of this type, which is made at the first call.
  template <class Kind>
  Kind& workload() {
    for (const auto& held : workloads) {
      if (auto* found = dynamic_cast<Kind*>(held.get())) return *found;
    }
    return static_cast<Kind&>(*workloads.emplace_back(std::make_unique<Kind>()));
  }

  Random random;
  Figures figures;
  /// For the nodes that start from now on.
  Config config;
  /// The chance that the checkpoint thread gets another step after a turn.
  std::int64_t checkpoint_percent;
  /// The chance that the judge reads a node after a turn that changed it.
  std::int64_t audit_percent;
  /// Members have come, gone or lost their disks, so nodes may not know each other until all is repaired.
  bool membership_changed = false;
  std::function<void(std::string_view)> trace;
  std::map<std::string, Volume> saved_volumes;
  std::vector<std::unique_ptr<Workload>> workloads;
  Judge judge{*this};
  Network network{*this};
  std::list<Machine> machines;

 private:
  Millis now_ = 0;
};

}  // namespace tally::sim
