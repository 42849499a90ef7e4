// One principle: a write or a delete replaces exactly what its node had seen.
#include "tools/sim/command_rules.hpp"

namespace tally::sim {

using enum Effect::Kind;

KeyModel open_key(const Viewpoint& at, const std::string& name, Type wanted) {
  KeyModel key = at.key(name);
  if (key.has_expired()) key.erase();
  if (wanted != Type::None && key.exists() && key.type() != wanted) throw Refusal{"WRONGTYPE"};
  return key;
}

void put(KeyModel& key, Effect effect) {
  if (effect.kind == Like && key.type() == Type::Likes) {
    for (const auto& [name, shown] : key.members()) effect.time = name == effect.member ? shown.time : effect.time;
  }
  key.write([&] {
    if (effect.kind == Text) {
      key.replace(effect.member, {Text, Increment});
    } else if (effect.kind == Add || effect.kind == GrowAdd) {
      key.replace(effect.member, {effect.kind});
    } else {
      key.replace(effect.member, {Like, Unlike, effect.kind});
    }
    key.add(effect);
  });
}

bool take(KeyModel& key, const std::string& member, Type type) {
  bool found = false;
  key.write([&] { found = type == Type::Set ? key.replace(member, {Add}) : key.replace(member, {Text, Increment}); });
  return found;
}

void set_keeping_deadline(KeyModel& key, const std::string& text) {
  key.write([&] {
    if (key.type() < Type::String) key.erase_members();
    key.replace({}, {Text, Increment});
    key.add({Text, {}, text});
  });
}

void set_text(KeyModel key, const std::string& text, Millis deadline) {
  set_keeping_deadline(key, text);
  deadline == no_deadline ? key.begin_life() : key.set_deadline(deadline, true);
}

namespace {

template <Type type, Effect::Kind kind>
Words put_members(const Viewpoint& at, const Words& command) {
  KeyModel key = open_key(at, command[1], type);
  const std::size_t stride = type == Type::Hash ? 2 : 1;
  std::size_t changed = 0;
  for (std::size_t index = 2; index < command.size(); index += stride) {
    const std::string& name = command[index];
    const auto is_shown = [&] { return key.type() == type && key.members().contains(name); };
    const bool before = is_shown();
    put(key, {.kind = kind, .member = name, .text = command[index + stride - 1], .time = at.now});
    changed += before != is_shown() ? 1 : 0;
  }
  return number_reply(changed);
}

template <Type type>
Words take_members(const Viewpoint& at, const Words& command) {
  KeyModel key = open_key(at, command[1], type);
  return number_reply(
      std::count_if(command.begin() + 2, command.end(), [&](const auto& name) { return take(key, name, type); }));
}

template <Millis unit>
Words set_string(const Viewpoint& at, const Words& command) {
  set_text(open_key(at, command[1]), command[2], unit == 0 ? no_deadline : at.now + unit * std::stoll(command[4]));
  return {"OK"};
}

Words set_strings(const Viewpoint& at, const Words& command) {
  for (std::size_t index = 1; index < command.size(); index += 2) {
    set_text(open_key(at, command[index]), command[index + 1], no_deadline);
  }
  return {"OK"};
}

Words set_keepttl(const Viewpoint& at, const Words& command) {
  KeyModel key = open_key(at, command[1]);
  set_keeping_deadline(key, command[2]);
  return {"OK"};
}

template <Type type, bool whole>
Words increment(const Viewpoint& at, const Words& command) {
  KeyModel key = open_key(at, command[1], type);
  const Member field = type == Type::Hash ? Member(command[2]) : std::nullopt;
  const std::string text = key.value(field).value_or("0");
  const std::optional<Amount> before = Amount::parse(text);
  if (!before || (whole && (!before->to_integer() || before->to_string() != text))) throw Refusal{"ERR"};
  const Amount by = command.size() == 2 ? Amount(1) : Amount::parse(command.back()).value_or(Amount());
  key.write([&] { key.add({.kind = Increment, .member = field, .amount = by}); });
  return {(*before + by).to_string()};
}

Words delete_keys(const Viewpoint& at, const Words& command) {
  return number_reply(std::count_if(command.begin() + 1, command.end(), [&](const std::string& name) {
    KeyModel key = open_key(at, name);
    const bool existed = key.exists();
    key.erase();
    return existed;
  }));
}

Words flush(const Viewpoint& at, const Words& /*command*/) {
  for (const auto& [name, effects] : at.history) at.key(name).erase(true);
  return {"OK"};
}

template <Millis unit>
Words expire(const Viewpoint& at, const Words& command) {
  KeyModel key = open_key(at, command[1]);
  const Millis deadline = unit == 0 ? no_deadline : at.now + unit * std::stoll(command[2]);
  const bool applies = key.exists() && (unit != 0 || key.deadline() != no_deadline);
  if (applies) key.set_deadline(deadline, false);
  return number_reply(applies);
}

}  // namespace

std::span<const CommandModel> write_rules() {
  static const CommandModel rules[] = {
      {split_words("LIKE key text"), 1, put_members<Type::Likes, Like>},
      {split_words("UNLIKE key text"), 1, put_members<Type::Likes, Unlike>},
      {split_words("UNLIKE.FOREVER key text"), 1, put_members<Type::Likes, Forever>},
      {split_words("GSADD key text"), 1, put_members<Type::GrowSet, GrowAdd>},
      {split_words("SADD key text"), 1, put_members<Type::Set, Add>},
      {split_words("SREM key text"), 1, take_members<Type::Set>},
      {split_words("HSET key text text"), 2, put_members<Type::Hash, Text>},
      {split_words("HDEL key text"), 1, take_members<Type::Hash>},
      {split_words("HINCRBY key text integer"), 0, increment<Type::Hash, true>},
      {split_words("HINCRBYFLOAT key text decimal"), 0, increment<Type::Hash, false>},
      {split_words("SET key text"), 0, set_string<0>},
      {split_words("SET key text PX positive"), 0, set_string<1>},
      {split_words("SET key text EX positive"), 0, set_string<1000>},
      {split_words("SET key text KEEPTTL"), 0, set_keepttl},
      {split_words("MSET key text"), 2, set_strings},
      {split_words("INCR key"), 0, increment<Type::String, true>},
      {split_words("INCRBY key integer"), 0, increment<Type::String, true>},
      {split_words("INCRBYFLOAT key decimal"), 0, increment<Type::String, false>},
      {split_words("DEL key"), 1, delete_keys},
      {split_words("FLUSHALL"), 0, flush},
      {split_words("PERSIST key"), 0, expire<0>},
      {split_words("PEXPIRE key positive"), 0, expire<1>},
      {split_words("EXPIRE key positive"), 0, expire<1000>},
  };
  return rules;
}

}  // namespace tally::sim
