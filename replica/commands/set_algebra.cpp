#include <deque>
#include <unordered_set>

#include "crdt/add_wins_set.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/typed_key.hpp"

namespace tally {
namespace {

/// Returns false once it has had enough.
using MemberSink = FunctionRef<bool(Name)>;
using Operands = std::deque<TypedReader>;
using SetOperation = void (*)(Operands&, MemberSink);

Operands open_operands(Call& call, std::size_t first, std::size_t end) {
  Operands sets;
  for (std::size_t index = first; index < end; ++index) sets.emplace_back(call, index, Type::Set);
  return sets;
}

void intersect(Operands& sets, MemberSink sink) {
  TypedReader& smallest = *std::ranges::min_element(sets, {}, &KeyReader::size);
  smallest.each_member(0, [&](Name name, const Cell& /*cell*/) {
    const auto holds = [&](TypedReader& set) { return &set == &smallest || has_member(set, name); };
    return !std::ranges::all_of(sets, holds) || sink(name);
  });
}

void unite(Operands& sets, MemberSink sink) {
  std::unordered_set<std::string> seen;
  for (TypedReader& set : sets) {
    for_all_members(set, [&](Name name, const Cell& /*cell*/) {
      if (seen.emplace(name.text).second) sink(name);
    });
  }
}

void subtract(Operands& sets, MemberSink sink) {
  for_all_members(sets.front(), [&](Name name, const Cell& /*cell*/) {
    const auto holds = [&](TypedReader& set) { return has_member(set, name); };
    if (std::none_of(sets.begin() + 1, sets.end(), holds)) sink(name);
  });
}

void combine(Call& call, SetOperation operation, std::size_t first, const auto& take) {
  Operands sets = open_operands(call, first, call.size());
  operation(sets, [&](Name name) {
    take(name);
    return true;
  });
}

template <SetOperation operation>
void reply_combined(Call& call) {
  BulkList members;
  combine(call, operation, 1, [&](Name name) { members.add(name.text); });
  call.reply.set(members.size());
  call.reply.encoded(members.encoded());
}

template <SetOperation operation, Event event>
void store_combined(Call& call) {
  std::vector<std::string> members;
  std::size_t bytes = 0;
  combine(call, operation, 2, [&](Name name) {
    members.emplace_back(name.text);
    bytes += name.text.size() + bytes_per_argument;
  });
  call.reserve(bytes);
  KeyWriter destination(call.context.keyspace, call.name(1), members.empty() ? Event::Del : event);
  destination.erase();
  for (const std::string_view member : members) destination.edit(member, add_wins_set::add);
  call.reply.integer(members.size());
}

void sintercard(Call& call) {
  const std::uint64_t keys = to_count(call[1], 1, "ERR numkeys should be greater than 0");
  if (keys > call.size() - 2) fail("ERR Number of keys can't be greater than number of args");
  std::uint64_t limit = 0;
  for (std::size_t index = 2 + keys; index < call.size(); index += 2) {
    if (!is_word(call[index], "limit") || index + 1 == call.size()) fail_syntax();
    limit = to_count(call[index + 1], 0, "ERR LIMIT can't be negative");
  }
  Operands sets = open_operands(call, 2, 2 + keys);
  std::uint64_t count = 0;
  intersect(sets, [&](Name /*name*/) { return ++count != limit; });
  call.reply.integer(count);
}

}  // namespace

Family set_algebra_commands() {
  static constexpr Command rows[] = {
      {"sunion", reply_combined<unite>, -2, flag::reads, from(1), none, "key [key ...]",
       "Returns the members of any of the sets."},
      {"sinter", reply_combined<intersect>, -2, flag::reads, from(1), none, "key [key ...]",
       "Returns the members that all the sets share."},
      {"sdiff", reply_combined<subtract>, -2, flag::reads, from(1), none, "key [key ...]",
       "Returns the members of the first set that no other has."},
      {"sintercard", sintercard, -3, flag::reads, from(2), none, "numkeys key [key ...] [LIMIT n]",
       "Counts the members that all the sets share."},
      {"sunionstore", store_combined<unite, Event::SUnionStore>, -3, flag::writes, from(1), none,
       "destination key [key ...]", "Replaces a key with the result of SUNION."},
      {"sinterstore", store_combined<intersect, Event::SInterStore>, -3, flag::writes, from(1), none,
       "destination key [key ...]", "Replaces a key with the result of SINTER."},
      {"sdiffstore", store_combined<subtract, Event::SDiffStore>, -3, flag::writes, from(1), none,
       "destination key [key ...]", "Replaces a key with the result of SDIFF."},
  };
  return rows;
}

}  // namespace tally
