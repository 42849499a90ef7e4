#include "tools/cli/json.hpp"

#include <fmt/core.h>

#include "crdt/bytes.hpp"
#include "net/base64.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {

Json json_text(std::string_view bytes) {
  if (is_utf8(bytes)) return bytes;
  return {{"base64", to_base64(bytes)}};
}

std::string bytes_of(const Json& text) {
  if (text.is_string()) return text.get<std::string>();
  if (!text.contains("base64") || !text["base64"].is_string()) throw Malformed(R"(expected text or {"base64": ...})");
  std::optional<std::string> bytes = from_base64(text["base64"].get_ref<const std::string&>());
  if (!bytes) throw Malformed("invalid base64");
  return std::move(*bytes);
}

std::string to_line(const Json& value) {
  std::string line = value.dump();
  return printable(line) == line ? line : value.dump(-1, ' ', /*ensure_ascii=*/true);
}

void print_json(const Json& value) { fmt::print("{}\n", to_line(value)); }

}  // namespace tally::cli
