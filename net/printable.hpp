#pragma once

#include <string>
#include <string_view>

namespace tally {

/// Text that cannot steer a terminal or break a line: control characters, direction overrides and bytes that are not
/// UTF-8 become escapes like \n and \x1b.
std::string printable(std::string_view text);

}  // namespace tally
