#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>

namespace tally {

/// Milliseconds: since 1970 on a wall clock, since any fixed moment on a steady one.
using Millis = std::int64_t;
/// Lamport time. 0 comes before every write.
using Time = std::uint64_t;
/// Drawn at random at every start, so that no restore, clone or lost disk can reuse a stamp.
using WriterId = std::uint64_t;

/// Names one fact in the whole cluster. "Later" means the higher stamp.
struct Stamp {
  Time time = 0;
  WriterId writer = 0;

  auto operator<=>(const Stamp&) const = default;
  void serialize(auto& archive, unsigned /*version*/) { archive& time& writer; }
};

/// A Lamport clock that follows the wall clock while wall clocks are sane.
class LamportClock {
 public:
  static constexpr int ticks_per_milli_bits = 20;
  /// Times stay below this, which leaves the clock room to tick for ever.
  static constexpr Time limit = Time{1} << 63;

  static constexpr Millis to_millis(Time time) { return static_cast<Millis>(time >> ticks_per_milli_bits); }

  [[nodiscard]] Time now() const { return time_; }
  Time tick() { return ++time_; }
  void witness(Time time) { time_ = std::max(time_, time); }
  void follow_wall(Millis wall) {
    witness(static_cast<Time>(std::clamp<Millis>(wall, 0, to_millis(limit / 8 * 7))) << ticks_per_milli_bits);
  }

 private:
  Time time_ = 0;
};

}  // namespace tally
