#include "tools/cli/terminal.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/nowide/utf/utf.hpp>
#include <utility>

namespace tally::cli {
namespace {

/// The columns that the text fills, found from how much fmt would pad it.
std::size_t display_width(const std::string& text) {
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

}  // namespace

bool is_utf8(std::string_view text) {
  namespace utf = boost::nowide::utf;
  for (const char* at = text.begin(); at != text.end();) {
    const utf::code_point point = utf::utf_traits<char>::decode(at, text.end());
    if (point == utf::illegal || point == utf::incomplete) return false;
  }
  return true;
}

void say(std::string_view text) { fmt::print("{}\n", printable(text)); }

void complain(std::string_view text) {
  std::fflush(stdout);
  std::fputs(("tally: " + printable(text) + "\n").c_str(), stderr);
}

std::string grouped(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string>& names) { return fmt::format("{}", fmt::join(names, ", ")); }

std::string format_time(Millis time) {
  const std::chrono::milliseconds exact(time);
  const auto whole = std::chrono::floor<std::chrono::seconds>(exact);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(whole.count()), (exact - whole).count());
}

Millis wall_clock() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

TextTable::TextTable(std::vector<std::string> headings) : widths_(headings.size()) {
  for (std::string& heading : headings) {
    aligns_right_.push_back(heading.starts_with('>'));
    if (aligns_right_.back()) heading.erase(0, 1);
  }
  add(std::move(headings));
}

void TextTable::add(std::vector<std::string> cells) {
  constexpr std::size_t widest_column = 80;  // so that one huge name does not pad every row
  for (std::size_t column = 0; column < cells.size(); ++column) {
    cells[column] = printable(cells[column]);
    widths_[column] = std::max(widths_[column], std::min(widest_column, display_width(cells[column])));
  }
  rows_.push_back(std::move(cells));
}

void TextTable::print() const {
  for (const std::vector<std::string>& cells : rows_) {
    std::string line;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      line +=
          fmt::format(fmt::runtime(aligns_right_[column] ? "{:>{}}  " : "{:<{}}  "), cells[column], widths_[column]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    fmt::print("{}\n", line);
  }
}

ProgressBar::ProgressBar(std::string_view noun, std::uint64_t total)
    : noun_(noun), total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(std::uint64_t done, std::uint64_t items) {
  constexpr std::uint64_t bar_width = 30;
  constexpr std::chrono::milliseconds interval(100);
  if (!on_terminal_ || std::chrono::steady_clock::now() - last_shown_ < interval) return;
  last_shown_ = std::chrono::steady_clock::now();
  visible_ = true;
  const std::uint64_t percent = total_ == 0 ? 0 : std::min(done, total_) * 100 / total_;
  const std::string filled(percent * bar_width / 100, '#');
  const std::string bar = total_ == 0 ? "" : fmt::format("[{:.<{}}] {:3}%  ", filled, bar_width, percent);
  fmt::print(stderr, "\r{}{}\x1b[K", bar, counted(items, noun_));
}

void ProgressBar::wipe() {
  if (std::exchange(visible_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace tally::cli
