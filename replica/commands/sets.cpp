#include "crdt/add_wins_set.hpp"
#include "crdt/grow_set.hpp"
#include "replica/commands/scan.hpp"
#include "replica/commands/table.hpp"

namespace tally {
namespace {

void gsadd(Call& call) { edit_members(call, Type::GrowSet, Event::GSAdd, grow_set::add); }

void sadd(Call& call) { edit_members(call, Type::Set, Event::SAdd, add_wins_set::add); }

void srem(Call& call) { edit_members(call, Type::Set, Event::SRem, add_wins_set::remove); }

void scard(Call& call) { call.reply.integer(TypedReader(call, 1, Type::Set).size()); }

void sismember(Call& call) {
  TypedReader key(call, 1, Type::Set);
  call.reply.integer(has_member(key, call.name(2)));
}

void smismember(Call& call) {
  TypedReader key(call, 1, Type::Set);
  call.reply.array(call.size() - 2);
  for (std::size_t index = 2; index < call.size(); ++index) call.reply.integer(has_member(key, call.name(index)));
}

void smembers(Call& call) {
  TypedReader key(call, 1, Type::Set);
  call.reply.set(key.size());
  for_all_members(key, [&](Name name, const Cell& /*cell*/) { call.reply.bulk(name.text); });
}

void sscan(Call& call) { scan_members(call, Type::Set); }

void srandmember(Call& call) {
  if (call.size() > 3) fail_syntax();
  const std::int64_t count = call.size() == 3 ? to_sample_size(call[2]) : 1;
  TypedReader key(call, 1, Type::Set);
  if (call.size() == 2) return reply_name(call.reply, random_member(call, key));
  reply_names(call.reply, random_members(call, key, count));
}

void pop(Call& call, KeyWriter& key, std::span<const Name> members) {
  std::size_t bytes = 0;
  for (const Name member : members) bytes += member.text.size() + bytes_per_argument;
  // A missing key may just have been deleted as expired, and a refusal must not follow that.
  if (key.exists()) call.reserve(bytes);
  for (const Name member : members) {
    call.reply.bulk(member.text);
    key.edit(member, add_wins_set::remove);
  }
}

void spop(Call& call) {
  if (call.size() > 3) fail_syntax();
  const bool counted = call.size() == 3;
  const std::uint64_t count = counted ? to_count(call[2], 0, "ERR value is out of range, must be positive") : 1;
  TypedWriter key(call, 1, Type::Set, Event::SPop);
  if (!counted) {
    const std::optional<Name> member = random_member(call, key);
    return member ? pop(call, key, {&*member, 1}) : call.reply.null();
  }
  const std::vector<Name> members = random_members(call, key, static_cast<std::int64_t>(count));
  call.reply.set(members.size());
  pop(call, key, members);
}

void smove(Call& call) {
  TypedWriter source(call, 1, Type::Set, Event::SRem);
  const Name member = call.name(3);
  if (!source.exists() || call[1] == call[2]) return call.reply.integer(has_member(source, member));
  TypedWriter destination(call, 2, Type::Set, Event::SAdd);
  const bool moved = source.edit(member, add_wins_set::remove);
  if (moved) destination.edit(member, add_wins_set::add);
  call.reply.integer(moved);
}

}  // namespace

Family set_commands() {
  static constexpr Command rows[] = {
      {"gsadd", gsadd, -3, flag::writes, at(1), from(2), "key member [member ...]",
       "Adds members to a grow-only set, from which none can be removed."},
      {"sadd", sadd, -3, flag::writes, at(1), from(2), "key member [member ...]",
       "Adds members, and returns how many are new."},
      {"srem", srem, -3, flag::writes, at(1), from(2), "key member [member ...]",
       "Removes members, and returns how many there were."},
      {"spop", spop, -2, flag::writes, at(1), none, "key [count]", "Removes random members and returns them.", always},
      {"smove",
       smove,
       4,
       flag::writes,
       {1, 2, 1},
       at(3),
       "source destination member",
       "Moves a member to another set."},
      {"scard", scard, 2, flag::reads, at(1), none, "key", "Counts members or likes, in constant time."},
      {"sismember", sismember, 3, flag::reads, at(1), at(2), "key member", "Says whether a member is present."},
      {"smismember", smismember, -3, flag::reads, at(1), from(2), "key member [member ...]",
       "Says for each member whether it is present."},
      {"smembers", smembers, 2, flag::reads, at(1), none, "key", "Returns all members."},
      {"sscan", sscan, -3, flag::reads, at(1), none, "key cursor [MATCH pattern] [COUNT n]", "Pages through members."},
      {"srandmember", srandmember, -2, flag::reads, at(1), none, "key [count]",
       "Returns random members. A negative count allows repeats."},
  };
  return rows;
}

}  // namespace tally
