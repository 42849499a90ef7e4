#include <fmt/core.h>

#include "tools/cli/csv_layout.hpp"
#include "tools/cli/csv_row.hpp"
#include "tools/cli/import_formats.hpp"

namespace tally::cli {
namespace {

void load_csv_row(const CsvRow& row, const CsvLayout& layout, Loader& loader) {
  const std::vector<std::string_view>& fields = row.fields();
  if (fields.empty()) return;
  const auto field = [&](std::size_t place) {
    if (place >= row.width()) throw BadRow(fmt::format("the row has {}, too few", counted(row.width(), "field")));
    return place < fields.size() ? fields[place] : "";
  };
  const auto& [post, user, time] = layout.places;
  if (!layout.header.empty()) {
    // An unquoted separator would shift the columns.
    if (fields.size() > layout.header.size()) {
      throw BadRow(fmt::format("the row has {} fields, but the header has {}", fields.size(), layout.header.size()));
    }
    // Files that were joined repeat their header.
    if (std::ranges::equal(fields, std::span(layout.header).first(fields.size())) && fields.size() > 1) return;
  }
  loader.add_like(field(post), field(user), time ? std::optional(field(*time)) : std::nullopt);
}

}  // namespace

void load_csv_likes(LineInput& input, Loader& loader, const LikeParts<Column>& columns,
                    std::optional<bool> has_header) {
  const CsvLayout layout = detect_layout(input, columns, has_header);
  if (!has_header && !layout.header.empty() && columns.post.is_number() && columns.user.is_number()) {
    complain(
        fmt::format("line {} looks like a header and is skipped. --no-header would import it.", layout.header_line));
  }
  if (!layout.header.empty()) input.advance(layout.preamble_bytes, layout.header_line + 1 - input.line_number());

  for (CsvRow row(layout.separator);;) {
    bool is_read = false;
    try {
      if (!row.read(input)) return;
      is_read = true;
      load_csv_row(row, layout, loader);
    } catch (const BadRow& error) {
      loader.refuse(error.what());
    }
    is_read ? input.advance(row.bytes(), row.lines()) : input.skip_line();
  }
}

}  // namespace tally::cli
