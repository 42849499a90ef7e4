#include "tools/cli/line_input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>

#include "replica/config.hpp"

namespace tally::cli {
namespace {

constexpr std::size_t read_bytes = 64 * kibibyte;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::string_view utf16_advice = "is UTF-16. Convert it with 'iconv -f UTF-16 -t UTF-8'";
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> foreign_signatures{{
    {"\xff\xfe", utf16_advice},
    {"\xfe\xff", utf16_advice},
    {"\x1f\x8b", "is compressed. Pipe it through 'gunzip' into 'tally import -'"},
    {"PK\x03\x04", "is a workbook or an archive. Save it as CSV"},
}};

bool ends_line(char byte) { return byte == '\n' || byte == '\r'; }

}  // namespace

LineInput::LineInput(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot open " + name_);
  struct stat facts {};
  if (fstat(descriptor_, &facts) == 0 && S_ISREG(facts.st_mode)) size_ = static_cast<std::uint64_t>(facts.st_size);
  check_signature();
}

LineInput::~LineInput() { close(descriptor_); }

void LineInput::check_signature() {
  while (buffer_.size() <= byte_order_mark.size() && read_more()) continue;
  if (buffer_.starts_with(byte_order_mark)) advance(byte_order_mark.size(), 0);
  for (const auto& [signature, advice] : foreign_signatures) {
    if (buffer_.starts_with(signature)) throw std::runtime_error(fmt::format("{} {}.", name_, advice));
  }
}

bool LineInput::read_more() {
  if (ended_) return false;
  buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + read_bytes);
  const ssize_t count = read(descriptor_, buffer_.data() + kept, read_bytes);
  if (count < 0) throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
  buffer_.resize(kept + static_cast<std::size_t>(count));
  ended_ = count == 0;
  return !ended_;
}

std::string_view LineInput::peek(std::size_t offset, std::size_t limit) {
  for (std::size_t end = offset;; read_more()) {
    const std::string_view text = unread();
    while (end < text.size() && !ends_line(text[end])) ++end;
    if (end > limit) throw BadRow(fmt::format("the row is longer than {} MiB", limit / mebibyte));
    // The byte after a CR says whether it ends the line alone.
    const bool is_whole = end + 1 < text.size() || (end < text.size() && text[end] == '\n');
    if (is_whole || ended_) return text.substr(offset, end - offset + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  }
}

void LineInput::advance(std::size_t bytes, std::uint64_t lines) {
  start_ += bytes;
  position_ += bytes;
  line_number_ += lines;
}

void LineInput::skip_line() {
  const auto bytes_before_ending = [this] {
    return static_cast<std::size_t>(std::ranges::find_if(unread(), ends_line) - unread().begin());
  };
  do {
    advance(bytes_before_ending(), 0);
  } while (unread().empty() && read_more());
  advance(peek(0, 0).size(), 1);
}

std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char byte) { return byte == ' ' || byte == '\t' || ends_line(byte); };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace tally::cli
