#pragma once

#include <span>

#include "tools/sim/script.hpp"

namespace tally::sim {

class World;

/// One kind of step in a script.
struct Verb {
  /// The verb and its arguments. Those in brackets may be left out, and "..." allows more.
  std::string_view usage;
  /// Gets the whole step. Throws Inapplicable before it changes anything, or ScriptError, or Violation.
  void (*run)(World&, const Words& step);
  /// The summary counts it.
  bool is_fault = false;
};

std::span<const Verb> client_verbs();
std::span<const Verb> fault_verbs();

void run_step(World& world, const Words& step);

/// Runs a command and ends the turn, or waits for the reply if the command needs other nodes.
Words ask(World& world, const std::string& node, const Words& command);

inline Words words_from(const Words& step, std::size_t first) {
  return {step.begin() + static_cast<std::ptrdiff_t>(first), step.end()};
}
/// Reads a time like 250ms, 2s, 5m, 1h, 3d or -10y. Throws ScriptError.
std::int64_t parse_millis(std::string_view word, bool may_be_negative = false);

}  // namespace tally::sim
