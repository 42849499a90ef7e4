#pragma once

#include <string>
#include <vector>

#include "tools/cli/columns.hpp"
#include "tools/cli/line_input.hpp"

namespace tally::cli {

struct CsvLayout {
  char separator = ',';
  LikeParts<std::size_t> places{};
  /// Empty if there is none.
  std::vector<std::string> header;
  /// The header's line, and the bytes up to its end, a title included.
  std::uint64_t header_line = 0;
  std::size_t preamble_bytes = 0;
};

/// Works out the separator and the header from the first rows, without moving the input. `has_header` matters where all
/// columns are numbers, and is guessed if it is empty. Throws, naming the headings, if a column is missing.
CsvLayout detect_layout(LineInput& input, const LikeParts<Column>& columns, std::optional<bool> has_header);

}  // namespace tally::cli
