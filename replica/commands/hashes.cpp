#include "crdt/value.hpp"
#include "replica/commands/scan.hpp"
#include "replica/commands/table.hpp"

namespace tally {
namespace {

/// Valid until the key is written, or another field is read.
std::optional<std::string_view> field_in(Call& call, KeyReader& key, Name field) {
  return key.exists() ? value::read(key.member(field), call.context.scratch) : std::nullopt;
}

/// Returns how many fields are new.
std::size_t set_fields(Call& call) {
  if (call.size() % 2 != 0) fail_arity(call.command);
  TypedWriter key(call, 1, Type::Hash, Event::HSet);
  std::size_t added = 0;
  for (std::size_t index = 2; index < call.size(); index += 2) {
    added += key.edit(call.name(index), [&](Draft& draft) {
      value::assign(draft, call[index + 1]);
      return value::exists(draft.cell()) ? 0 : 1;
    });
  }
  return added;
}

void hset(Call& call) { call.reply.integer(set_fields(call)); }

void hmset(Call& call) {
  set_fields(call);
  call.reply.ok();
}

void hsetnx(Call& call) {
  call.reply.integer(TypedWriter(call, 1, Type::Hash, Event::HSet).edit(call.name(2), [&](Draft& draft) {
    if (value::exists(draft.cell())) return false;
    value::assign(draft, call[3]);
    return true;
  }));
}

void hdel(Call& call) { edit_members(call, Type::Hash, Event::HDel, value::remove); }

void hget(Call& call) {
  TypedReader key(call, 1, Type::Hash);
  call.reply.bulk_or_null(field_in(call, key, call.name(2)));
}

void hmget(Call& call) {
  TypedReader key(call, 1, Type::Hash);
  call.reply.array(call.size() - 2);
  for (std::size_t index = 2; index < call.size(); ++index) {
    call.reply.bulk_or_null(field_in(call, key, call.name(index)));
  }
}

void hexists(Call& call) {
  TypedReader key(call, 1, Type::Hash);
  call.reply.integer(has_member(key, call.name(2)));
}

void hstrlen(Call& call) {
  TypedReader key(call, 1, Type::Hash);
  call.reply.integer(field_in(call, key, call.name(2)).value_or("").size());
}

void hlen(Call& call) { call.reply.integer(TypedReader(call, 1, Type::Hash).size()); }

template <bool with_names, bool with_values>
void all_fields(Call& call) {
  TypedReader key(call, 1, Type::Hash);
  (with_names && with_values) ? call.reply.map(key.size()) : call.reply.array(key.size());
  for_all_members(key, [&](Name name, const Cell& cell) {
    if (with_names) call.reply.bulk(name.text);
    if (with_values) call.reply.bulk_or_null(value::read(cell, call.context.scratch));
  });
}

void hscan(Call& call) { scan_members(call, Type::Hash); }

void hrandfield(Call& call) {
  const std::int64_t count = call.size() > 2 ? to_sample_size(call[2]) : 1;
  const bool with_values = call.size() > 3;
  if (with_values && (call.size() > 4 || !is_word(call[3], "withvalues"))) fail_syntax();
  if (with_values && std::abs(count) > std::numeric_limits<std::int64_t>::max() / 2) fail("ERR value is out of range");
  TypedReader key(call, 1, Type::Hash);
  if (call.size() == 2) return reply_name(call.reply, random_member(call, key));
  const std::vector<Name> fields = random_members(call, key, count);
  if (!with_values) return reply_names(call.reply, fields);
  call.reply.array(fields.size() * (call.reply.resp3() ? 1 : 2));
  std::size_t bytes = 0;
  for (const Name field : fields) {
    const std::string_view text = field_in(call, key, field).value_or("");
    if (count < 0) check_repeated_size(bytes += text.size());
    if (call.reply.resp3()) call.reply.array(2);
    call.reply.bulk(field.text);
    call.reply.bulk(text);
  }
}

}  // namespace

Family hash_commands() {
  static constexpr Command rows[] = {
      {"hset", hset, -4, flag::writes, at(1), from(2, 2), "key field value [field value ...]",
       "Sets fields, and returns how many are new."},
      {"hmset", hmset, -4, flag::writes, at(1), from(2, 2), "key field value [field value ...]",
       "Sets fields, and returns OK."},
      {"hsetnx", hsetnx, 4, flag::writes, at(1), at(2), "key field value", "Sets a field if it is absent.", always},
      {"hdel", hdel, -3, flag::writes, at(1), from(2), "key field [field ...]",
       "Removes fields, and returns how many there were."},
      {"hget", hget, 3, flag::reads, at(1), at(2), "key field", "Returns a field's value."},
      {"hmget", hmget, -3, flag::reads, at(1), from(2), "key field [field ...]", "Returns several fields' values."},
      {"hexists", hexists, 3, flag::reads, at(1), at(2), "key field", "Says whether a field is present."},
      {"hstrlen", hstrlen, 3, flag::reads, at(1), at(2), "key field", "Returns the length of a field's value."},
      {"hlen", hlen, 2, flag::reads, at(1), none, "key", "Counts fields, in constant time."},
      {"hgetall", all_fields<true, true>, 2, flag::reads, at(1), none, "key", "Returns all fields with their values."},
      {"hkeys", all_fields<true, false>, 2, flag::reads, at(1), none, "key", "Returns all fields' names."},
      {"hvals", all_fields<false, true>, 2, flag::reads, at(1), none, "key", "Returns all fields' values."},
      {"hscan", hscan, -3, flag::reads, at(1), none, "key cursor [MATCH pattern] [COUNT n] [NOVALUES]",
       "Pages through fields."},
      {"hrandfield", hrandfield, -2, flag::reads, at(1), none, "key [count [WITHVALUES]]",
       "Returns random fields. A negative count allows repeats."},
  };
  return rows;
}

}  // namespace tally
