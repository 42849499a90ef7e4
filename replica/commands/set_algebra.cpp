// Every set lies in the same order, so most of this is merging.
#include <boost/container/small_vector.hpp>
#include <deque>

#include "crdt/add_wins_set.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/typed_key.hpp"
#include "replica/keyspace.hpp"

namespace tally {
namespace {

/// Looking one member up costs about as much as walking past this many.
constexpr std::uint64_t steps_per_lookup = 6;
constexpr std::uint64_t candidates_at_once = 1024;

/// In stored order, and borrowed from the sets.
using Members = boost::container::small_vector<Name, 32>;
using Operands = std::deque<TypedReader>;
using SetOperation = Members (*)(Operands&);

constexpr auto precedes = [](const Name& a, const Name& b) { return compare_cells(a, b) < 0; };

Operands open_operands(Call& call, std::size_t first, std::size_t end) {
  Operands sets;
  for (std::size_t index = first; index < end; ++index) sets.emplace_back(call, index, Type::Set);
  return sets;
}

/// Keeps the candidates that the set holds, or those that it lacks.
void sift(Members& candidates, KeyReader& set, bool keep_held, bool by_walking) {
  auto next = candidates.begin();
  auto kept = candidates.begin();
  const auto decide = [&](bool held) {
    if (held == keep_held) *kept++ = *next;
    ++next;
  };
  if (by_walking && !candidates.empty()) {
    set.each_member(next->position, [&](Name member, const Cell& /*cell*/) {
      while (next != candidates.end() && !precedes(member, *next)) decide(*next == member);
      return next != candidates.end();
    });
  }
  while (next != candidates.end()) decide(!by_walking && has_member(set, *next));
  candidates.erase(kept, candidates.end());
}

/// The members of `source` that all the other sets hold, or that all lack. It may stop once it has `enough`.
Members select(Operands& sets, KeyReader& source, bool keep_held, std::uint64_t enough = UINT64_MAX) {
  Members selected;
  Members candidates;
  const auto sift_candidates = [&] {
    for (KeyReader& set : sets) {
      if (&set != &source) sift(candidates, set, keep_held, set.size() <= source.size() * steps_per_lookup);
    }
    selected.insert(selected.end(), candidates.begin(), candidates.end());
    candidates.clear();
    return selected.size() < enough;
  };
  source.each_member(0, [&](Name name, const Cell& /*cell*/) {
    candidates.push_back(name);
    return candidates.size() < std::min(enough, candidates_at_once) || sift_candidates();
  });
  sift_candidates();
  return selected;
}

KeyReader& smallest(Operands& sets) { return *std::ranges::min_element(sets, {}, &KeyReader::size); }

Members intersect(Operands& sets) { return select(sets, smallest(sets), true); }

Members subtract(Operands& sets) { return select(sets, sets.front(), false); }

Members unite_range(Operands& sets, std::size_t first, std::size_t count) {
  Members members;
  if (count == 1) {
    for_all_members(sets[first], [&](Name name, const Cell& /*cell*/) { members.push_back(name); });
    return members;
  }
  const Members left = unite_range(sets, first, count / 2);
  const Members right = unite_range(sets, first + count / 2, count - count / 2);
  std::ranges::set_union(left, right, std::back_inserter(members), precedes);
  return members;
}

Members unite(Operands& sets) { return unite_range(sets, 0, sets.size()); }

template <SetOperation operation>
void reply_combined(Call& call) {
  Operands sets = open_operands(call, 1, call.size());
  const Members members = operation(sets);
  call.reply.set(members.size());
  for (const Name member : members) call.reply.bulk(member.text);
}

template <SetOperation operation, Event event>
void store_combined(Call& call) {
  Keyspace& keyspace = call.context.keyspace;
  const Name key = call.name(1);
  Operands sets = open_operands(call, 2, call.size());
  Members members = operation(sets);
  std::size_t bytes = 0;
  for (const Name member : members) bytes += member.text.size();
  call.reserve(bytes + members.size() * bytes_per_argument);
  // The destination may be one of the sets.
  std::string texts;
  texts.reserve(bytes);
  for (Name& member : members) {
    texts += member.text;
    member.text = std::string_view(texts).substr(texts.size() - member.text.size());
  }
  sets.clear();

  KeyWriter destination(keyspace, key, members.empty() ? Event::Del : event);
  destination.erase();
  keyspace.visit_announced(
      members.size(), [&](std::size_t index) { keyspace.expect(key.position, members[index].position); },
      [&](std::size_t index) { destination.edit(members[index], add_wins_set::add); });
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
  const std::uint64_t enough = limit == 0 ? UINT64_MAX : limit;
  call.reply.integer(std::min<std::uint64_t>(select(sets, smallest(sets), true, enough).size(), enough));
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
