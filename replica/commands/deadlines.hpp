#pragma once

#include "replica/commands/call.hpp"

namespace tally {

/// How a command states a deadline.
struct TimeForm {
  Millis unit = 1;
  bool relative = false;
};

inline constexpr TimeForm in_seconds{1000, true};
inline constexpr TimeForm in_millis{1, true};
inline constexpr TimeForm at_seconds{1000, false};
inline constexpr TimeForm at_millis{1, false};

/// Fails if the time is no integer, is below `least`, or overflows.
Millis to_deadline(const Call& call, std::string_view time, TimeForm form, std::int64_t least);

}  // namespace tally
