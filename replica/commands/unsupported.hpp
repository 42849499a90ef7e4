#pragma once

#include <optional>
#include <string_view>

namespace tally {

/// For a Redis command that Tally lacks, the feature that it belongs to, such as "lists".
std::optional<std::string_view> unsupported_feature(std::string_view command);

}  // namespace tally
