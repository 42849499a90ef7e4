#pragma once

#include <optional>
#include <string>

#include "crdt/function_ref.hpp"

namespace tally::cli {

/// Takes a key, spelled as an option is, and its value unless it stands alone.
using SettingSink = FunctionRef<void(const std::string&, const std::optional<std::string>&)>;

/// Reads lines like `port = 7379`. Throws UsageError, and adds the file and the line to one that `take` throws.
void read_settings(const std::string& path, SettingSink take);

}  // namespace tally::cli
