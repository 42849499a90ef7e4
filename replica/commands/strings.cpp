#include "crdt/value.hpp"
#include "replica/commands/deadlines.hpp"
#include "replica/commands/set_options.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/typed_key.hpp"

namespace tally {
namespace {

/// Valid until the key is written, or another is read.
std::optional<std::string_view> string_in(Call& call, const KeyReader& key) {
  return key.type() == Type::String ? value::read(key.head(), call.context.scratch) : std::nullopt;
}

void get_string(Call& call) {
  const TypedReader key(call, 1, Type::String);
  call.reply.bulk_or_null(string_in(call, key));
}

void mget(Call& call) {
  call.reply.array(call.size() - 1);
  for (std::size_t index = 1; index < call.size(); ++index) {
    const KeyReader key(call.context.keyspace, call.name(index));
    ++(key.exists() ? call.context.statistics.hits : call.context.statistics.misses);
    call.reply.bulk_or_null(string_in(call, key));
  }
}

void versions(Call& call) {
  const TypedReader key(call, 1, Type::String);
  call.reply.bulks(key.exists() ? value::versions(key.head()) : std::vector<std::string>());
}

bool passes(Call& call, const KeyReader& key, const SetOptions& options) {
  using Test = SetOptions::Test;
  if (options.test == Test::Equal) return string_in(call, key) == options.expected;
  return options.test == Test::None || key.exists() == (options.test == Test::Present);
}

void set_with(Call& call, const SetOptions& options) {
  const Millis deadline = options.deadline(call);
  const bool passed = deadline != lifetime::never && deadline <= call.now();
  KeyWriter key(call.context.keyspace, call.name(1), passed ? Event::Expired : Event::Set);
  const bool reads = options.returns_old || options.test == SetOptions::Test::Equal;
  if (reads && key.exists() && key.type() != Type::String) fail_wrong_type(key.type(), Type::String);
  const bool allowed = passes(call, key, options);
  if (options.returns_old) {
    call.reply.bulk_or_null(string_in(call, key));
  } else {
    allowed ? call.reply.ok() : call.reply.null();
  }
  if (!allowed) return;
  if (passed) return key.erase();
  options.life == SetOptions::Life::Keep ? key.set_keeping_deadline(call[2]) : key.set(call[2], deadline);
}

void set_string(Call& call) {
  if (call.size() == 3) {
    KeyWriter(call.context.keyspace, call.name(1), Event::Set).set(call[2]);
    return call.reply.ok();
  }
  const auto options = SetOptions::parse(call.request.subspan(3), true);
  if (!options) fail_syntax();
  set_with(call, *options);
}

bool is_conditional_set(const SessionState& /*state*/, Request request) {
  if (request.size() == 3) return false;
  const auto options = SetOptions::parse(request.subspan(3), true);
  return options && (options->test == SetOptions::Test::Absent || options->test == SetOptions::Test::Equal);
}

void getset(Call& call) {
  SetOptions options;
  options.returns_old = true;
  set_with(call, options);
}

template <TimeForm form>
void set_expiring(Call& call) {
  const Millis deadline = to_deadline(call, call[2], form, 1);
  KeyWriter(call.context.keyspace, call.name(1), Event::Set).set(call[3], deadline);
  call.reply.ok();
}

void set_pairs(Call& call) {
  for (std::size_t index = 1; index < call.size(); index += 2) {
    KeyWriter(call.context.keyspace, call.name(index), Event::Set).set(call[index + 1]);
  }
}

void mset(Call& call) {
  if (call.size() % 2 == 0) fail_arity(call.command);
  set_pairs(call);
  call.reply.ok();
}

void msetnx(Call& call) {
  if (call.size() % 2 == 0) fail_arity(call.command);
  for (std::size_t index = 1; index < call.size(); index += 2) {
    if (KeyReader(call.context.keyspace, call.name(index)).exists()) return call.reply.integer(0);
  }
  set_pairs(call);
  call.reply.integer(1);
}

void getdel(Call& call) {
  TypedWriter key(call, 1, Type::String, Event::Del);
  call.reply.bulk_or_null(string_in(call, key));
  if (key.exists()) key.erase();
}

void delifeq(Call& call) {
  TypedWriter key(call, 1, Type::String, Event::Del);
  const bool equal = string_in(call, key) == call[2];
  if (equal) key.erase();
  call.reply.integer(equal);
}

void getex(Call& call) {
  const auto options = SetOptions::parse(call.request.subspan(2), false);
  if (!options) fail_syntax();
  const Millis deadline = options->deadline(call);
  TypedWriter key(call, 1, Type::String, deadline == lifetime::never ? Event::Persist : Event::Expire);
  call.reply.bulk_or_null(string_in(call, key));
  if (!key.exists() || options->life == SetOptions::Life::Default) return;
  if (deadline <= call.now()) {
    key.announce(Event::Expired);
    key.erase();
  } else if (deadline != lifetime::never || key.deadline() != lifetime::never) {
    key.set_deadline(deadline);
  }
}

void string_length(Call& call) {
  const TypedReader key(call, 1, Type::String);
  call.reply.integer(string_in(call, key).value_or("").size());
}

void getrange(Call& call) {
  std::int64_t first = to_integer(call[2]);
  std::int64_t last = to_integer(call[3]);
  const TypedReader key(call, 1, Type::String);
  const std::string_view text = string_in(call, key).value_or("");
  const auto size = static_cast<std::int64_t>(text.size());
  if (last < 0 && first < 0 && first > last) return call.reply.bulk("");
  if (first < 0) first = std::max<std::int64_t>(size + first, 0);
  if (last < 0) last = std::max<std::int64_t>(size + last, 0);
  last = std::min(last, size - 1);
  call.reply.bulk(first > last ? "" : text.substr(first, last - first + 1));
}

/// Writes `part` at `offset`, after zero bytes if that is past the end, and replies with the new length.
void overwrite(Call& call, KeyWriter& key, std::string_view old, std::size_t offset, std::string_view part) {
  const std::size_t size = std::max(old.size(), offset + part.size());
  check_value_size(size);
  // A missing key may just have been deleted as expired, so its room was reserved before.
  if (key.exists()) call.reserve(size);
  std::string text(old);
  text.resize(size);
  text.replace(offset, part.size(), part);
  key.set_keeping_deadline(text);
  call.reply.integer(size);
}

void append(Call& call) {
  TypedWriter key(call, 1, Type::String, Event::Append);
  const std::string_view old = string_in(call, key).value_or("");
  overwrite(call, key, old, old.size(), call[2]);
}

void setrange(Call& call) {
  const std::int64_t offset = to_integer(call[2]);
  if (offset < 0) fail("ERR offset is out of range");
  const std::size_t end = static_cast<std::size_t>(offset) + call[3].size();
  if (!call[3].empty() && end <= max_value_bytes) call.reserve(end);
  TypedWriter key(call, 1, Type::String, Event::SetRange);
  const std::string_view old = string_in(call, key).value_or("");
  if (call[3].empty()) return call.reply.integer(old.size());
  overwrite(call, key, old, static_cast<std::size_t>(offset), call[3]);
}

}  // namespace

Family string_commands() {
  static constexpr Command rows[] = {
      {"get", get_string, 2, flag::reads, at(1), none, "key", "Returns a string."},
      {"mget", mget, -2, flag::reads, from(1), none, "key [key ...]", "Returns several strings."},
      {"versions", versions, 2, flag::reads, at(1), none, "key",
       "Returns a string's concurrent values, the winner first."},
      {"set", set_string, -3, flag::writes, at(1), none,
       "key value [NX|XX|IFEQ old] [GET] [EX seconds|PX ms|EXAT unix-seconds|PXAT unix-ms|KEEPTTL]",
       "Makes a key a string, whatever it was. It is conditional with NX or IFEQ.", is_conditional_set},
      {"setnx", msetnx, 3, flag::writes, at(1), none, "key value", "Sets a string if the key is absent.", always},
      {"setex", set_expiring<in_seconds>, 4, flag::writes, at(1), none, "key seconds value",
       "Sets a string that expires."},
      {"psetex", set_expiring<in_millis>, 4, flag::writes, at(1), none, "key ms value",
       "Sets a string that expires, in milliseconds."},
      {"mset", mset, -3, flag::writes, from(1, 2), none, "key value [key value ...]", "Sets several strings."},
      {"msetnx", msetnx, -3, flag::writes, from(1, 2), none, "key value [key value ...]",
       "Sets several strings if all the keys are absent.", always},
      {"getset", getset, 3, flag::writes, at(1), none, "key value", "Sets a string and returns the old one."},
      {"getdel", getdel, 2, flag::writes, at(1), none, "key", "Returns a string and deletes it.", always},
      {"getex", getex, -2, flag::writes, at(1), none, "key [EX seconds|PX ms|EXAT unix-seconds|PXAT unix-ms|PERSIST]",
       "Returns a string and changes its deadline."},
      {"delifeq", delifeq, 3, flag::writes, at(1), none, "key value", "Deletes a string if it has this value.", always},
      {"strlen", string_length, 2, flag::reads, at(1), none, "key", "Returns a string's length in bytes."},
      {"getrange", getrange, 4, flag::reads, at(1), none, "key first last",
       "Returns part of a string. Negative offsets count from the end."},
      {"append", append, 3, flag::writes, at(1), none, "key value", "Adds to the end of a string."},
      {"setrange", setrange, 4, flag::writes, at(1), none, "key offset value", "Overwrites part of a string."},
  };
  return rows;
}

}  // namespace tally
