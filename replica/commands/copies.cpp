// RENAME and COPY read this node's state and write the result, which then races like any write.
#include "crdt/add_wins_set.hpp"
#include "crdt/grow_set.hpp"
#include "crdt/likes.hpp"
#include "crdt/value.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/typed_key.hpp"

namespace tally {
namespace {

std::size_t copied_bytes(KeyReader& source, std::string& scratch) {
  const auto value_size = [&](const Cell& cell) { return value::read(cell, scratch).value_or("").size(); };
  if (source.type() == Type::String) return value_size(source.head());
  std::size_t bytes = 0;
  for_all_members(
      source, [&](Name name, const Cell& cell) { bytes += name.text.size() + value_size(cell) + bytes_per_argument; });
  return bytes;
}

bool copy_member(Draft& draft, Type type, const Cell& cell, std::string& scratch) {
  if (type == Type::Likes) return likes::like(draft, likes::liked_at(cell).value_or(0));
  if (type == Type::GrowSet) return grow_set::add(draft);
  if (type == Type::Set) return add_wins_set::add(draft);
  value::assign(draft, value::read(cell, scratch).value_or(""));
  return true;
}

/// Writes the existing `source` under the name in argument 2. False if that name is taken and must stay.
bool copy_key(Call& call, KeyReader& source, Event event, bool replace) {
  std::string& scratch = call.context.scratch;
  const Name name = call.name(2);
  if (!replace && KeyReader(call.context.keyspace, name).exists()) return false;
  call.reserve(copied_bytes(source, scratch));
  KeyWriter destination(call.context.keyspace, name, event);
  if (source.type() == Type::String) {
    destination.set(value::read(source.head(), scratch).value_or(""), source.deadline());
    return true;
  }
  destination.erase();
  for_all_members(source, [&](Name name, const Cell& cell) {
    destination.edit(name, [&](Draft& draft) { return copy_member(draft, source.type(), cell, scratch); });
  });
  // The destination's forever tombstones can hide every like.
  if (destination.exists() && source.deadline() != lifetime::never) destination.set_deadline(source.deadline());
  return true;
}

bool move_key(Call& call, bool replace) {
  KeyWriter source(call.context.keyspace, call.name(1), Event::RenameFrom);
  if (!source.exists()) fail("ERR no such key");
  if (call[1] == call[2] || !copy_key(call, source, Event::RenameTo, replace)) return false;
  source.erase();
  return true;
}

void rename_key(Call& call) {
  move_key(call, true);
  call.reply.ok();
}

void renamenx(Call& call) { call.reply.integer(move_key(call, false)); }

void copy(Call& call) {
  bool replace = false;
  for (std::size_t index = 3; index < call.size(); ++index) {
    if (is_word(call[index], "db") && index + 1 < call.size()) {
      check_database(call[++index]);
    } else if (is_word(call[index], "replace")) {
      replace = true;
    } else {
      fail_syntax();
    }
  }
  if (call[1] == call[2]) fail("ERR source and destination objects are the same");
  KeyReader source(call.context.keyspace, call.name(1));
  call.reply.integer(source.exists() && copy_key(call, source, Event::CopyTo, replace));
}

}  // namespace

Family copy_commands() {
  static constexpr Positions both{1, 2, 1};
  static constexpr Command rows[] = {
      {"rename", rename_key, 3, flag::writes, both, none, "key new-key",
       "Copies a key, with its deadline and like times, and deletes the original."},
      {"renamenx", renamenx, 3, flag::writes, both, none, "key new-key", "Renames a key if the new name is free.",
       always},
      {"copy", copy, -3, flag::writes, both, none, "source destination [DB 0] [REPLACE]",
       "Copies a key, with its deadline and like times."},
  };
  return rows;
}

}  // namespace tally
