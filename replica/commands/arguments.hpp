// Reads arguments as Valkey does, and fails with its words.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tally {

inline constexpr std::size_t max_excerpt_bytes = 128;
inline constexpr std::string_view not_an_integer = "ERR value is not an integer or out of range";
inline constexpr std::string_view not_a_float = "ERR value is not a valid float";

/// Throws CommandError.
[[noreturn]] void fail(std::string_view error);
[[noreturn]] void fail_syntax();

constexpr char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
/// Whether an argument is this lower-case word, in any case.
constexpr bool is_word(std::string_view argument, std::string_view word) {
  return std::ranges::equal(argument, word, [](char a, char b) { return lower_case(a) == b; });
}
/// As much of an argument as an error quotes.
constexpr std::string_view excerpt(std::string_view argument) {
  return argument.substr(0, std::min(argument.find('\0'), max_excerpt_bytes));
}

std::int64_t to_integer(std::string_view text, std::string_view error = not_an_integer);
/// Fails with `error` also if the text is no integer.
std::uint64_t to_count(std::string_view text, std::int64_t least, std::string_view error);
long double to_float(std::string_view text, std::string_view error = not_a_float);
/// Fails unless it is 0.
void check_database(std::string_view number);

}  // namespace tally
