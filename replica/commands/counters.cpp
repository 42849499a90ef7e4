// Counters in strings and in hash fields. An increment travels as its amount, so concurrent ones add up.
#include <array>
#include <charconv>
#include <cmath>

#include "crdt/value.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/typed_key.hpp"

namespace tally {
namespace {

/// `cell` is null if there is no value yet.
std::int64_t integer_after(const Cell* cell, std::int64_t by, std::string_view error) {
  const std::optional<std::int64_t> before = cell != nullptr ? value::read_integer(*cell) : 0;
  if (!before) fail(error);
  std::int64_t after = 0;
  if (__builtin_add_overflow(*before, by, &after)) fail("ERR increment or decrement would overflow");
  return after;
}

/// 17 places, less the trailing zeros. fmt 9 would start some large numbers with a zero.
std::string float_text(long double number) {
  constexpr int places = 17;
  std::array<char, std::numeric_limits<long double>::max_exponent10 + places + 4> digits;
  char* const end = std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed, places).ptr;
  std::string_view text(digits.data(), end);
  text = text.substr(0, text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.remove_suffix(1);
  return std::string(text == "-0" ? "0" : text);
}

struct FloatStep {
  /// What Valkey would store.
  std::string text;
  /// The increment that leads there. Empty if a number is beyond an Amount, so that the text must be assigned.
  std::optional<Amount> by;
};

FloatStep float_step(Call& call, const Cell* cell, std::string_view by, std::string_view error) {
  const std::string_view before = cell != nullptr ? value::read(*cell, call.context.scratch).value_or("0") : "0";
  const long double number = to_float(before, error);
  const long double sum = number + to_float(by);
  if (!std::isfinite(sum)) fail("ERR increment would produce NaN or Infinity");
  const std::string text = float_text(sum);
  const auto old_amount = Amount::parse(before);
  const auto new_amount = Amount::parse(text);
  return {text, old_amount && new_amount ? std::optional(*new_amount - *old_amount) : std::nullopt};
}

void count_by(Call& call, std::int64_t by) {
  TypedWriter key(call, 1, Type::String, Event::IncrBy);
  call.reply.integer(integer_after(key.exists() ? &key.head() : nullptr, by, not_an_integer));
  key.increment(Amount(by));
}

void incr(Call& call) { count_by(call, 1); }

void decr(Call& call) { count_by(call, -1); }

void incrby(Call& call) { count_by(call, to_integer(call[2])); }

void decrby(Call& call) {
  const std::int64_t by = to_integer(call[2]);
  if (by == std::numeric_limits<std::int64_t>::min()) fail("ERR decrement would overflow");
  count_by(call, -by);
}

void incrbyfloat(Call& call) {
  TypedWriter key(call, 1, Type::String, Event::IncrByFloat);
  const FloatStep step = float_step(call, key.exists() ? &key.head() : nullptr, call[2], not_a_float);
  step.by ? key.increment(*step.by) : key.set_keeping_deadline(step.text);
  call.reply.bulk(step.text);
}

const Cell* if_valued(const Cell& cell) { return value::exists(cell) ? &cell : nullptr; }

void hincrby(Call& call) {
  const std::int64_t by = to_integer(call[3]);
  TypedWriter key(call, 1, Type::Hash, Event::HIncrBy);
  call.reply.integer(key.edit(call.name(2), [&](Draft& draft) {
    const std::int64_t after = integer_after(if_valued(draft.cell()), by, "ERR hash value is not an integer");
    value::increment(draft, Amount(by));
    return after;
  }));
}

void hincrbyfloat(Call& call) {
  if (std::isinf(to_float(call[3]))) fail("ERR value is NaN or Infinity");
  TypedWriter key(call, 1, Type::Hash, Event::HIncrByFloat);
  const Cell cell = key.member(call.name(2));
  const FloatStep step = float_step(call, if_valued(cell), call[3], "ERR hash value is not a float");
  key.edit(call.name(2), [&](Draft& draft) {
    step.by ? value::increment(draft, *step.by) : value::assign(draft, step.text);
    return true;
  });
  call.reply.bulk(step.text);
}

}  // namespace

Family counter_commands() {
  static constexpr Command rows[] = {
      {"incr", incr, 2, flag::writes, at(1), none, "key", "Adds 1. Increments from all nodes count."},
      {"decr", decr, 2, flag::writes, at(1), none, "key", "Subtracts 1."},
      {"incrby", incrby, 3, flag::writes, at(1), none, "key integer", "Adds an integer."},
      {"decrby", decrby, 3, flag::writes, at(1), none, "key integer", "Subtracts an integer."},
      {"incrbyfloat", incrbyfloat, 3, flag::writes, at(1), none, "key number", "Adds a decimal number."},
  };
  return rows;
}

Family field_counter_commands() {
  static constexpr Command rows[] = {
      {"hincrby", hincrby, 4, flag::writes, at(1), at(2), "key field integer",
       "Adds an integer to a field. Increments from all nodes count."},
      {"hincrbyfloat", hincrbyfloat, 4, flag::writes, at(1), at(2), "key field number",
       "Adds a decimal number to a field."},
  };
  return rows;
}

}  // namespace tally
