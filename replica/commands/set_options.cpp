#include "replica/commands/set_options.hpp"

#include "replica/commands/deadlines.hpp"

namespace tally {
namespace {

using Life = SetOptions::Life;

struct TimedOption {
  std::string_view word;
  Life life;
  TimeForm form;
};

constexpr TimedOption timed_options[] = {{"ex", Life::InSeconds, in_seconds},
                                         {"px", Life::InMillis, in_millis},
                                         {"exat", Life::AtSeconds, at_seconds},
                                         {"pxat", Life::AtMillis, at_millis}};

/// An option may be repeated, but excludes the others of its sort.
template <class Choice>
bool choose(Choice& choice, Choice wanted) {
  const Choice before = std::exchange(choice, wanted);
  return before == Choice{} || before == wanted;
}

/// Takes one option off the front, and says whether it is allowed.
bool take_option(SetOptions& options, Request& rest, bool for_set) {
  using Test = SetOptions::Test;
  const auto take = [&](std::string_view& into) {
    if (rest.empty()) return false;
    into = std::exchange(rest, rest.subspan(1)).front();
    return true;
  };
  std::string_view word;
  take(word);
  for (const TimedOption& timed : timed_options) {
    if (is_word(word, timed.word)) return choose(options.life, timed.life) && take(options.time);
  }
  if (!for_set) return is_word(word, "persist") && choose(options.life, Life::Persist);
  if (is_word(word, "keepttl")) return choose(options.life, Life::Keep);
  if (is_word(word, "nx")) return choose(options.test, Test::Absent);
  if (is_word(word, "xx")) return choose(options.test, Test::Present);
  if (is_word(word, "ifeq")) return std::exchange(options.test, Test::Equal) == Test::None && take(options.expected);
  options.returns_old = true;
  return is_word(word, "get");
}

}  // namespace

std::optional<SetOptions> SetOptions::parse(Request options, bool for_set) {
  SetOptions parsed;
  while (!options.empty()) {
    if (!take_option(parsed, options, for_set)) return std::nullopt;
  }
  return parsed;
}

Millis SetOptions::deadline(const Call& call) const {
  const auto* timed = std::ranges::find(timed_options, life, &TimedOption::life);
  return timed == std::end(timed_options) ? lifetime::never : to_deadline(call, time, timed->form, 1);
}

}  // namespace tally
