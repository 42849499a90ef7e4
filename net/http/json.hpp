// The HTTP layer's contact with nlohmann/json, which is slow to compile.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tally::http {

/// A JSON string, or {"base64": "..."} for bytes that are not UTF-8.
std::string json_name(std::string_view bytes);
/// Where and why the text is not one JSON value. Nothing if it is one.
std::optional<std::string> json_fault(std::string_view text);

}  // namespace tally::http
