#include "tools/sim/command_model.hpp"

#include <algorithm>

#include "tools/sim/command_rules.hpp"

namespace tally::sim {
namespace {

bool is_named(const Words& command, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return same_word(command[0], name); });
}

bool is_small(std::string_view word, bool may_have_fraction) {
  const std::optional<Amount> number = Amount::parse(word);
  if (!number || word.size() > 15 || number->to_string() != word) return false;
  // Floating point is exact on quarters, so the model needs none.
  return (may_have_fraction ? *number + *number + *number + *number : *number).to_integer().has_value();
}

bool suits(std::string_view word, std::string_view placeholder) {
  if (placeholder == "key" || placeholder == "text") return true;
  if (placeholder == "integer" || placeholder == "decimal") return is_small(word, placeholder == "decimal");
  if (placeholder == "positive") return is_small(word, false) && word[0] != '-' && word != "0";
  return same_word(word, placeholder);
}

const std::string& placeholder_at(const CommandModel& model, std::size_t index) {
  const std::size_t size = model.form.size();
  return model.form[index < size ? index : size - model.repeats + (index - size) % model.repeats];
}

void flatten(const RespValue& reply, Words& words) {
  if (reply.is_aggregate()) {
    for (const RespValue& item : reply.items) flatten(item, words);
  } else if (reply.type == RespValue::Type::Integer) {
    words.push_back(std::to_string(reply.integer));
  } else {
    words.push_back(reply.is_null() ? "nil" : reply.text.substr(0, reply.is_error() ? reply.text.find(' ') : -1));
  }
}

/// Sorts the pairs of words from `first` on by their first words, but only within runs whose second words `tie`.
void sort_pairs(Words& words, std::size_t first, bool (*tie)(const std::string&, const std::string&)) {
  for (std::size_t start = first, end = first; start + 1 < words.size(); start = end) {
    std::multimap<std::string, std::string> run;
    for (; end + 1 < words.size() && tie(words[start + 1], words[end + 1]); end += 2)
      run.emplace(words[end], words[end + 1]);
    for (const auto& [name, value] : run) {
      words[start++] = name;
      words[start++] = value;
    }
  }
}

}  // namespace

bool same_word(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return (x | ' ') == (y | ' '); });
}

Words CommandModel::predict(const Viewpoint& at, const Words& command) const {
  try {
    return run(at, command);
  } catch (const Refusal& refusal) {
    return {refusal.code};
  }
}

bool CommandModel::matches(const Words& command) const {
  if (command.size() < form.size()) return false;
  const std::size_t more = command.size() - form.size();
  if ((repeats == 0 ? more : more % repeats) != 0) return false;
  for (std::size_t index = 0; index < command.size(); ++index) {
    if (!suits(command[index], placeholder_at(*this, index))) return false;
  }
  return true;
}

Words CommandModel::keys_of(const Words& command) const {
  Words keys;
  for (std::size_t index = 1; index < command.size(); ++index) {
    if (placeholder_at(*this, index) == "key") keys.push_back(command[index]);
  }
  return keys;
}

const CommandModel* find_model(const Words& command) {
  for (const auto rules : {read_rules(), write_rules(), copy_rules(), like_rules()}) {
    const auto found = std::ranges::find_if(rules, [&](const CommandModel& model) { return model.matches(command); });
    if (found != rules.end()) return &*found;
  }
  return nullptr;
}

Words reply_words(const Words& command, const RespValue& reply) {
  Words words;
  flatten(reply, words);
  if (is_named(command, {"SMEMBERS", "SUNION", "SINTER", "SDIFF", "KEYS", "HKEYS"})) std::ranges::sort(words);
  if (is_named(command, {"HGETALL"})) sort_pairs(words, 0, [](const auto&, const auto&) { return true; });
  if (is_named(command, {"LIKES", "LIKED"})) sort_pairs(words, 1, [](const auto& a, const auto& b) { return a == b; });
  return words;
}

}  // namespace tally::sim
