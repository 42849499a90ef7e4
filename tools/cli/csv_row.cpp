#include "tools/cli/csv_row.hpp"

#include "replica/config.hpp"

namespace tally::cli {
namespace {

constexpr std::size_t max_csv_row_bytes = 4 * mebibyte;

}  // namespace

CsvRow::CsvRow(char separator) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  csv_set_blk_size(&parser_, 64 * kibibyte);
}

void CsvRow::restart(int options) {
  csv_set_opts(&parser_, 0);
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  csv_set_opts(&parser_, static_cast<unsigned char>(options | CSV_REPALL_NL));
  text_.clear();
  ends_.clear();
  bytes_ = lines_ = 0;
  is_whole_ = false;
}

bool CsvRow::feed(std::string_view line) {
  const auto end_field = [](void* text, std::size_t size, void* self) {
    CsvRow& row = *static_cast<CsvRow*>(self);
    row.text_.raw({static_cast<const char*>(text), size});
    row.ends_.push_back(row.text_.size());
  };
  const auto end_row = [](int /*ending*/, void* self) { static_cast<CsvRow*>(self)->is_whole_ = true; };
  const auto parse = [&](std::string_view text) {
    return csv_parse(&parser_, text.data(), text.size(), end_field, end_row, this) == text.size();
  };
  bytes_ += line.size();
  ++lines_;
  return parse(line) && (line.ends_with('\n') || line.ends_with('\r') || parse("\n"));
}

bool CsvRow::read_strictly(LineInput& input, std::size_t offset) {
  restart(CSV_STRICT);
  try {
    while (!is_whole_) {
      const std::string_view line = input.peek(offset + bytes_, offset + max_csv_row_bytes);
      if (line.empty() || !feed(line)) return false;
    }
  } catch (const BadRow&) {
    // Past the first line, a quote that is never closed is the likelier cause of a long row.
    if (lines_ == 0) throw;
  }
  return is_whole_;
}

bool CsvRow::read(LineInput& input, std::size_t offset) {
  if (!read_strictly(input, offset)) {
    if (bytes_ == 0) return false;
    // A quote within a field, as in 5'10", is harmless as long as the row ends with its line.
    restart(0);
    if (!feed(input.peek(offset, offset + max_csv_row_bytes)) || !is_whole_) {
      throw BadRow("a quoted field is not closed, or has text after its closing quote");
    }
  }
  fields_.clear();
  std::size_t start = 0;
  for (const std::size_t end : ends_) {
    fields_.push_back(text_.view().substr(start, end - start));
    start = end;
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
  return true;
}

}  // namespace tally::cli
