#include "tools/sim/script.hpp"

#include <fmt/core.h>

#include <charconv>
#include <limits>

namespace tally::sim {
namespace {

constexpr std::int64_t max_steps = 1'000'000;
constexpr std::string_view blanks = " \t\r";

/// Takes a word from the front of `line`, which starts with its opening quote.
std::string take_quoted(std::string_view& line) {
  std::string word;
  for (std::size_t at = 1; at < line.size(); ++at) {
    if (line[at] == '"') {
      line.remove_prefix(at + 1);
      return word;
    }
    if (line[at] == '\\' && at + 1 < line.size()) ++at;
    word += line[at];
  }
  throw ScriptError("a quote is not closed");
}

class Parser {
 public:
  void take(Step step) {
    const std::string& verb = step.words[0];
    if (verb == "seed") {
      script_.seed = setting(step, 0, std::numeric_limits<std::int64_t>::max());
    } else if (verb == "nodes") {
      script_.nodes = setting(step, 1, Script::max_nodes);
    } else if (verb == "repeat") {
      loops_.push_back({number_after(step, 1, max_steps), script_.steps.size(), step.line});
    } else if (verb == "end") {
      end_loop();
    } else {
      script_.steps.push_back(std::move(step));
    }
  }

  Script finish() {
    if (!loops_.empty()) throw ScriptError(fmt::format("line {}: this 'repeat' has no 'end'", loops_.back().line));
    return std::move(script_);
  }

 private:
  struct Loop {
    std::size_t rounds;
    std::size_t first_step;
    std::size_t line;
  };

  static std::uint64_t number_after(const Step& step, std::int64_t low, std::int64_t high) {
    if (step.words.size() != 2) throw ScriptError(fmt::format("'{}' takes one number", step.words[0]));
    return static_cast<std::uint64_t>(parse_number(step.words[1], low, high));
  }

  [[nodiscard]] std::uint64_t setting(const Step& step, std::int64_t low, std::int64_t high) const {
    if (!script_.steps.empty()) throw ScriptError(fmt::format("'{}' comes before the first step", step.words[0]));
    return number_after(step, low, high);
  }

  void end_loop() {
    if (loops_.empty()) throw ScriptError("this 'end' has no 'repeat'");
    const Loop loop = loops_.back();
    loops_.pop_back();
    std::vector<Step>& steps = script_.steps;
    const std::vector<Step> body(steps.begin() + static_cast<std::ptrdiff_t>(loop.first_step), steps.end());
    steps.resize(loop.first_step);
    if (steps.size() + body.size() * loop.rounds > max_steps) {
      throw ScriptError(fmt::format("a script has at most {} steps", max_steps));
    }
    for (std::size_t round = 1; round <= loop.rounds; ++round) {
      for (const Step& step : body) {
        for (std::string& word : steps.emplace_back(step).words) replace_all(word, "{i}", std::to_string(round));
      }
    }
  }

  Script script_;
  std::vector<Loop> loops_;
};

}  // namespace

Script parse_script(std::string_view text) {
  Parser parser;
  std::size_t number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    try {
      if (Words words = split_words(line); !words.empty()) parser.take({std::move(words), number});
    } catch (const ScriptError& error) {
      throw ScriptError(fmt::format("line {}: {}", number, error.what()));
    }
  }
  return parser.finish();
}

std::string to_text(const Script& script) {
  std::string text = fmt::format("seed {}\nnodes {}\n", script.seed, script.nodes);
  for (const Step& step : script.steps) text += to_text(step.words) + '\n';
  return text;
}

std::string to_text(std::span<const std::string> words) {
  std::string text;
  for (std::string word : words) {
    if (word.empty() || word.find_first_of(" \t\r\"#") != std::string::npos) {
      replace_all(word, "\\", "\\\\");
      replace_all(word, "\"", "\\\"");
      word = fmt::format("\"{}\"", word);
    }
    if (!text.empty()) text += ' ';
    text += word;
  }
  return text;
}

Words split_words(std::string_view line) {
  for (Words words;;) {
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(blanks)));
    if (line.empty() || line[0] == '#') return words;
    if (line[0] == '"') {
      words.push_back(take_quoted(line));
    } else {
      line.remove_prefix(words.emplace_back(line.substr(0, line.find_first_of(blanks))).size());
    }
  }
}

Words split(std::string_view text, char separator) {
  Words pieces;
  for (std::size_t at = 0; at <= text.size(); at += pieces.back().size() + 1) {
    pieces.emplace_back(text.substr(at, text.find(separator, at) - at));
  }
  return pieces;
}

std::int64_t parse_number(std::string_view word, std::int64_t low, std::int64_t high) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc() || end != word.data() + word.size() || number < low || number > high) {
    throw ScriptError(fmt::format("'{}' is not a whole number from {} to {}", word, low, high));
  }
  return number;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

}  // namespace tally::sim
