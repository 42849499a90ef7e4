#pragma once

#include <string_view>

#include "crdt/stamp.hpp"

namespace tally::cli {

/// Reads Unix seconds or milliseconds, or a date that starts with its year or names its month. A time without a zone
/// is UTC. Throws BadRow for anything that could mean two moments.
Millis parse_click_time(std::string_view text);

}  // namespace tally::cli
