#include "replica/commands/arguments.hpp"

#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdlib>

#include "crdt/value.hpp"
#include "replica/commands/command.hpp"

namespace tally {

void fail(std::string_view error) { throw CommandError(std::string(error)); }

void fail_syntax() { fail("ERR syntax error"); }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = lower_case(c);
  return lower;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

std::int64_t to_integer(std::string_view text, std::string_view error) {
  const auto number = value::canonical_integer(text);
  if (!number) fail(error);
  return *number;
}

std::uint64_t to_count(std::string_view text, std::int64_t least, std::string_view error) {
  const std::int64_t number = to_integer(text, error);
  if (number < least) fail(error);
  return static_cast<std::uint64_t>(number);
}

long double to_float(std::string_view text, std::string_view error) {
  constexpr std::size_t max_float_bytes = 5119;
  if (text.empty() || text.size() > max_float_bytes || std::isspace(static_cast<unsigned char>(text[0])) != 0) {
    fail(error);
  }
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const long double number = std::strtold(terminated.c_str(), &end);
  const bool out_of_range = errno == ERANGE && (number == 0 || std::isinf(number));
  if (end != terminated.c_str() + terminated.size() || out_of_range || std::isnan(number)) fail(error);
  return number;
}

void check_database(std::string_view number) {
  if (to_integer(number) != 0) fail("ERR DB index is out of range: Tally does not support numbered databases");
}

}  // namespace tally
