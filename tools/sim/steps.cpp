#include "tools/sim/steps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/sim/conditions.hpp"

namespace tally::sim {
namespace {

const Verb* find_verb(std::string_view name) {
  for (const auto verbs : {client_verbs(), fault_verbs()}) {
    for (const Verb& verb : verbs) {
      if (verb.usage.substr(0, verb.usage.find(' ')) == name) return &verb;
    }
  }
  return nullptr;
}

void check_usage(const Verb& verb, const Words& step) {
  const auto spaces = [](std::string_view text) { return static_cast<std::size_t>(std::ranges::count(text, ' ')); };
  const std::size_t least = spaces(verb.usage.substr(0, verb.usage.find(" ["))) + 1;
  const bool too_many = step.size() > spaces(verb.usage) + 1 && verb.usage.find("...") == std::string_view::npos;
  if (step.size() < least || too_many) throw ScriptError(fmt::format("this step is written '{}'", verb.usage));
}

}  // namespace

void run_step(World& world, const Words& step) {
  if (const Verb* verb = find_verb(step[0])) {
    check_usage(*verb, step);
    world.workload<Conditions>().foresee(world, step);
    verb->run(world, step);
    if (verb->is_fault) ++world.figures.faults[step[0]];
  } else if (world.find(step[0]) != nullptr && step.size() > 1) {
    ask(world, step[0], words_from(step, 1));
  } else {
    throw Inapplicable(fmt::format("'{}' is neither a step nor a node followed by a command", step[0]));
  }
  ++world.figures.steps;
}

std::int64_t parse_millis(std::string_view word, bool may_be_negative) {
  constexpr Millis day = 86'400'000;
  constexpr Millis limit = day * 365 * 50;
  constexpr std::pair<std::string_view, Millis> units[] = {{"ms", 1},        {"s", 1000}, {"m", 60'000},
                                                           {"h", 3'600'000}, {"d", day},  {"y", 365 * day}};
  for (const auto& [suffix, unit] : units) {
    if (!word.ends_with(suffix)) continue;
    word.remove_suffix(suffix.size());
    return unit * parse_number(word, may_be_negative ? -limit / unit : 0, limit / unit);
  }
  throw ScriptError(fmt::format("'{}' is not a time like 250ms or 2s", word));
}

}  // namespace tally::sim
