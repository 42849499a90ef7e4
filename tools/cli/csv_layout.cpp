#include "tools/cli/csv_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tools/cli/csv_row.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

constexpr std::size_t sample_rows = 50;
constexpr std::size_t sample_bytes = std::size_t{1} << 20;

struct SampleRow {
  std::vector<std::string> fields;
  std::size_t width = 0;
  std::uint64_t line = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string_view operator[](std::size_t index) const {
    return index < fields.size() ? std::string_view(fields[index]) : "";
  }
};

/// The first rows that are not blank, as one separator splits them.
struct Sample {
  char separator = ',';
  std::vector<SampleRow> rows;
  /// The most common width above 1, and how many rows have it.
  std::size_t width = 1;
  std::size_t regular_rows = 0;
};

Sample take_sample(LineInput& input, char separator) {
  Sample sample{separator, {}};
  CsvRow row(separator);
  std::map<std::size_t, std::size_t> widths;
  std::uint64_t line = input.line_number() - 1;
  for (std::size_t offset = 0; sample.rows.size() < sample_rows && offset < sample_bytes;) {
    try {
      if (!row.read(input, offset)) break;
    } catch (const BadRow&) {
      if (row.bytes() == 0) break;
      offset += input.peek(offset, offset + row.bytes()).size();
      ++line;
      continue;
    }
    offset += row.bytes();
    line += row.lines();
    if (row.fields().empty()) continue;
    sample.rows.push_back({{row.fields().begin(), row.fields().end()}, row.width(), line, offset});
    if (row.width() > 1 && ++widths[row.width()] >= sample.regular_rows) {
      sample.width = row.width();
      sample.regular_rows = widths[row.width()];
    }
  }
  return sample;
}

std::optional<LikeParts<std::size_t>> find_places(const LikeParts<Column>& columns, const SampleRow& row) {
  const std::vector<std::string_view> headings(row.fields.begin(), row.fields.end());
  const auto post = columns.post.find(headings);
  const auto user = columns.user.find(headings);
  const auto time = columns.time ? columns.time->find(headings) : std::nullopt;
  if (!post || !user || (columns.time && !time)) return std::nullopt;
  return LikeParts<std::size_t>{*post, *user, time};
}

CsvLayout layout_below(const Sample& sample, const SampleRow& header, const LikeParts<std::size_t>& places) {
  CsvLayout layout{sample.separator, places, header.fields, header.line, header.end};
  layout.header.resize(header.width);
  return layout;
}

/// The first row of the table itself: a title has fewer fields, or only one that is filled.
std::span<const SampleRow> without_title(const Sample& sample) {
  const auto first = std::ranges::find_if(
      sample.rows, [&](const SampleRow& row) { return row.fields.size() > 1 && row.width >= sample.width; });
  return {first == sample.rows.end() ? sample.rows.begin() : first, sample.rows.end()};
}

bool has_digit(std::string_view text) { return text.find_first_of("0123456789") != std::string_view::npos; }

bool looks_like_header(std::span<const SampleRow> rows, const LikeParts<std::size_t>& places) {
  const SampleRow& first = rows.front();
  if (std::ranges::any_of(first.fields, has_digit)) return false;
  const std::string user = plain_heading(first[places.user]);
  const auto usual = {"user", "userid", "username", "uid", "member", "memberid", "who", "name", "liker"};
  if (std::ranges::count(usual, user) > 0) return true;
  for (std::size_t column = 0; column < first.fields.size() && rows.size() > 1; ++column) {
    const auto is_numbered = [column](const SampleRow& row) { return has_digit(row[column]); };
    const auto numbered = static_cast<std::size_t>(std::ranges::count_if(rows, is_numbered));
    if (!first[column].empty() && numbered * 10 >= (rows.size() - 1) * 9) return true;
  }
  return false;
}

CsvLayout layout_by_numbers(const Sample& sample, const LikeParts<std::size_t>& places,
                            std::optional<bool> has_header) {
  const std::size_t last = std::max({places.post, places.user, places.time.value_or(0)});
  if (std::ranges::none_of(sample.rows, [last](const SampleRow& row) { return last < row.width; })) {
    throw std::runtime_error(
        fmt::format("there is no column {}: the rows have {}, split at commas, semicolons or tabs.", last + 1,
                    counted(sample.width, "field")));
  }
  const std::span<const SampleRow> table = without_title(sample);
  if (has_header.value_or(looks_like_header(table, places))) return layout_below(sample, table.front(), places);
  return {sample.separator, places, {}};
}

[[noreturn]] void fail_missing_column(const Sample& sample, const LikeParts<Column>& columns) {
  const SampleRow& header = without_title(sample).front();
  const std::vector<std::string_view> headings(header.fields.begin(), header.fields.end());
  const Column& time = columns.time ? *columns.time : columns.user;
  const Column& missing = !columns.post.find(headings)   ? columns.post
                          : !columns.user.find(headings) ? columns.user
                                                         : time;
  throw std::runtime_error(fmt::format("there is no column '{}'. Line {} has: {:.300}. Name one, or give its number.",
                                       missing.text(), header.line, printable(listed(header.fields))));
}

}  // namespace

CsvLayout detect_layout(LineInput& input, const LikeParts<Column>& columns, std::optional<bool> has_header) {
  std::vector<Sample> samples;
  for (const char separator : {'\t', ';', ',', '|'}) samples.push_back(take_sample(input, separator));
  // On a tie the order above decides: commas are the likelier to stand within a field.
  std::ranges::stable_sort(samples, std::greater(), &Sample::regular_rows);
  const Sample& likeliest = samples.front();
  if (likeliest.rows.empty()) throw std::runtime_error("the input has no readable row.");

  if (const auto places = find_places(columns, {})) return layout_by_numbers(likeliest, *places, has_header);
  for (const Sample& sample : samples) {
    for (const SampleRow& row : sample.rows) {
      if (const auto places = find_places(columns, row)) return layout_below(sample, row, *places);
    }
  }
  fail_missing_column(likeliest, columns);
}

}  // namespace tally::cli
