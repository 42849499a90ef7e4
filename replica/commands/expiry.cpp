#include <fmt/core.h>

#include "replica/commands/deadlines.hpp"
#include "replica/commands/table.hpp"
#include "replica/key.hpp"

namespace tally {
namespace {

struct ExpireOptions {
  explicit ExpireOptions(const Call& call) {
    for (const std::string_view option : call.request.subspan(3)) {
      if (is_word(option, "nx")) {
        if_none = true;
      } else if (is_word(option, "xx")) {
        if_any = true;
      } else if (is_word(option, "gt")) {
        if_later = true;
      } else if (is_word(option, "lt")) {
        if_sooner = true;
      } else {
        fail(fmt::format("ERR Unsupported option {}", excerpt(option)));
      }
    }
    if (if_none && (if_any || if_later || if_sooner)) {
      fail("ERR NX and XX, GT or LT options at the same time are not compatible");
    }
    if (if_later && if_sooner) fail("ERR GT and LT options at the same time are not compatible");
  }

  [[nodiscard]] bool allow(Millis before, Millis after) const {
    const bool had_one = before != lifetime::never;
    return !(had_one ? if_none : if_any) && (!if_later || after > before) && (!if_sooner || after < before);
  }

  bool if_none = false;
  bool if_any = false;
  bool if_later = false;
  bool if_sooner = false;
};

template <TimeForm form>
void expire(Call& call) {
  const ExpireOptions options(call);
  const Millis deadline = to_deadline(call, call[2], form, std::numeric_limits<std::int64_t>::min());
  const bool passed = deadline <= call.now();
  KeyWriter key(call.context.keyspace, call.name(1), passed ? Event::Expired : Event::Expire);
  const bool allowed = key.exists() && options.allow(key.deadline(), deadline);
  if (allowed) passed ? key.erase() : key.set_deadline(deadline);
  call.reply.integer(allowed);
}

template <TimeForm form>
void time_to_live(Call& call) {
  const KeyReader key(call.context.keyspace, call.name(1));
  if (!key.exists()) return call.reply.integer(-2);
  if (key.deadline() == lifetime::never) return call.reply.integer(-1);
  const auto time = static_cast<std::uint64_t>(std::max<Millis>(key.deadline() - (form.relative ? call.now() : 0), 0));
  call.reply.integer((time + form.unit / 2) / form.unit);
}

void persist(Call& call) {
  KeyWriter key(call.context.keyspace, call.name(1), Event::Persist);
  const bool had_one = key.exists() && key.deadline() != lifetime::never;
  if (had_one) key.set_deadline(lifetime::never);
  call.reply.integer(had_one);
}

}  // namespace

Millis to_deadline(const Call& call, std::string_view time, TimeForm form, std::int64_t least) {
  const std::int64_t number = to_integer(time);
  Millis deadline = 0;
  if (number < least || __builtin_mul_overflow(number, form.unit, &deadline) ||
      __builtin_add_overflow(deadline, form.relative ? call.now() : 0, &deadline)) {
    fail(fmt::format("ERR invalid expire time in '{}' command", call.command.name));
  }
  return std::min(deadline, lifetime::never - 1);
}

Family expiry_commands() {
  static constexpr Command rows[] = {
      {"expire", expire<in_seconds>, -3, flag::writes, at(1), none, "key seconds [NX|XX|GT|LT]",
       "Sets a key's deadline, in seconds from now."},
      {"pexpire", expire<in_millis>, -3, flag::writes, at(1), none, "key ms [NX|XX|GT|LT]",
       "Sets a key's deadline, in milliseconds from now."},
      {"expireat", expire<at_seconds>, -3, flag::writes, at(1), none, "key unix-seconds [NX|XX|GT|LT]",
       "Sets a key's deadline, in Unix seconds."},
      {"pexpireat", expire<at_millis>, -3, flag::writes, at(1), none, "key unix-ms [NX|XX|GT|LT]",
       "Sets a key's deadline, in Unix milliseconds."},
      {"ttl", time_to_live<in_seconds>, 2, flag::reads, at(1), none, "key",
       "Returns the seconds left: -1 with no deadline, -2 with no key."},
      {"pttl", time_to_live<in_millis>, 2, flag::reads, at(1), none, "key", "Returns the milliseconds left."},
      {"expiretime", time_to_live<at_seconds>, 2, flag::reads, at(1), none, "key",
       "Returns the deadline in Unix seconds."},
      {"pexpiretime", time_to_live<at_millis>, 2, flag::reads, at(1), none, "key",
       "Returns the deadline in Unix milliseconds."},
      {"persist", persist, 2, flag::writes, at(1), none, "key", "Removes a key's deadline."},
  };
  return rows;
}

}  // namespace tally
