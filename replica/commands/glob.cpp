#include "replica/commands/glob.hpp"

#include <algorithm>
#include <optional>

namespace tally {
namespace {

char take(std::string_view& text) {
  const char first = text.front();
  text.remove_prefix(1);
  return first;
}

bool take_if(std::string_view& text, char wanted) { return text.starts_with(wanted) && take(text) == wanted; }

/// Takes the rest of a class, whose bracket need not be closed.
bool take_class(std::string_view& pattern, char c) {
  const bool negated = take_if(pattern, '^');
  bool found = false;
  while (!pattern.empty() && !take_if(pattern, ']')) {
    const bool escaped = pattern.size() > 1 && take_if(pattern, '\\');
    const char first = take(pattern);
    const char last = !escaped && pattern.size() > 1 && take_if(pattern, '-') ? take(pattern) : first;
    found = found || (std::min(first, last) <= c && c <= std::max(first, last));
  }
  return found != negated;
}

/// Takes one item that is no star, and says whether it matches.
bool take_item(std::string_view& pattern, char c) {
  if (take_if(pattern, '?')) return true;
  if (take_if(pattern, '[')) return take_class(pattern, c);
  if (pattern.size() > 1) take_if(pattern, '\\');
  return take(pattern) == c;
}

}  // namespace

bool glob_matches(std::string_view pattern, std::string_view text) {
  // Only the last star need ever take more, since every other item takes exactly one byte.
  std::optional<std::string_view> after_star;
  std::string_view not_starred;
  while (!text.empty()) {
    if (take_if(pattern, '*')) {
      if (pattern.empty()) return true;
      after_star = pattern;
      not_starred = text;
    } else if (pattern.empty() || !take_item(pattern, take(text))) {
      if (!after_star) return false;
      not_starred.remove_prefix(1);
      pattern = *after_star;
      text = not_starred;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace tally
