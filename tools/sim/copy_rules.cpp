// Commands that read their node's state and write the result, which then races like any write.
#include "tools/sim/command_rules.hpp"

namespace tally::sim {
namespace {

using enum Effect::Kind;

Words move_member(const Viewpoint& at, const Words& command) {
  KeyModel source = open_key(at, command[1], Type::Set);
  if (!source.exists() || command[1] == command[2]) return number_reply(source.members().contains(command[3]));
  KeyModel destination = open_key(at, command[2], Type::Set);
  const bool moved = take(source, command[3], Type::Set);
  if (moved) put(destination, {Add, command[3]});
  return number_reply(moved);
}

Words append(const Viewpoint& at, const Words& command) {
  KeyModel key = open_key(at, command[1], Type::String);
  const std::string text = key.value({}).value_or("") + command[2];
  set_keeping_deadline(key, text);
  return number_reply(text.size());
}

Words overwrite_start(const Viewpoint& at, const Words& command) {
  KeyModel key = open_key(at, command[1], Type::String);
  const std::string text = key.value({}).value_or("").replace(0, command[3].size(), command[3]);
  if (!command[3].empty()) set_keeping_deadline(key, text);
  return number_reply(text.size());
}

void copy_key(const KeyModel& source, KeyModel destination) {
  if (const auto text = source.value({})) return set_text(destination, *text, source.deadline());
  destination.erase();
  for (const auto& [name, effect] : source.members()) {
    const Effect::Kind kind = effect.kind == Increment ? Text : effect.kind;
    put(destination, {.kind = kind, .member = name, .text = source.value(name).value_or(""), .time = effect.time});
  }
  if (destination.exists() && source.deadline() != no_deadline) destination.set_deadline(source.deadline(), false);
}

Words rename_key(const Viewpoint& at, const Words& command) {
  KeyModel source = open_key(at, command[1]);
  if (!source.exists()) throw Refusal{"ERR"};
  if (command[1] == command[2]) return {"OK"};
  copy_key(source, open_key(at, command[2]));
  source.erase();
  return {"OK"};
}

Words copy_over(const Viewpoint& at, const Words& command) {
  if (command[1] == command[2]) throw Refusal{"ERR"};
  const KeyModel source = at.key(command[1]);
  if (source.exists()) copy_key(source, open_key(at, command[2]));
  return number_reply(source.exists());
}

enum class Algebra : std::uint8_t { Union, Intersection, Difference };

template <Algebra algebra>
Words store_set(const Viewpoint& at, const Words& command) {
  std::map<std::string, Effect> members;
  for (std::size_t index = 2; index < command.size(); ++index) {
    auto operand = read_as(Type::Set, at, command[index]).members();
    if (index == 2 || algebra == Algebra::Union) {
      members.merge(operand);
    } else {
      std::erase_if(members,
                    [&](const auto& held) { return operand.contains(held.first) == (algebra == Algebra::Difference); });
    }
  }
  KeyModel destination = open_key(at, command[1]);
  destination.erase();
  for (const auto& [name, effect] : members) put(destination, {Add, name});
  return number_reply(members.size());
}

}  // namespace

std::span<const CommandModel> copy_rules() {
  static const CommandModel rules[] = {
      {split_words("SMOVE key key text"), 0, move_member},
      {split_words("APPEND key text"), 0, append},
      {split_words("RENAME key key"), 0, rename_key},
      {split_words("COPY key key REPLACE"), 0, copy_over},
      {split_words("SETRANGE key 0 text"), 0, overwrite_start},
      {split_words("SUNIONSTORE key key"), 1, store_set<Algebra::Union>},
      {split_words("SINTERSTORE key key"), 1, store_set<Algebra::Intersection>},
      {split_words("SDIFFSTORE key key"), 1, store_set<Algebra::Difference>},
  };
  return rules;
}

}  // namespace tally::sim
