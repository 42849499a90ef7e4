#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace tally::cli {

using Json = nlohmann::ordered_json;

/// A string, or {"base64": "..."} for bytes that are not UTF-8.
Json json_text(std::string_view bytes);
/// The reverse. Throws Malformed.
std::string bytes_of(const Json& text);
/// On one line, with nothing in it that could steer a terminal.
std::string to_line(const Json& value);
void print_json(const Json& value);

}  // namespace tally::cli
