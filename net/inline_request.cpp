#include "net/inline_request.hpp"

#include <algorithm>
#include <charconv>

#include "replica/commands/arguments.hpp"

namespace tally {
namespace {

constexpr std::string_view blanks = " \t\r\v\f";
constexpr std::string_view blanks_and_quotes = " \t\r\v\f\"'";

/// Takes what follows a backslash in double quotes off the front of `rest`, which is not empty.
char take_escape(std::string_view& rest) {
  unsigned char byte = 0;
  if (rest.size() >= 3 && rest[0] == 'x' && std::from_chars(&rest[1], &rest[1] + 2, byte, 16).ptr == &rest[1] + 2) {
    rest.remove_prefix(3);
    return static_cast<char>(byte);
  }
  const char letter = rest[0];
  rest.remove_prefix(1);
  const std::size_t control = std::string_view("nrtba").find(letter);
  return control == std::string::npos ? letter : "\n\r\t\b\a"[control];
}

/// Takes a quoted part off the front of `rest`. Its closing quote must end the word.
bool take_quoted(std::string_view& rest, std::string& word) {
  const char quote = rest[0];
  rest.remove_prefix(1);
  while (!rest.empty()) {
    const char letter = rest[0];
    rest.remove_prefix(1);
    if (letter == quote) return rest.empty() || blanks.find(rest[0]) != std::string::npos;
    const bool escapes = letter == '\\' && !rest.empty() && (quote == '"' || rest[0] == quote);
    word += escapes ? take_escape(rest) : letter;
  }
  return false;
}

}  // namespace

bool split_inline_request(std::string_view line, std::vector<std::string_view>& words,
                          std::deque<std::string>& unquoted) {
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
    if (line.empty()) return true;
    words.push_back(line.substr(0, line.find_first_of(blanks_and_quotes)));
    line.remove_prefix(words.back().size());
    if (!line.starts_with('"') && !line.starts_with('\'')) continue;
    if (!take_quoted(line, unquoted.emplace_back(words.back()))) return false;
    words.back() = unquoted.back();
  }
}

bool is_web_request(std::span<const std::string_view> words) {
  if (words.empty()) return false;
  // A page chooses its method, and "DEL /key HTTP/1.1" would run before the Host header gave it away.
  const bool is_request_line = words.size() == 3 && words[1].starts_with('/') && words[2].starts_with("HTTP/");
  return is_request_line || is_word(words[0], "post") || is_word(words[0], "host:");
}

}  // namespace tally
