// The rows of the command model, and what they share.
#pragma once

#include "tools/sim/command_model.hpp"

namespace tally::sim {

/// Ends a command with an error.
struct Refusal {
  const char* code;
};

std::span<const CommandModel> read_rules();
std::span<const CommandModel> write_rules();

/// Whatever the case of their letters.
bool same_word(std::string_view a, std::string_view b);

inline Words number_reply(auto number) { return {std::to_string(static_cast<std::int64_t>(number))}; }

}  // namespace tally::sim
