#pragma once

#include "crdt/lifetime.hpp"
#include "replica/commands/call.hpp"

namespace tally {

/// The options of SET, or of GETEX.
struct SetOptions {
  enum class Test { None, Absent, Present, Equal };
  enum class Life { Default, Keep, Persist, InSeconds, InMillis, AtSeconds, AtMillis };

  /// Empty if they are malformed.
  static std::optional<SetOptions> parse(Request options, bool for_set);
  /// lifetime::never if the options give no time.
  [[nodiscard]] Millis deadline(const Call& call) const;

  Test test = Test::None;
  std::string_view expected;
  bool returns_old = false;
  Life life = Life::Default;
  std::string_view time;
};

}  // namespace tally
