#include "tools/sim/key_model.hpp"

#include <algorithm>
#include <array>

namespace tally::sim {
namespace {

using enum Effect::Kind;

constexpr std::array types_by_precedence{Type::Likes, Type::GrowSet, Type::Set, Type::Hash, Type::String};

Type type_made_by(const Effect& effect) {
  if (effect.kind == Like) return Type::Likes;
  if (effect.kind == GrowAdd) return Type::GrowSet;
  if (effect.kind == Add) return Type::Set;
  if (effect.kind == Text || effect.kind == Increment) return effect.member ? Type::Hash : Type::String;
  return Type::None;
}

}  // namespace

KeyModel::KeyModel(Effects& effects, FunctionRef<const VersionVector&(const Member&)> seen, Millis now, Stamp operation)
    : effects_(effects), now_(now), operation_(operation) {
  for (std::size_t place = 0; place < effects.size(); ++place) {
    const Effect& effect = effects[place];
    const auto is_seen = [&vector = seen(effect.member)](Stamp stamp) { return vector.covers(stamp); };
    if (std::ranges::none_of(effect.replaced_by, is_seen) && is_seen(effect.operation)) live_.push_back(place);
  }
  std::ranges::sort(live_, {}, [&](std::size_t place) { return std::pair(effects[place].order, place); });
}

bool KeyModel::has_clash() const {
  return std::ranges::count_if(types_by_precedence, [&](Type type) { return holds(type); }) > 1;
}

Millis KeyModel::deadline() const {
  const std::vector<std::size_t> origins = places_of(Origin);
  std::vector<std::size_t> unnamed = origins;
  std::optional<Millis> longest;
  for (const std::size_t place : places_of(Deadline)) {
    const Effect& deadline = effects_[place];
    const auto is_named = [&](std::size_t origin) { return std::ranges::count(deadline.origins, origin) > 0; };
    if (deadline.with_value || std::ranges::any_of(origins, is_named)) longest = std::max(longest, {deadline.time});
    std::erase_if(unnamed, is_named);
  }
  return longest && unnamed.empty() ? *longest : no_deadline;
}

std::optional<std::string> KeyModel::value(const Member& member) const {
  if (type() != (member ? Type::Hash : Type::String)) return std::nullopt;
  std::optional<std::string> text;
  std::optional<Amount> increments;
  for (const std::size_t place : live_) {
    const Effect& effect = effects_[place];
    if (effect.member != member) continue;
    if (effect.kind == Text) text = effect.text;
    if (effect.kind == Increment) increments = increments.value_or(Amount()) + effect.amount;
  }
  const std::optional<Amount> base = Amount::parse(text.value_or("0"));
  return increments && base ? (*base + *increments).to_string() : text;
}

std::vector<std::string> KeyModel::versions() const {
  const std::optional<std::string> shown = value({});
  if (!shown) return {};
  std::vector<std::string> texts;
  for (const std::size_t place : places_of(Text)) {
    if (!effects_[place].member) texts.insert(texts.begin(), effects_[place].text);
  }
  texts.resize(std::max<std::size_t>(texts.size(), 1));
  texts[0] = *shown;
  return texts;
}

bool KeyModel::has(const Member& member, std::initializer_list<Effect::Kind> kinds) const {
  return std::ranges::any_of(live_, [&](std::size_t place) {
    return effects_[place].member == member && std::ranges::count(kinds, effects_[place].kind) > 0;
  });
}

void KeyModel::write(FunctionRef<void()> change) {
  const bool existed = stored_type() != Type::None;
  change();
  const bool remains = stored_type() != Type::None;
  if (remains && !existed) begin_life();
  if (existed && !remains) replace({}, {Origin, Deadline});
}

void KeyModel::add(Effect effect) {
  effect.operation = effect.order = operation_;
  live_.push_back(effects_.size());
  effects_.push_back(std::move(effect));
}

bool KeyModel::replace(const Member& member, std::initializer_list<Effect::Kind> kinds) {
  return replace_if(
      [&](const Effect& effect) { return effect.member == member && std::ranges::count(kinds, effect.kind) > 0; });
}

void KeyModel::erase(bool forevers) {
  replace_if([&](const Effect& effect) { return forevers || effect.kind != Forever; });
}

void KeyModel::erase_members() {
  replace_if([](const Effect& effect) { return effect.member && effect.kind != Forever; });
}

void KeyModel::begin_life() {
  replace({}, {Origin, Deadline});
  add({Origin});
}

void KeyModel::set_deadline(Millis deadline, bool with_value) {
  replace({}, {Deadline});
  if (places_of(Origin).empty()) add({Origin});
  add({.kind = Deadline, .time = deadline, .with_value = with_value, .origins = places_of(Origin)});
}

Type KeyModel::stored_type() const {
  const auto* found = std::ranges::find_if(types_by_precedence, [&](Type type) { return holds(type); });
  return found == types_by_precedence.end() ? Type::None : *found;
}

std::map<std::string, Effect> KeyModel::members_as(Type type) const {
  std::map<std::string, Effect> members;
  for (const std::size_t place : live_) {
    const Effect& effect = effects_[place];
    if (type == Type::None || !effect.member || type_made_by(effect) != type) continue;
    if (type != Type::Likes || is_shown_like(effect)) members[*effect.member] = effect;
  }
  return members;
}

bool KeyModel::holds(Type type) const {
  return std::ranges::any_of(live_, [&](std::size_t place) {
    return type_made_by(effects_[place]) == type && (type != Type::Likes || is_shown_like(effects_[place]));
  });
}

bool KeyModel::is_shown_like(const Effect& effect) const {
  return std::ranges::none_of(live_, [&](std::size_t place) {
    const Effect& other = effects_[place];
    return (other.kind == Forever || (other.kind == Unlike && other.order > effect.order)) &&
           other.member == effect.member;
  });
}

std::vector<std::size_t> KeyModel::places_of(Effect::Kind kind) const {
  std::vector<std::size_t> places;
  for (const std::size_t place : live_) {
    if (effects_[place].kind == kind) places.push_back(place);
  }
  return places;
}

bool KeyModel::replace_if(FunctionRef<bool(const Effect&)> unwanted) {
  const auto replace_one = [&](std::size_t place) {
    if (!unwanted(effects_[place])) return false;
    effects_[place].replaced_by.push_back(operation_);
    return true;
  };
  return std::erase_if(live_, replace_one) > 0;
}

}  // namespace tally::sim
