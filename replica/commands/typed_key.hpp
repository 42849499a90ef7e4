// Keys that are opened for the commands of one type, and fail with WRONGTYPE if they hold another.
#pragma once

#include "replica/commands/call.hpp"
#include "replica/key.hpp"

namespace tally {

constexpr bool is_set(Type type) { return type <= Type::Set; }
/// As TYPE says it.
std::string_view type_name(Type type);
/// Between two kinds of set, the error names the right commands.
[[noreturn]] void fail_wrong_type(Type held, Type wanted);

/// Type::Set stands for all three kinds of set.
class TypedReader : public KeyReader {
 public:
  TypedReader(Call& call, std::size_t index, Type wanted) : KeyReader(call.context.keyspace, call.name(index)) {
    ++(exists() ? call.context.statistics.hits : call.context.statistics.misses);
    const bool suits = type() == wanted || (wanted == Type::Set && is_set(type()));
    if (exists() && !suits) fail_wrong_type(type(), wanted);
  }
};

class TypedWriter : public KeyWriter {
 public:
  TypedWriter(Call& call, std::size_t index, Type wanted, Event event)
      : KeyWriter(call.context.keyspace, call.name(index), event) {
    if (exists() && type() != wanted) fail_wrong_type(type(), wanted);
  }
};

/// Runs `write(Draft&)` on each member that a request names after its key, and replies how often it returned true.
void edit_members(Call& call, Type type, Event event, const auto& write) {
  TypedWriter key(call, 1, type, event);
  std::size_t changed = 0;
  for (std::size_t index = 2; index < call.size(); ++index) changed += key.edit(call.name(index), write) ? 1 : 0;
  call.reply.integer(changed);
}

inline bool has_member(KeyReader& key, Name name) { return key.exists() && is_member(key.type(), key.member(name)); }

/// Calls `visit(Name, const Cell&)` on every member or field.
void for_all_members(KeyReader& key, const auto& visit) {
  key.each_member(0, [&](Name name, const Cell& cell) {
    visit(name, cell);
    return true;
  });
}

}  // namespace tally
