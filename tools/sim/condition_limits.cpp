// The steps after which conditional writes promise nothing: the limits in docs/conditions.md.
#include <algorithm>

#include "replica/cluster.hpp"
#include "replica/membership.hpp"
#include "replica/offline_host.hpp"
#include "replica/replica.hpp"
#include "tools/sim/conditions.hpp"
#include "tools/sim/steps.hpp"

namespace tally::sim {
namespace {

/// Asks what a machine would know if it started now. That can be more than it ever told anyone.
bool disk_shows(World& world, Machine& machine, FunctionRef<bool(Replica&)> holds) {
  const Volume volume = machine.volume.copy();
  volume.disk->make_room();
  OfflineHost host(World::epoch);
  Node node(world.config_for(machine.name()), *volume.disk, host);
  return holds(node.replica());
}

/// The member is stopped and the forgetting node holds its writes. The two know each other and that node knows all, so
/// whoever comes back must ask it.
bool may_forget(World& world, Machine& forgetter, Machine& member) {
  const auto& known = forgetter.node().cluster().membership().entries();
  if (member.is_up() || known.size() < world.machines.size()) return false;
  return disk_shows(world, member, [&](Replica& replica) {
    const auto is_forgetter = [&](const tally::Member& other) { return other.name == forgetter.name() && !other.gone; };
    return forgetter.volume.promised.covers(replica.vector()) &&
           std::ranges::any_of(replica.stored_members(), is_forgetter);
  });
}

/// Every other member holds the disk's writes, and the empty node is told to join one of them.
bool may_wipe(World& world, Machine& machine) {
  if (world.membership_changed || &machine == &world.machines.front()) return false;
  if (machine.is_up() && !machine.node().replica().keyspace().batch().empty()) return false;
  return disk_shows(world, machine, [&](Replica& replica) {
    return std::ranges::all_of(world.machines,
                               [&](Machine& other) { return other.volume.promised.covers(replica.vector()); });
  });
}

}  // namespace

void Conditions::foresee(World& world, const Words& step) {
  const std::string& verb = step[0];
  if (is_void_) return;
  if (verb == "corrupt" || (verb == "restore" && world.saved_volumes.contains(step.back()))) {
    is_void_ = true;
  } else if (verb == "wipe") {
    is_void_ = !may_wipe(world, world.machine(step[1]));
  } else if (verb == "join" || verb == "clone") {
    if (world.find(step.back()) == nullptr) newcomers_.insert(step.back());
  } else if (verb == "leave") {
    outsiders_.insert(world.running(step[1]).name());
  } else if (verb == "forget" && world.running(step[1]).node().cluster().membership().is_other_member(step[2])) {
    is_void_ = outsiders_.contains(step[1]) || !may_forget(world, world.running(step[1]), world.machine(step[2]));
    outsiders_.insert(step[2]);
  } else if (verb == "skew" && std::abs(parse_millis(step[2], true)) > parse_millis("6h")) {
    receipts_may_expire_ = true;
    is_void_ = in_flight_ != 0;
  }
}

}  // namespace tally::sim
