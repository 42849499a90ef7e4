// Output for people.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "crdt/stamp.hpp"
#include "net/printable.hpp"

namespace tally::cli {

bool is_utf8(std::string_view text);

/// Prints a line, made printable, on standard output.
void say(std::string_view text);
/// The same on standard error, after the program's name.
void complain(std::string_view text);

/// 1,234,567.
std::string grouped(std::uint64_t number);
/// "1 row", "2 rows".
std::string counted(std::uint64_t number, std::string_view noun);
/// "n1, n2, n3".
std::string listed(const std::vector<std::string>& names);
/// ISO 8601 in UTC.
std::string format_time(Millis time);
Millis wall_clock();

class TextTable {
 public:
  /// A heading that starts with '>' aligns its column to the right.
  explicit TextTable(std::vector<std::string> headings);

  void add(std::vector<std::string> cells);
  void print() const;

 private:
  std::vector<bool> aligns_right_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

/// A line on standard error, if that is a terminal and the work takes a while. It is wiped at the end.
class ProgressBar {
 public:
  /// `total` is 0 if it is unknown.
  ProgressBar(std::string_view noun, std::uint64_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { wipe(); }

  /// `done` is on the scale of the total, and `items` counts what the noun names.
  void show(std::uint64_t done, std::uint64_t items);
  /// Makes room for other output.
  void wipe();

 private:
  std::string_view noun_;
  std::uint64_t total_;
  bool on_terminal_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point last_shown_ = std::chrono::steady_clock::now();
};

}  // namespace tally::cli
