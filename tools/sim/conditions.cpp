#include "tools/sim/conditions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "replica/cluster.hpp"
#include "tools/sim/command_model.hpp"

namespace tally::sim {

struct Conditions::Kind {
  /// How the reply reads. A guarded command fails with nil or 0; the others return the old values of their keys.
  enum Reading : std::uint8_t { IfAbsent, IfOld, OldValues, Watched, Bump, Count };
  enum Effect : std::uint8_t { Reads, Sets, Deletes };

  std::string_view name;
  std::string_view commands;
  Reading reading;
  Effect effect;
};

namespace {

constexpr Millis patience = 60'000;
constexpr std::string_view count_suffix = ":count";
/// How many nodes race for each key when the run ends.
constexpr std::size_t last_turns = 4;

bool says_nothing_changed(std::string_view code) {
  return code == "UNREACHABLE" || code == "DISKFULL" || code == "READONLY" || code == "EXECABORT";
}

}  // namespace

const Conditions::Kind& Conditions::kind_named(std::string_view name) {
  using enum Kind::Reading;
  using enum Kind::Effect;
  static constexpr Kind kinds[] = {
      {"create", "SET $key $value NX", IfAbsent, Sets},
      {"replace", "SET $key $value IFEQ $old", IfOld, Sets},
      {"release", "DELIFEQ $key $old", IfOld, Deletes},
      {"take", "GETDEL $key", OldValues, Deletes},
      {"swap", "STRICT GETSET $key $value", OldValues, Sets},
      {"read", "STRICT GET $key", OldValues, Reads},
      {"once", "ONCE $value GETSET $key $value", OldValues, Sets},
      {"both", "MULTI;GETSET $key $value;GETSET $other $value;STRICT EXEC", OldValues, Sets},
      {"watch", "WATCH $key;GET $key;MULTI;SET $key $value;EXEC", Watched, Sets},
      {"bump", "INCR $key", Bump, Sets},
      {"count", "STRICT GET $key", Count, Reads},
  };
  const auto* kind = std::ranges::find(kinds, name, &Kind::name);
  if (kind == std::end(kinds)) throw ScriptError(fmt::format("'{}' is no kind of turn", name));
  return *kind;
}

void Conditions::send(World& world, Machine& machine, const std::string& name, const std::string& key) {
  if (name == "hang-up") {
    machine.attempt([&] { machine.clients().disconnect(last_connection_); });
  } else if (name == "again") {
    const auto once = std::find_if(operations_.rbegin(), operations_.rend(),
                                   [](const Operation& operation) { return operation.kind->name == "once"; });
    if (once == operations_.rend() || receipts_may_expire_) throw Inapplicable("there is no ONCE to repeat");
    attempt(world, machine, *once);
  } else {
    const Kind& kind = kind_named(name);
    const bool counts = kind.reading == Kind::Bump || kind.reading == Kind::Count;
    Words keys{fmt::format("{}{}{}", Judge::foreign_prefix, key, counts ? count_suffix : "")};
    if (name == "both") keys.push_back(fmt::format("{}{}", Judge::foreign_prefix, key == "x" ? "y" : "x"));
    for (const std::string& each : keys) {
      if (uses_[each]++ >= max_observations - last_turns)
        throw Inapplicable(each + " has had all the turns it can take");
    }
    attempt(world, machine, begin(kind, keys));
  }
}

Conditions::Operation& Conditions::begin(const Kind& kind, const Words& keys) {
  const std::string old = kind.reading == Kind::IfOld ? last_seen_.try_emplace(keys[0], "v0").first->second : "";
  const std::uint64_t now = ++clock_;
  return operations_.emplace_back(Operation{&kind, keys, fmt::format("v{}", now), old, "", now});
}

void Conditions::attempt(World& world, Machine& machine, Operation& operation) {
  std::string text(operation.kind->commands);
  replace_all(text, "$key", operation.keys.front());
  replace_all(text, "$other", operation.keys.back());
  replace_all(text, "$value", operation.value);
  replace_all(text, "$old", operation.old);
  operation.text += fmt::format("{}{} {}", operation.text.empty() ? "" : ", and ", machine.name(), text);
  // Once the guarantee is void, nothing that is sent can explain a reply that came before.
  if (!is_void(world)) ++operation.attempts;
  ++in_flight_;
  operation.is_stray = outsiders_.contains(machine.name()) || newcomers_.contains(machine.name());

  const std::string connection = last_connection_ = fmt::format("turn {}", ++clock_);
  const auto watched = std::make_shared<Words>();
  Words lines = split(text, ';');
  const Words last = split(lines.back(), ' ');
  lines.pop_back();
  for (const std::string& line : lines) {
    machine.send(connection, split(line, ' '), [watched, line](const std::optional<RespValue>& reply) {
      if (reply && line.starts_with("GET ")) *watched = reply_words({"GET"}, *reply);
    });
  }
  machine.send(connection, last, [=, this, &world, &machine, &operation](const std::optional<RespValue>& reply) {
    --in_flight_;
    if (!reply) return;
    machine.clients().disconnect(connection);
    Words words = reply_words(last, *reply);
    if (world.trace) world.note(fmt::format("  {} answers {} with [{}]", machine.name(), text, to_text(words)));
    if (reply->is_error() && !says_nothing_changed(words[0])) throw Violation(text + " fails with " + reply->text);
    words.insert(words.end(), watched->begin(), watched->end());
    answered(world, operation, words);
  });
}

void Conditions::answered(World& world, Operation& operation, const Words& reply) {
  if (is_void(world)) return;
  const bool aborted = operation.kind->reading == Kind::Watched && reply[0] == "nil";
  if (says_nothing_changed(reply[0]) || aborted) {
    ++world.figures.reached[aborted ? "turns aborted by WATCH" : "turns refused: " + reply[0]];
    --operation.attempts;
  } else if (!operation.reply) {
    operation.reply = reply;
    operation.ended = ++clock_;
    const Observation seen = observe(operation, 0);
    const std::string value = seen.wrote.value_or(seen.found.value_or(""));
    if (!value.empty()) last_seen_[operation.keys[0]] = value;
  } else if (*operation.reply == reply) {
    ++world.figures.reached["turns repeated by ONCE"];
  } else {
    throw Violation(
        fmt::format("{} got [{}] and then [{}]", operation.text, to_text(*operation.reply), to_text(reply)));
  }
}

Observation Conditions::observe(const Operation& operation, std::size_t key) {
  const Kind& kind = *operation.kind;
  Observation seen{operation.began, operation.ended};
  seen.text = fmt::format("{} = [{}]", operation.text, operation.reply ? to_text(*operation.reply) : "unanswered");
  if (kind.effect != Kind::Reads) seen.wrote = kind.effect == Kind::Sets ? operation.value : "";
  if (kind.reading == Kind::IfAbsent || kind.reading == Kind::IfOld) {
    const bool failed = operation.reply == Words{"nil"} || operation.reply == Words{"0"};
    (failed ? seen.missed : seen.found) = operation.old;
    if (failed) seen.wrote.reset();
  } else if (operation.reply) {
    const std::string& found = operation.reply->at(kind.reading == Kind::Watched ? 1 : key);
    seen.found = found == "nil" ? "" : found;
  }
  return seen;
}

/// A strict read sees the plain increments that had been acknowledged by any member when it began.
void Conditions::check_count(const Operation& read) const {
  std::int64_t least = 0;
  std::int64_t most = 0;
  for (const Operation& bump : operations_) {
    if (bump.kind->reading != Kind::Bump || bump.keys != read.keys || bump.attempts == 0) continue;
    least += bump.ended < read.began && !bump.is_stray ? 1 : 0;
    most += bump.began < read.ended ? 1 : 0;
  }
  const std::int64_t count = read.reply->at(0) == "nil" ? 0 : std::stoll(read.reply->at(0));
  if (count >= least && count <= most) return;
  throw Violation(fmt::format("{} answers {}, after {} acknowledged increments of {}", read.text, count, least, most));
}

void Conditions::check(World& world) const {
  std::map<std::string, std::vector<Observation>> histories;
  for (const Operation& operation : operations_) {
    if (operation.attempts == 0 || operation.kind->reading == Kind::Bump) continue;
    ++world.figures.reached[operation.reply ? "turns judged" : "turns left in doubt"];
    if (operation.kind->reading == Kind::Count) {
      if (operation.reply) check_count(operation);
      continue;
    }
    for (std::size_t key = 0; key < operation.keys.size(); ++key) {
      histories[operation.keys[key]].push_back(observe(operation, key));
    }
  }
  for (const auto& [key, history] : histories) {
    if (is_linearizable(history)) continue;
    std::string text = fmt::format("the turns on {} are not linearizable:", key);
    for (const Observation& seen : history) {
      const std::string end = seen.ended == Observation::unanswered ? "" : std::to_string(seen.ended);
      text += fmt::format("\n  {}..{} {}", seen.began, end, seen.text);
    }
    throw Violation(text);
  }
}

void Conditions::await_replies(World& world) const {
  if (!world.run_until([&] { return in_flight_ == 0; }, patience)) throw Violation("a turn was never decided");
}

/// Every member takes a turn on every key at once. None may be refused for long, so no key is wedged, and each shows
/// what the history has come to.
void Conditions::race_at_rest(World& world) {
  const Millis end = world.now() + patience;
  for (const auto& [key, uses] : uses_) {
    const Kind& kind = kind_named(key.ends_with(count_suffix) ? "count" : "swap");
    for (bool refused = true; refused;) {
      if (world.now() > end) throw Violation(fmt::format("{} gets no turn, with every fault repaired", key));
      const std::size_t first = operations_.size();
      for (Machine& machine : world.machines) {
        if (!machine.is_up() || machine.node().cluster().is_leaving() || operations_.size() - first == last_turns)
          continue;
        attempt(world, machine, begin(kind, {key}));
      }
      await_replies(world);
      const auto last = operations_.begin() + static_cast<std::ptrdiff_t>(first);
      refused =
          last != operations_.end() && std::none_of(last, operations_.end(), [](const auto& op) { return op.reply; });
      if (refused) world.run_for(world.config.tuning.gossip_interval);
    }
  }
}

void Conditions::finish(World& world) {
  if (operations_.empty()) return;
  await_replies(world);
  if (is_void(world)) {
    ++world.figures.reached["turn histories cut short"];
    check(world);
    operations_.clear();
    uses_ = {{fmt::format("{}afresh:{}", Judge::foreign_prefix, clock_), 0}};
    is_void_ = false;
    flushes_ = world.judge.flushes();
  }
  race_at_rest(world);
  check(world);
}

}  // namespace tally::sim
