// STRICT, LOCAL and ONCE, which stand before another command.
#pragma once

#include <optional>

#include "replica/commands/command.hpp"

namespace tally {

/// A request taken apart into its prefixes and the command that follows them.
struct Unwrapped {
  const Command* command = nullptr;
  Request request;
  Scope scope = Scope::Default;
  std::optional<std::string_view> once_id;

  [[nodiscard]] bool writes() const { return once_id || command->has(flag::writes); }
  [[nodiscard]] bool is_exec() const { return command->name == "exec"; }
};

/// Takes any request of the right size. Throws CommandError if no such command may follow its prefixes.
Unwrapped unwrap(const Command& command, Request request);

}  // namespace tally
