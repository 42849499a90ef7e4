// The judge's part in commands. Its checks at the start and the end of a turn are in audit.cpp.
#include "tools/sim/judge.hpp"

#include <fmt/core.h>

#include "replica/cluster.hpp"
#include "replica/commands/table.hpp"
#include "replica/keyspace.hpp"
#include "replica/replica.hpp"
#include "tools/sim/command_rules.hpp"
#include "tools/sim/sight.hpp"
#include "tools/sim/world.hpp"

namespace tally::sim {
namespace {

std::string describe(std::span<const Words> commands) {
  constexpr std::size_t longest = 120;
  std::string text;
  for (const Words& command : commands) text += (text.empty() ? "" : " ; ") + to_text(command).substr(0, longest);
  return text;
}

/// A refusal that the node's state justifies.
bool is_excuse(Machine& machine, const Words& command, const Words& reply) {
  if (reply.size() != 1) return false;
  const bool is_full = machine.disk().is_limited() || machine.node().replica().is_disk_full();
  const bool is_leaving = machine.node().cluster().is_leaving();
  if (reply[0] == "DISKFULL") return is_full;
  if (reply[0] == "READONLY") return is_leaving;
  if (reply[0] == "EXECABORT") return is_full || is_leaving;
  return reply[0] == "TRYAGAIN" && find_model(command)->keys_of(command).empty() &&
         machine.node().replica().is_catching_up();
}

/// A reply about all keys, as it would be without those of a workload.
Words without_foreign_keys(Machine& machine, const Words& command, Words reply) {
  if (same_word(command[0], "KEYS")) {
    std::erase_if(reply, [](const std::string& key) { return key.starts_with(Judge::foreign_prefix); });
  } else if (same_word(command[0], "DBSIZE")) {
    const RespValue foreign = machine.clients().call(Words{"KEYS", fmt::format("{}*", Judge::foreign_prefix)});
    reply[0] = std::to_string(std::stoll(reply[0]) - std::ssize(foreign.items));
  }
  return reply;
}

}  // namespace

Words Judge::run(Machine& machine, std::span<const Words> commands) {
  Replica& replica = machine.node().replica();
  const Time after = last_stamp(replica).time;
  const std::vector<Words> replies = execute(machine, commands);
  const Stamp operation = last_stamp(replica);
  if (operation.time != after) record(machine, after, describe(commands));

  const Sight sight(replica);
  const auto seen = [&](const std::string& key, const Member& member) -> auto& { return sight.at(key, member); };
  const Viewpoint at{history_, seen, replica.now(), operation};
  Words answer;
  for (std::size_t index = 0; index < commands.size(); ++index) {
    const Words& reply = replies[index];
    if (is_excuse(machine, commands[index], reply)) {
      ++world_.figures.reached["refusals: " + reply[0]];
    } else {
      compare(machine, at, commands[index], without_foreign_keys(machine, commands[index], reply));
    }
    answer.insert(answer.end(), reply.begin(), reply.end());
  }
  if (operation.time == after) return answer;
  for (const Words& command : commands) {
    for (const std::string& key : find_model(command)->keys_of(command)) learn_stamps(machine, key, after);
  }
  return answer;
}

void Judge::exempt(const Words& command) {
  const std::vector<std::string_view> words(command.begin(), command.end());
  const Command* known = find_command(words);
  if (known == nullptr || known->has(flag::reads) || same_word(command[0], "TALLY")) return;
  const auto exempt_word = [&](std::size_t index) { exempt_keys_.insert(command[index]); };
  if (known->keys.first != 0) return known->keys.each(command.size(), exempt_word);
  for (std::size_t index = 1; index < command.size(); ++index) exempt_word(index);
}

std::vector<Words> Judge::execute(Machine& machine, std::span<const Words> commands) {
  Clients& clients = machine.clients();
  const auto call = [&](const Words& command) {
    records_[&machine].executing = true;
    RespValue reply = clients.call(command);
    records_[&machine].executing = false;
    return reply;
  };
  // Outside a transaction LIKES.TOP may take several turns.
  if (commands.size() == 1 && !same_word(commands[0][0], "LIKES.TOP"))
    return {reply_words(commands[0], call(commands[0]))};
  if (commands.size() > 1) ++world_.figures.reached["transactions"];
  call({"MULTI"});
  for (const Words& command : commands) call(command);
  const RespValue all = call({"EXEC"});
  std::vector<Words> replies;
  for (const Words& command : commands) {
    replies.push_back(reply_words(command, all.is_error() ? all : all.items.at(replies.size())));
  }
  return replies;
}

void Judge::compare(Machine& machine, const Viewpoint& at, const Words& command, const Words& reply) {
  const CommandModel& model = *find_model(command);
  const Words keys = model.keys_of(command);
  if (std::ranges::any_of(keys, [&](const std::string& key) { return exempt_keys_.contains(key); })) {
    return exempt_keys_.insert(keys.begin(), keys.end());
  }
  flushes_ += same_word(command[0], "FLUSHALL") ? 1 : 0;
  const Words expected = model.predict(at, command);
  if (keys.empty() && !exempt_keys_.empty()) return;
  ++world_.figures.checks;
  if (reply == expected) return;
  throw Violation(fmt::format("{} answers {} with [{}], but the writes that it has make it [{}]", machine.name(),
                              describe({&command, 1}), describe({&reply, 1}), describe({&expected, 1})));
}

void Judge::record(Machine& machine, Time after, std::string text) {
  Replica& replica = machine.node().replica();
  const auto [last, writer] = last_stamp(replica);
  Millis& clock = records_[&machine].latest_clock;
  clock = std::max(clock, machine.wall_time());
  VersionVector past = Sight(replica).utmost();
  if (std::ranges::any_of(past, [time = last](Stamp seen) { return seen.time > time; })) {
    throw Violation(fmt::format("{} stamped [{}] earlier than a write that it had seen", machine.name(), text));
  }
  ledger_.add(writer, {after, last, std::move(past), clock, fmt::format("{} {}", machine.name(), text)});
  ++world_.figures.writes;
  if (replica.is_catching_up()) ++world_.figures.reached["writes during a catch-up"];
}

/// An operation takes several stamps, and only the node knows which one went to which of its effects.
void Judge::learn_stamps(Machine& machine, const std::string& key, Time after) {
  if (exempt_keys_.contains(key)) return;
  Replica& replica = machine.node().replica();
  Effects& effects = history_[key];
  using enum Effect::Kind;
  for (auto effect = effects.rbegin(); effect != effects.rend() && effect->operation == last_stamp(replica); ++effect) {
    if (!effect->replaced_by.empty() || (effect->kind != Text && effect->kind != Like && effect->kind != Unlike))
      continue;
    effect->order = stamp_of(replica, key, *effect).value_or(Stamp());
    if (effect->order.time <= after) throw Violation(fmt::format("{} lost its own write to {}", machine.name(), key));
  }
}

/// The node has begun to delete an expired key, which no client asked for.
void Judge::reaped(Machine& machine, const std::string& key) {
  Replica& replica = machine.node().replica();
  if (!history_.contains(key) || exempt_keys_.contains(key)) return;
  const Sight sight(replica);
  KeyModel model = model_of(machine, key);
  if (!model.has_expired()) throw Violation(fmt::format("{} deleted {} before its deadline", machine.name(), key));
  for (const Machine& other : world_.machines) {
    const auto* missed = ledger_.first_missing(sight.utmost(), other.volume.promised, model.deadline());
    if (missed == nullptr || world_.membership_changed) continue;
    throw Violation(
        fmt::format("{} deleted {} without [{}], which came before the deadline", machine.name(), key, missed->text));
  }
  model.erase();
  ++world_.figures.reached["expired keys deleted"];
  record(machine, last_stamp(replica).time - 1, "expiry of " + key);
}

}  // namespace tally::sim
