#include "tools/sim/command_rules.hpp"

namespace tally::sim {

KeyModel read_as(Type wanted, const Viewpoint& at, const std::string& name) {
  KeyModel key = at.key(name);
  const Type type = key.type();
  if (type != Type::None && std::max(type, Type::Set) != wanted) throw Refusal{"WRONGTYPE"};
  return key;
}

namespace {

Words type_of(const Viewpoint& at, const Words& command) {
  const Type type = at.key(command[1]).type();
  return {type <= Type::Set ? "set" : type == Type::Hash ? "hash" : type == Type::String ? "string" : "none"};
}

Words exists(const Viewpoint& at, const Words& command) { return number_reply(at.key(command[1]).exists()); }

Words deadline_of(const Viewpoint& at, const Words& command) {
  const KeyModel key = at.key(command[1]);
  return number_reply(!key.exists() ? -2 : key.deadline() == no_deadline ? -1 : key.deadline());
}

Words all_keys(const Viewpoint& at, const Words& /*command*/) {
  Words names;
  for (const auto& [name, effects] : at.history) {
    if (at.key(name).exists()) names.push_back(name);
  }
  return names;
}

/// As in Redis, an expired key counts until it is deleted.
Words count_keys(const Viewpoint& at, const Words& /*command*/) {
  return number_reply(std::ranges::count_if(
      at.history, [&](const auto& entry) { return at.key(entry.first).stored_type() != Type::None; }));
}

template <Type type>
Words count_members(const Viewpoint& at, const Words& command) {
  return number_reply(read_as(type, at, command[1]).members().size());
}

template <Type type>
Words list_members(const Viewpoint& at, const Words& command) {
  const KeyModel key = read_as(type, at, command[1]);
  Words words;
  for (const auto& [name, effect] : key.members()) {
    words.push_back(name);
    if (type == Type::Hash) words.push_back(key.value(name).value_or(""));
  }
  return words;
}

Words has_member(const Viewpoint& at, const Words& command) {
  return number_reply(read_as(Type::Set, at, command[1]).members().contains(command[2]));
}

Words get_text(const Viewpoint& at, const Words& command) {
  return {read_as(Type::String, at, command[1]).value({}).value_or("nil")};
}

Words get_texts(const Viewpoint& at, const Words& command) {
  Words texts;
  for (const std::string& name : std::span(command).subspan(1)) texts.push_back(at.key(name).value({}).value_or("nil"));
  return texts;
}

Words get_field(const Viewpoint& at, const Words& command) {
  return {read_as(Type::Hash, at, command[1]).value(command[2]).value_or("nil")};
}

Words versions(const Viewpoint& at, const Words& command) { return read_as(Type::String, at, command[1]).versions(); }

}  // namespace

std::span<const CommandModel> read_rules() {
  static const CommandModel rules[] = {
      {split_words("TYPE key"), 0, type_of},
      {split_words("EXISTS key"), 0, exists},
      {split_words("PEXPIRETIME key"), 0, deadline_of},
      {split_words("KEYS *"), 0, all_keys},
      {split_words("DBSIZE"), 0, count_keys},
      {split_words("SCARD key"), 0, count_members<Type::Set>},
      {split_words("SMEMBERS key"), 0, list_members<Type::Set>},
      {split_words("SISMEMBER key text"), 0, has_member},
      {split_words("HLEN key"), 0, count_members<Type::Hash>},
      {split_words("HGETALL key"), 0, list_members<Type::Hash>},
      {split_words("HGET key text"), 0, get_field},
      {split_words("GET key"), 0, get_text},
      {split_words("MGET key"), 1, get_texts},
      {split_words("VERSIONS key"), 0, versions},
  };
  return rules;
}

}  // namespace tally::sim
