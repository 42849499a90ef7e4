#include <fmt/core.h>

#include "crdt/function_ref.hpp"
#include "replica/config.hpp"
#include "tools/cli/command_line.hpp"
#include "tools/cli/import_formats.hpp"
#include "tools/cli/piece.hpp"

namespace tally::cli {
namespace {

constexpr std::size_t max_like_line_bytes = 4 * mebibyte;
/// JSON can take six bytes for one of a value.
constexpr std::size_t max_export_line_bytes = 7 * max_value_bytes;
constexpr int max_json_depth = 32;

Json parse_row(std::string_view line) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > max_json_depth) throw BadRow("the JSON is nested too deeply");
    return true;
  };
  try {
    return Json::parse(line, limit_depth);
  } catch (const Json::parse_error& error) {
    throw BadRow(fmt::format("invalid JSON at byte {}. Each line must be one whole object", error.byte));
  } catch (const Json::out_of_range&) {
    throw BadRow("a number is too large");
  }
}

void each_json_row(LineInput& input, Loader& loader, std::size_t limit, FunctionRef<void(const Json&)> load) {
  for (;; input.skip_line()) {
    try {
      const std::string_view line = input.peek(0, limit);
      if (line.empty()) return;
      if (!trimmed(line).empty()) load(parse_row(line));
    } catch (const BadRow& error) {
      loader.refuse(error.what());
    }
  }
}

/// A fraction may be a time. As a name it would be a large id that has lost digits.
std::string json_field(const Json& row, const Column& column, bool allows_fraction = false) {
  std::vector<std::string_view> names;
  if (row.is_object()) {
    for (auto field = row.begin(); field != row.end(); ++field) names.emplace_back(field.key());
  }
  const std::optional<std::size_t> place = column.find(names);
  if (!row.is_structured() || !place || *place >= row.size()) {
    throw BadRow(fmt::format("there is no field '{}'", column.text()));
  }
  const Json& value = *std::next(row.begin(), static_cast<std::ptrdiff_t>(*place));
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_integer() || (value.is_number() && allows_fraction)) return value.dump();
  throw BadRow(fmt::format("the field '{}' must be text or a whole number of up to 64 bits", column.text()));
}

}  // namespace

bool holds_json(LineInput& input) {
  try {
    std::string_view line;
    while (!(line = input.peek(0, max_like_line_bytes)).empty() && trimmed(line).empty()) input.skip_line();
    line = trimmed(line);
    if (line.starts_with('{')) return line.size() == 1 || trimmed(line.substr(1)).starts_with('"');
    if (line != "[" && !line.starts_with("[{")) return line.starts_with('[') && Json::accept(line);
  } catch (const BadRow&) {
    return true;
  }
  throw std::runtime_error("the input is one JSON array. Pipe it through \"jq -c '.[]'\" to get a row on each line.");
}

void load_json_likes(LineInput& input, Loader& loader, const LikeParts<Column>& columns) {
  each_json_row(input, loader, max_like_line_bytes, [&](const Json& row) {
    const std::string post = json_field(row, columns.post);
    const std::string user = json_field(row, columns.user);
    const std::string time = columns.time ? json_field(row, *columns.time, true) : "";
    loader.add_like(post, user, columns.time ? std::optional<std::string_view>(time) : std::nullopt);
  });
}

void load_export(LineInput& input, Loader& loader) {
  const char* const advice = "this is no export, so --post and --user must name its columns";
  if (!holds_json(input) && !input.peek(0, max_like_line_bytes).empty()) throw UsageError(advice);
  each_json_row(input, loader, max_export_line_bytes, [&](const Json& row) {
    if (loader.counts().read == 0 && !row.contains("key") && !row.contains("type")) throw UsageError(advice);
    loader.add_piece(piece_from_json(row));
  });
}

}  // namespace tally::cli
