#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tally::sim {

using Words = std::vector<std::string>;

/// The script itself is wrong.
class ScriptError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A step does not suit the moment, like a write to a node that is down. It has had no effect.
class Inapplicable : public ScriptError {
 public:
  using ScriptError::ScriptError;
};

/// The cluster broke a promise or an expectation.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Step {
  Words words;
  /// 0 for a random step.
  std::size_t line = 0;
};

/// A whole run: see docs/simulator.md.
struct Script {
  static constexpr std::uint64_t max_nodes = 200;

  /// Fixes all that the steps leave open: delays, losses, torn writes, the sizes of journal and cache.
  std::uint64_t seed = 1;
  std::uint64_t nodes = 3;
  std::vector<Step> steps;
};

/// Expands `repeat`. Throws ScriptError, which names the line.
Script parse_script(std::string_view text);
std::string to_text(const Script& script);
/// Quotes the words that need it.
std::string to_text(std::span<const std::string> words);

/// Throws ScriptError.
Words split_words(std::string_view line);
Words split(std::string_view text, char separator);
std::int64_t parse_number(std::string_view word, std::int64_t low, std::int64_t high);
void replace_all(std::string& text, std::string_view from, std::string_view to);

}  // namespace tally::sim
