#pragma once

#include <functional>
#include <optional>

#include "tools/sim/figures.hpp"
#include "tools/sim/script.hpp"

namespace tally::sim {

class World;

using Trace = std::function<void(std::string_view line)>;

struct Outcome {
  /// What went wrong, if anything did.
  std::optional<std::string> failure;
  /// The steps that had an effect, up to the failure.
  Script taken;
  Figures figures;
};

/// Runs the steps, repairs every fault, and requires the nodes to converge. A random step that does not suit its
/// moment is skipped. Throws ScriptError if a written one does not.
Outcome simulate(const Script& script, const Trace& trace = {});

/// What ends every run: the repair, and the checks that follow. Throws Violation.
void finish(World& world);

/// Drops steps for as long as the run still fails.
Outcome shrink(Outcome failed);

}  // namespace tally::sim
