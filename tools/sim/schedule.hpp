#pragma once

#include "tools/sim/script.hpp"

namespace tally::sim {

/// A random run. Each seed favours its own mix of types and faults, since an even mix seldom goes deep in any.
/// With `nodes` 0 the seed also chooses the cluster's size.
Script random_script(std::uint64_t seed, std::uint64_t nodes = 0);

/// A written scenario with random steps between its own. Its expectations go, and the judge alone decides.
Script spliced(const Script& scenario, std::uint64_t seed);

}  // namespace tally::sim
