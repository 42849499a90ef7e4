#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tally::cli {

/// One row cannot be imported. The others can.
class BadRow : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The lines of a file or of standard input, with lookahead, in bounded memory. A line ends in LF, CRLF or CR.
class LineInput {
 public:
  /// "-" is standard input. Skips a UTF-8 byte-order mark, and refuses files that are plainly no UTF-8 text.
  explicit LineInput(const std::string& path);
  LineInput(const LineInput&) = delete;
  LineInput& operator=(const LineInput&) = delete;
  ~LineInput();

  /// The line, with its ending, that starts `offset` bytes after the start of the present one. It is empty at the end
  /// of the input, and valid until the next call. Throws BadRow if it ends more than `limit` bytes from that start.
  std::string_view peek(std::size_t offset, std::size_t limit);
  /// Moves past lines that were peeked at.
  void advance(std::size_t bytes, std::uint64_t lines);
  /// Moves past the present line, however long it is.
  void skip_line();

  /// From 1.
  [[nodiscard]] std::uint64_t line_number() const { return line_number_; }
  [[nodiscard]] std::uint64_t position() const { return position_; }
  /// 0 if it is unknown.
  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  /// False at the end of the input.
  bool read_more();
  void check_signature();
  [[nodiscard]] std::string_view unread() const { return std::string_view(buffer_).substr(start_); }

  std::string name_;
  int descriptor_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::uint64_t line_number_ = 1;
  std::uint64_t position_ = 0;
  std::uint64_t size_ = 0;
  bool ended_ = false;
};

/// Without spaces, tabs and line endings at either end.
std::string_view trimmed(std::string_view text);

}  // namespace tally::cli
