// What each command must answer, and which effects it has, given what its node has seen.
#pragma once

#include <map>
#include <span>

#include "net/resp_value.hpp"
#include "tools/sim/key_model.hpp"
#include "tools/sim/script.hpp"

namespace tally::sim {

/// Every effect on every key since the run began.
using History = std::map<std::string, Effects>;

/// One node during one operation.
struct Viewpoint {
  History& history;
  /// The same for every key and member, unless the node is catching up.
  FunctionRef<const VersionVector&(const std::string& key, const Member&)> seen;
  Millis now;
  Stamp operation;

  [[nodiscard]] KeyModel key(const std::string& name) const {
    const auto seen_of = [&](const Member& member) -> const VersionVector& { return seen(name, member); };
    return {history[name], seen_of, now, operation};
  }
};

/// One form of one command.
struct CommandModel {
  /// Capitals stand for themselves. `key`, `text`, `integer`, `positive` and `decimal` stand for arguments.
  Words form;
  /// How many of the form's last words may come again.
  std::size_t repeats;
  /// Returns the reply as `reply_words` gives it.
  Words (*run)(const Viewpoint&, const Words& command);

  /// The reply, or an error's code. Adds the command's effects to the history.
  [[nodiscard]] Words predict(const Viewpoint& at, const Words& command) const;
  [[nodiscard]] bool matches(const Words& command) const;
  /// None for a command that concerns every key.
  [[nodiscard]] Words keys_of(const Words& command) const;
};

/// The model knows LIKES and LIKED with this COUNT, which leaves no second page.
inline constexpr const char* whole_page = "1000000";

/// Null if the model does not know the command in this form.
const CommandModel* find_model(const Words& command);

/// A reply as scripts write it: flat, with `nil`, an error's first word, and members in sorted order.
Words reply_words(const Words& command, const RespValue& reply);

}  // namespace tally::sim
