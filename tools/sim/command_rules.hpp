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
std::span<const CommandModel> copy_rules();
std::span<const CommandModel> like_rules();

/// Type::Set stands for all three kinds of set.
KeyModel read_as(Type wanted, const Viewpoint& at, const std::string& name);
/// A write to an expired key is DEL plus the write.
KeyModel open_key(const Viewpoint& at, const std::string& name, Type wanted = Type::None);
/// Gives a member one effect in place of those that it has. A repeated like keeps its shown time.
void put(KeyModel& key, Effect effect);
/// Removes a member of a set or a field of a hash. True if it was there.
bool take(KeyModel& key, const std::string& member, Type type);
void set_keeping_deadline(KeyModel& key, const std::string& text);
void set_text(KeyModel key, const std::string& text, Millis deadline);

/// Whatever the case of their letters.
bool same_word(std::string_view a, std::string_view b);

inline Words number_reply(auto number) { return {std::to_string(static_cast<std::int64_t>(number))}; }

}  // namespace tally::sim
