#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

namespace tally {

struct DurationHistogram {
  /// In seconds. A bucket holds what is at most its bound, and one more holds the rest.
  static constexpr std::array bounds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01,
                                     0.025,  0.05,    0.1,    0.25,  0.5,    1.0,   5.0};

  std::array<std::uint64_t, bounds.size() + 1> counts{};
  double seconds = 0;

  void add(std::chrono::duration<double> duration) {
    ++counts[static_cast<std::size_t>(std::ranges::lower_bound(bounds, duration.count()) - bounds.begin())];
    seconds += duration.count();
  }
};

}  // namespace tally
