// Steps that harm the network, the machines and their disks, and those that undo the harm.
#include <fmt/core.h>

#include "replica/backup.hpp"
#include "replica/cluster.hpp"
#include "tools/sim/steps.hpp"
#include "tools/sim/world.hpp"

namespace tally::sim {
namespace {

std::vector<Machine*> machines_in(World& world, const std::string& names) {
  std::vector<Machine*> group;
  for (const std::string& name : split(names, ',')) group.push_back(&world.machine(name));
  return group;
}

void cut_between(World& world, const std::vector<Machine*>& senders, const std::vector<Machine*>& receivers) {
  for (const Machine* sender : senders) {
    for (const Machine* receiver : receivers) {
      if (sender != receiver) world.network.cut(*sender, *receiver);
    }
  }
}

void partition(World& world, const Words& step) {
  std::vector<std::vector<Machine*>> groups;
  for (const std::string& names : words_from(step, 1)) groups.push_back(machines_in(world, names));
  for (const auto& senders : groups) {
    for (const auto& receivers : groups) {
      if (&senders != &receivers) cut_between(world, senders, receivers);
    }
  }
}

void isolate(World& world, const Words& step) {
  Machine& alone = world.machine(step[1]);
  for (Machine& other : world.machines) {
    cut_between(world, {&alone}, {&other});
    cut_between(world, {&other}, {&alone});
  }
}

void cut_one_way(World& world, const Words& step) {
  cut_between(world, machines_in(world, step[1]), machines_in(world, step[2]));
}

template <std::int64_t Network::Conditions::*share>
void set_share(World& world, const Words& step) {
  const std::string_view word = step[1];
  world.network.conditions.*share = parse_number(word.substr(0, word.size() - (word.ends_with('%') ? 1 : 0)), 0, 100);
}

void set_delay(World& world, const Words& step) {
  const Millis first = parse_millis(step[1]);
  const Millis last = parse_millis(step.back());
  world.network.conditions.least_delay = std::max<Millis>(std::min(first, last), 1);
  world.network.conditions.most_delay = std::max<Millis>({first, last, 1});
}

template <Machine::Ending ending>
void end_machine(World& world, const Words& step) {
  Machine& machine = world.machine(step[1]);
  if (step.size() == 2) return machine.end(ending);
  if (step.size() != 4 || step[2] != "after") throw ScriptError("write 'after' and a number of disk operations");
  machine.end_after(static_cast<std::uint64_t>(parse_number(step[3], 0, 1'000'000)), ending);
}

void start_machine(World& world, const Words& step) {
  Machine& machine = world.machine(step[1]);
  if (machine.is_up()) throw Inapplicable(fmt::format("{} is up already", step[1]));
  machine.start();
}

void restart_machine(World& world, const Words& step) {
  Machine& machine = world.running(step[1]);
  machine.stop();
  machine.start();
}

const std::string& label_in(const Words& step) { return step.back(); }

void copy_disk(World& world, const Words& step) {
  world.saved_volumes.insert_or_assign(label_in(step), world.machine(step[1]).volume.copy());
}

void back_up(World& world, const Words& step) {
  Machine& machine = world.running(step[1]);
  Volume saved;
  saved.promised = machine.volume.promised;
  BackupWriter writer(*saved.disk);
  std::uint64_t id = 0;
  machine.attempt([&] { id = machine.node().cluster().begin_backup(); });
  bool whole = false;
  // No time passes here, so a backup whose checkpoint finds no room would never time out.
  const std::uint64_t most_chunks = machine.disk().is_limited() ? 200 : 1'000'000;
  for (std::uint64_t index = 0; id != 0 && !whole && machine.is_up() && index < most_chunks; ++index) {
    std::string chunk;
    const bool read = machine.attempt([&] {
      if (!machine.node().cluster().backup_chunk(id, index, chunk)) throw Violation("a backup broke off");
    });
    if (!read) return;
    machine.end_turn();
    whole = writer.add(chunk);
  }
  if (whole) world.saved_volumes.insert_or_assign(label_in(step), saved.copy());
}

void replace_disk(World& world, Machine& machine, Volume volume) {
  machine.end(Machine::Ending::Crash);
  machine.volume = std::move(volume);
  world.membership_changed = true;
  machine.start();
}

void restore(World& world, const Words& step) {
  const auto saved = world.saved_volumes.find(label_in(step));
  if (saved == world.saved_volumes.end()) throw Inapplicable(fmt::format("there is no copy '{}'", label_in(step)));
  replace_disk(world, world.machine(step[1]), saved->second.copy());
}

void wipe(World& world, const Words& step) { replace_disk(world, world.machine(step[1]), {}); }

void clone_machine(World& world, const Words& step) {
  Volume copy = world.machine(step[1]).volume.copy();
  replace_disk(world, world.add_machine(step[2]), std::move(copy));
}

void join_machine(World& world, const Words& step) { replace_disk(world, world.add_machine(step[1]), {}); }

void leave(World& world, const Words& step) {
  ask(world, step[1], {"TALLY", "LEAVE"});
  world.membership_changed = true;
}

void forget(World& world, const Words& step) {
  ask(world, step[1], {"TALLY", "FORGET", step[2]});
  world.membership_changed = true;
}

void fill_disk(World& world, const Words& step) {
  const std::int64_t room = step.size() > 2 ? parse_number(step[2], 0, 1 << 30) : 0;
  world.machine(step[1]).disk().fill(static_cast<std::uint64_t>(room));
}

void corrupt(World& world, const Words& step) {
  Machine& machine = world.machine(step[1]);
  MemoryDisk& disk = machine.disk();
  Words files = disk.list();
  // As likely as all the other files together.
  files.insert(files.end(), files.size(), std::string(MemoryDisk::table_name));
  std::erase_if(files, [&](const std::string& file) { return disk.size_of(file) == 0; });
  if (files.empty()) throw Inapplicable(fmt::format("the disk of {} is empty", step[1]));
  const std::string& file = world.random.pick(files);
  disk.flip_byte(file, world.random.below(disk.size_of(file)));
  machine.volume.corrupted = world.membership_changed = true;
}

}  // namespace

std::span<const Verb> fault_verbs() {
  using Conditions = Network::Conditions;
  using Step = const Words&;
  static constexpr Verb verbs[] = {
      {"partition NODES NODES...", partition, true},
      {"isolate NODE", isolate, true},
      {"one-way NODES NODES", cut_one_way, true},
      {"heal", [](World& world, Step) { world.network.heal(); }},
      {"loss PERCENT", set_share<&Conditions::loss_percent>, true},
      {"duplicate PERCENT", set_share<&Conditions::duplicate_percent>, true},
      {"reorder PERCENT", set_share<&Conditions::reorder_percent>, true},
      {"delay TIME [TIME]", set_delay, true},
      {"reset-links NODE", [](World& world, Step step) { world.network.reset(world.machine(step[1])); }, true},
      {"crash NODE [after OPERATIONS]", end_machine<Machine::Ending::Crash>, true},
      {"power-loss NODE [after OPERATIONS]", end_machine<Machine::Ending::PowerLoss>, true},
      {"stop NODE", [](World& world, Step step) { world.running(step[1]).stop(); }, true},
      {"start NODE", start_machine},
      {"restart NODE", restart_machine, true},
      {"pause NODE", [](World& world, Step step) { world.running(step[1]).pause(); }, true},
      {"resume NODE", [](World& world, Step step) { world.machine(step[1]).resume(); }},
      {"slow NODE TIME", [](World& world, Step step) { world.machine(step[1]).slowness = parse_millis(step[2]); },
       true},
      {"skew NODE TIME", [](World& world, Step step) { world.machine(step[1]).skew = parse_millis(step[2], true); },
       true},
      {"copy NODE [LABEL]", copy_disk},
      {"backup NODE [LABEL]", back_up},
      {"restore NODE [LABEL]", restore, true},
      {"wipe NODE", wipe, true},
      {"clone NODE NEW", clone_machine, true},
      {"join NEW", join_machine, true},
      {"leave NODE", leave, true},
      {"forget NODE MEMBER", forget, true},
      {"fail-sync NODE", [](World& world, Step step) { world.machine(step[1]).fail_next_sync(); }, true},
      {"fill-disk NODE [BYTES]", fill_disk, true},
      {"free-disk NODE", [](World& world, Step step) { world.machine(step[1]).disk().make_room(); }},
      {"corrupt NODE", corrupt, true},
      {"repair", [](World& world, Step) { world.repair(); }},
  };
  return verbs;
}

}  // namespace tally::sim
