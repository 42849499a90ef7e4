#pragma once

#include <string_view>

namespace tally {

/// Redis patterns, over any bytes: `*`, `?`, `[a-c]`, `[^a]`, and a backslash before a special character.
/// The time is at most the product of the two lengths.
bool glob_matches(std::string_view pattern, std::string_view text);

}  // namespace tally
