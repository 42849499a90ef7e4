#pragma once

#include <csv.h>

#include <string_view>
#include <vector>

#include "crdt/bytes.hpp"
#include "tools/cli/line_input.hpp"

namespace tally::cli {

/// Reads one row at a time with libcsv, so that a broken row spoils no other.
class CsvRow {
 public:
  explicit CsvRow(char separator);
  CsvRow(const CsvRow&) = delete;
  CsvRow& operator=(const CsvRow&) = delete;
  ~CsvRow() { csv_free(&parser_); }

  /// Looks ahead at the row that starts at `offset`. False at the end of the input. Throws BadRow.
  bool read(LineInput& input, std::size_t offset = 0);

  /// Empty ones at the end are left out, so a blank row has none.
  [[nodiscard]] const std::vector<std::string_view>& fields() const { return fields_; }
  /// How many fields there were with those.
  [[nodiscard]] std::size_t width() const { return ends_.size(); }
  /// What the row takes up in the input.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t lines() const { return lines_; }

 private:
  void restart(int options);
  /// False if the line breaks the rules of quoting.
  bool feed(std::string_view line);
  bool read_strictly(LineInput& input, std::size_t offset);

  csv_parser parser_{};
  Bytes text_;
  std::vector<std::size_t> ends_;
  std::vector<std::string_view> fields_;
  std::size_t bytes_ = 0;
  std::uint64_t lines_ = 0;
  bool is_whole_ = false;
};

}  // namespace tally::cli
