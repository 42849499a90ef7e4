// The judge's checks at the start and the end of a turn.
#include <fmt/core.h>

#include "replica/keyspace.hpp"
#include "replica/replica.hpp"
#include "replica/scan_merge.hpp"
#include "tools/sim/judge.hpp"
#include "tools/sim/sight.hpp"
#include "tools/sim/world.hpp"

namespace tally::sim {
namespace {

constexpr std::size_t keys_per_audit = 3;
/// Questions about all keys at once are asked during a run only while there are few.
constexpr std::size_t few_keys = 50;

}  // namespace

void Judge::started(Machine& machine) {
  Replica& replica = machine.node().replica();
  if (!ledger_.add_writer(replica.writer())) {
    throw Violation(fmt::format("{} started with a writer id that was used before", machine.name()));
  }
  Record& record = records_[&machine];
  record.executing = false;
  record.audited = {};
  replica.keyspace().observe_events([this, &machine, &record, &replica](std::string_view key, Event event) {
    const bool is_own = !replica.keyspace().batch().empty();
    if (event == Event::Expired && is_own && !record.executing) reaped(machine, std::string(key));
  });
  if (machine.volume.corrupted) machine.volume.promised = {};
  check_claim(machine);
}

void Judge::turn_ending(Machine& machine) {
  const Replica& replica = machine.node().replica();
  Record& record = records_[&machine];
  if (!std::exchange(record.catching_up, replica.is_catching_up()) && record.catching_up) {
    ++world_.figures.reached[replica.merge().progress().header.full ? "scans of everything" : "scans of what changed"];
  }
  if (record.audited == replica.vector() && !replica.is_catching_up()) return;
  record.audited = replica.vector();
  // Reading warms the cache, so some turns go unread.
  if (world_.random.chance(world_.audit_percent)) audit(machine, keys_per_audit);
}

void Judge::turn_ended(Machine& machine) {
  Record& record = records_[&machine];
  record.latest_clock = std::max(record.latest_clock, machine.wall_time());
  const VersionVector& vector = machine.node().replica().vector();
  record.ever_held.join(vector);
  if (vector == machine.volume.promised) return;
  check_claim(machine);
  check_digests(machine);
  machine.volume.promised = vector;
}

void Judge::left(Machine& machine) {
  const Stamp last = last_stamp(machine.node().replica());
  const auto has_taken_over = [&](const Machine& other) {
    return &other != &machine && records_[&other].ever_held.covers(last);
  };
  if (std::ranges::none_of(world_.machines, has_taken_over)) {
    throw Violation(fmt::format("{} left with writes that nobody else holds", machine.name()));
  }
}

void Judge::audit(Machine& machine, std::size_t keys) {
  if (keys >= history_.size()) {
    for (const auto& [key, effects] : history_) audit_key(machine, key);
  } else {
    for (std::size_t count = 0; count < keys; ++count) audit_key(machine, world_.random.pick(history_).first);
  }
  if (keys != every_key && (history_.size() > few_keys || !world_.random.chance(25))) return;
  ask(machine, {"KEYS", "*"});
  ask(machine, {"DBSIZE"});
  ask(machine, {"LIKES.TOP", world_.random.one_of({"1", "2", whole_page})});
  audit_totals(machine);
}

void Judge::audit_totals(Machine& machine) {
  if (!exempt_keys_.empty()) return;
  Replica& replica = machine.node().replica();
  std::uint64_t clashes = 0;
  std::uint64_t expiring = 0;
  for (const auto& [key, effects] : history_) {
    const KeyModel model = model_of(machine, key);
    clashes += model.has_clash() ? 1 : 0;
    expiring += model.stored_type() != Type::None && model.deadline() != no_deadline ? 1 : 0;
  }
  const Totals& totals = replica.keyspace().totals();
  if (totals.type_clashes == clashes && totals.expiring == expiring) return;
  throw Violation(fmt::format("{} counts {} type clashes and {} keys with deadlines, but its writes make {} and {}",
                              machine.name(), totals.type_clashes, totals.expiring, clashes, expiring));
}

std::optional<std::string> Judge::overdue_key(Machine& machine, Millis passed) {
  for (const auto& [key, effects] : history_) {
    if (!exempt_keys_.contains(key) && model_of(machine, key).deadline() < passed) return key;
  }
  return std::nullopt;
}

KeyModel Judge::model_of(Machine& machine, const std::string& key) {
  Replica& replica = machine.node().replica();
  const Sight sight(replica);
  const auto seen = [&](const Member& member) -> auto& { return sight.at(key, member); };
  return {history_[key], seen, replica.now(), last_stamp(replica)};
}

Words Judge::ask(Machine& machine, const Words& command) { return run(machine, {&command, 1}); }

void Judge::audit_key(Machine& machine, const std::string& key) {
  const std::string type = ask(machine, {"TYPE", key}).at(0);
  const Effects& effects = history_[key];
  const std::string member = effects.empty() ? "" : world_.random.pick(effects).member.value_or("");
  if (type == "string") {
    ask(machine, {"VERSIONS", key});
    ask(machine, {"GET", key});
  } else if (type != "none") {
    ask(machine, {type == "set" ? "SISMEMBER" : "HGET", key, member});
    ask(machine, {type == "set" ? "SMEMBERS" : "HGETALL", key});
    ask(machine, {type == "set" ? "SCARD" : "HLEN", key});
  }
  if (type != "none") ask(machine, {"PEXPIRETIME", key});
  if (std::ranges::count(effects, Effect::Kind::Like, &Effect::kind) == 0) return;
  ask(machine, {"LIKES", key, "COUNT", whole_page});
  if (history_.size() <= few_keys) ask(machine, {"LIKED", member, "COUNT", whole_page});
}

void Judge::check_claim(Machine& machine) {
  const Replica& replica = machine.node().replica();
  if (!replica.vector().covers(machine.volume.promised)) {
    const auto* lost = ledger_.first_missing(replica.vector(), machine.volume.promised, World::never);
    throw Violation(fmt::format("{} has lost [{}], which was on its disk when a turn ended", machine.name(),
                                lost != nullptr ? lost->text : "a write"));
  }
  const auto flaw = replica.is_catching_up() ? std::nullopt : ledger_.flaw_in(replica.vector());
  if (flaw) throw Violation(fmt::format("{} holds {}", machine.name(), *flaw));
}

void Judge::check_digests(Machine& machine) {
  Replica& mine = machine.node().replica();
  for (Machine& other : world_.machines) {
    if (&other == &machine || !other.is_up()) continue;
    Replica& theirs = other.node().replica();
    if (mine.keyspace().totals().digest == theirs.keyspace().totals().digest || mine.is_catching_up() ||
        theirs.is_catching_up() || !theirs.keyspace().batch().empty() || mine.vector() != theirs.vector()) {
      continue;
    }
    throw Violation(fmt::format("{} and {} hold the same writes and differ in digest", machine.name(), other.name()));
  }
}

}  // namespace tally::sim
