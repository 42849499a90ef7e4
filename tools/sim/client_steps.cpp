// Steps that write, wait and expect.
#include <fmt/core.h>

#include <algorithm>

#include "replica/replica.hpp"
#include "tools/sim/command_model.hpp"
#include "tools/sim/conditions.hpp"
#include "tools/sim/steps.hpp"
#include "tools/sim/world.hpp"

namespace tally::sim {
namespace {

constexpr Millis reply_limit = 30'000;
constexpr Millis settling_limit = 120'000;
/// For nodes that may have good reason never to agree.
constexpr Millis brief_limit = 3000;

void end_turn_if_up(Machine& machine) {
  if (machine.is_up()) machine.end_turn();
}

void click(World& world, const Words& step) {
  Words command = words_from(step, 1);
  command[0] = step[0];
  ask(world, step[1], command);
}

void transact(World& world, const Words& step) {
  Machine& machine = world.running(step[1]);
  std::vector<Words> commands(1);
  for (const std::string& word : words_from(step, 2)) {
    word == ";" ? static_cast<void>(commands.emplace_back()) : commands.back().push_back(word);
  }
  if (!std::ranges::all_of(commands, find_model)) throw ScriptError("'multi' takes only commands that the judge knows");
  machine.attempt([&] { world.judge.run(machine, commands); });
  end_turn_if_up(machine);
}

void send_command(World& world, const Words& step) {
  Machine& machine = world.running(step[1]);
  const Words command = words_from(step, 2);
  if (find_model(command) != nullptr) {
    machine.attempt([&] { world.judge.run(machine, {&command, 1}); });
  } else {
    world.judge.exempt(command);
    machine.send(fmt::format("step {}", world.figures.steps), command, [](const auto& /*reply*/) {});
  }
}

void take_turn(World& world, const Words& step) {
  world.workload<Conditions>().send(world, world.running(step[1]), step[2], step.size() > 3 ? step[3] : "x");
}

void pass_time(World& world, const Words& step) { world.run_for(parse_millis(step[1])); }

void settle(World& world, const Words& /*step*/) {
  const bool must = !world.membership_changed && std::ranges::none_of(world.machines, [](Machine& machine) {
    return machine.disk().is_limited() || machine.volume.corrupted;
  });
  if (!world.run_until([&] { return world.has_settled(); }, must ? settling_limit : brief_limit) && must) {
    throw Violation("nodes that can reach each other did not converge");
  }
}

void await_catch_up(World& world, const Words& step) {
  Machine& machine = world.running(step[1]);
  const auto is_over = [&] { return !machine.is_up() || machine.node().replica().is_catching_up(); };
  world.run_until([&] { return is_over() || world.has_settled(); }, brief_limit);
}

std::int64_t status_figure(const Status& status, const std::string& name) {
  const auto farthest = std::ranges::max(status.members, {}, [](const auto& m) { return std::abs(m.clock_skew_ms); });
  const std::pair<std::string_view, std::int64_t> figures[] = {
      {"tombstones", status.tombstones},
      {"tombstones_held", status.tombstones_held},
      {"type_clashes", status.type_clashes},
      {"scans_installed", status.scans_installed},
      {"catching_up", status.catching_up},
      {"disk_full", status.disk_full},
      {"damage", status.damage},
      {"members", status.members.size()},
      {"reachable", std::ranges::count(status.members, true, &MemberStatus::reachable)},
      {"clock_skew_ms", farthest.clock_skew_ms},
  };
  for (const auto& [label, figure] : figures) {
    if (label == name) return figure;
  }
  throw ScriptError(fmt::format("a script cannot ask the status for '{}'", name));
}

bool is_relation(const std::string& word) { return word == "=" || word == "<" || word == ">"; }

bool relates(const Words& answer, const std::string& relation, const Words& wanted) {
  if (relation == "=") return answer == wanted;
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  if (wanted.size() != 1) throw ScriptError(fmt::format("'{}' takes one number", relation));
  const std::int64_t bound = parse_number(wanted[0], -most, most);
  const auto number = Amount::parse(to_text(answer)).value_or(Amount(bound)).to_integer().value_or(bound);
  return relation == "<" ? number < bound : number > bound;
}

void expect(World& world, const Words& step) {
  const auto relation = std::find_if(step.begin() + 3, step.end(), is_relation);
  if (relation == step.end()) throw ScriptError("'expect' needs =, < or > after the command");
  const Words question(step.begin() + 2, relation);
  Words names = step[1] == "all" ? Words() : split(step[1], ',');
  for (const Machine& machine : world.machines) {
    if (step[1] == "all" && machine.is_running()) names.push_back(machine.name());
  }
  if (names.empty()) throw Inapplicable("no node is running");
  for (const std::string& name : names) {
    const Words answer = question.size() == 2 && question[0] == "status"
                             ? Words{std::to_string(status_figure(world.running(name).node().status(), question[1]))}
                             : ask(world, name, question);
    ++world.figures.expectations;
    if (!relates(answer, *relation, {relation + 1, step.end()})) {
      throw Violation(fmt::format("{} answers {} with [{}]", name, to_text(question), to_text(answer)));
    }
  }
}

void tune(World& world, const Words& step) {
  Tuning& tuning = world.config.tuning;
  const std::pair<std::string_view, std::size_t*> sizes[] = {
      {"cache_bytes", &world.config.cache_bytes}, {"journal_kept_bytes", &tuning.journal_kept_bytes},
      {"transfer_bytes", &tuning.transfer_bytes}, {"link_backlog_bytes", &tuning.link_backlog_bytes},
      {"slice_cells", &tuning.slice_cells},       {"max_tombstones", &tuning.max_tombstones},
  };
  for (const auto& [name, size] : sizes) {
    if (name != step[1]) continue;
    *size = static_cast<std::size_t>(parse_number(step[2], name == "slice_cells" ? 1 : 0, 1 << 30));
    for (Machine& machine : world.machines) {
      if (!machine.is_running()) continue;
      machine.stop();
      machine.start();
    }
    return world.run_for(1000);
  }
  throw ScriptError(fmt::format("there is no setting '{}'", step[1]));
}

/// Writes and checkpoints until the node's journal has dropped all that it held.
void age_journal(World& world, const Words& step) {
  Machine& machine = world.running(step[1]);
  const Tuning& tuning = world.config.tuning;
  const std::size_t piece = std::max(tuning.journal_segment_bytes, tuning.checkpoint_journal_bytes);
  for (std::size_t round = 0; round < 4 + tuning.journal_kept_bytes / piece && machine.is_running(); ++round) {
    std::string noise;
    while (noise.size() < piece) noise += fmt::format("{:x}", world.random.next());
    ask(world, step[1], {"SET", "filler", noise});
    if (machine.is_up()) machine.finish_checkpoints();
  }
  if (machine.is_running()) ask(world, step[1], {"DEL", "filler"});
}

}  // namespace

Words ask(World& world, const std::string& node, const Words& command) {
  Machine& machine = world.running(node);
  const auto answer = std::make_shared<std::optional<Words>>();
  if (find_model(command) != nullptr) {
    machine.attempt([&] { *answer = world.judge.run(machine, {&command, 1}); });
    end_turn_if_up(machine);
    if (!machine.is_up()) answer->reset();
  } else {
    world.judge.exempt(command);
    machine.send("script", command, [answer, command](const std::optional<RespValue>& reply) {
      if (reply) *answer = reply_words(command, *reply);
    });
    machine.end_turn();
    world.run_until([&] { return answer->has_value() || !machine.is_up(); }, reply_limit);
  }
  Words words = answer->value_or(Words{"unanswered"});
  if (world.trace) world.note(fmt::format("  {} answers [{}]", node, to_text(words)));
  return words;
}

std::span<const Verb> client_verbs() {
  static constexpr Verb verbs[] = {
      {"like NODE POST USER...", click},
      {"unlike NODE POST USER...", click},
      {"multi NODE COMMAND... [; COMMAND...]", transact},
      {"send NODE COMMAND...", send_command},
      {"turn NODE KIND [KEY]", take_turn},
      {"wait TIME", pass_time},
      {"settle", settle},
      {"await-catch-up NODE", await_catch_up},
      {"expect NODES COMMAND... = [REPLY...]", expect},
      {"tune SETTING NUMBER", tune},
      {"age-journal NODE", age_journal},
  };
  return verbs;
}

}  // namespace tally::sim
