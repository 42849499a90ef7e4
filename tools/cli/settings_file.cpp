// CLI11's own reader splits a value at spaces, commas and brackets, which paths, patterns and addresses all have.
#include "tools/cli/settings_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/cli/command_line.hpp"
#include "tools/cli/line_input.hpp"

namespace tally::cli {
namespace {

constexpr std::size_t longest_setting = std::size_t{1} << 20;

bool is_blank_or_comment(std::string_view text) { return text.empty() || text[0] == '#' || text[0] == ';'; }

std::string setting_key(std::string_view text) {
  std::string key(text);
  for (char& letter : key)
    letter = letter == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return key;
}

std::string_view setting_value(std::string_view text) {
  if (text.starts_with("[\"") || text.starts_with("['")) throw UsageError("give each value a line of its own");
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    if (text.starts_with('#')) return {};
    return trimmed(text.substr(0, std::min({text.find(" #"), text.find("\t#"), text.find(" ;"), text.find("\t;")})));
  }
  const std::size_t end = text.find(text[0], 1);
  if (end == std::string_view::npos || !is_blank_or_comment(trimmed(text.substr(end + 1)))) {
    throw UsageError("a quoted value is not closed, or has text after its closing quote");
  }
  return text.substr(1, end - 1);
}

void read_setting(std::string_view line, SettingSink take) {
  const std::string_view key = line.substr(0, line.find_first_of("=: \t"));
  std::string_view rest = trimmed(line.substr(key.size()));
  if (is_blank_or_comment(rest)) return take(setting_key(key), std::nullopt);
  if (rest[0] == '=' || line[key.size()] == ':') rest = trimmed(rest.substr(1));
  take(setting_key(key), std::string(setting_value(rest)));
}

}  // namespace

void read_settings(const std::string& path, SettingSink take) {
  std::optional<LineInput> input;
  try {
    for (input.emplace(path); !input->peek(0, longest_setting).empty(); input->skip_line()) {
      const std::string_view line = trimmed(input->peek(0, longest_setting));
      if (!is_blank_or_comment(line)) read_setting(line, take);
    }
  } catch (const std::runtime_error& error) {
    throw UsageError(input ? fmt::format("{}, line {}: {}", path, input->line_number(), error.what()) : error.what());
  }
}

}  // namespace tally::cli
