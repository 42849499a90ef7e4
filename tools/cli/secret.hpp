#pragma once

#include <string>

namespace tally::cli {

/// A password or secret: from `file` if one is named, less its final newline, or else from the environment variable.
/// Empty if there is neither. A file that is unreadable or empty is an error, so that it never means "no password".
std::string read_secret(const char* variable, const std::string& file);

}  // namespace tally::cli
