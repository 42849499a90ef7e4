// TALLY INSPECT: all that is stored about a key, for people who want to know why it reads as it does.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "crdt/likes.hpp"
#include "crdt/value.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/typed_key.hpp"
#include "replica/keyspace.hpp"

namespace tally {
namespace {

constexpr auto kind_names =
    std::to_array<std::string_view>({"tombstone", "key-tombstone", "member", "grow-member", "like", "unlike", "forever",
                                     "text", "counter", "counter-tombstone", "origin", "deadline"});
static_assert(kind_names.size() == static_cast<std::size_t>(Kind::Last) + 1);

std::string readable_value(const Cell& cell, const Slot& slot) {
  constexpr std::size_t max_shown_bytes = 1024;
  switch (slot.kind) {
    case Kind::Like:
    case Kind::Unlike:
      return std::to_string(likes::clicked_at(slot.value));
    case Kind::Counter:
      return value::net_amount(cell, slot).to_string();
    case Kind::CounterTombstone:
      return value::Cutoff::decode(slot.value).total.to_string();
    case Kind::Deadline: {
      const Millis deadline = lifetime::Deadline::decode(slot.value).at;
      return deadline == lifetime::never ? "never" : std::to_string(deadline);
    }
    default:
      return std::string(slot.value.substr(0, max_shown_bytes)) + (slot.value.size() > max_shown_bytes ? "..." : "");
  }
}

void add_slots(nlohmann::json& slots, const History& history, const nlohmann::json& member, const Cell& cell) {
  for (const Slot& slot : cell) {
    const WriterState* writer = history.find(slot.stamp.writer);
    nlohmann::json& shown = slots.emplace_back();
    shown["member"] = member;
    shown["kind"] = kind_names[static_cast<std::size_t>(slot.kind)];
    shown["value"] = readable_value(cell, slot);
    shown["writer"] = fmt::format("{:016x}", slot.stamp.writer);
    shown["node"] = writer != nullptr ? writer->name : "";
    shown["time"] = std::to_string(slot.stamp.time);  // too long for a number in JavaScript
    shown["at"] = LamportClock::to_millis(slot.stamp.time);
  }
}

std::string_view exact_type_name(Type type) {
  if (type == Type::Likes) return "likes";
  return type == Type::GrowSet ? "grow-only set" : type_name(type);
}

void inspect(Call& call) {
  if (call.size() != 3 && (call.size() != 5 || !is_word(call[3], "count"))) fail_syntax();
  std::uint64_t room = call.size() == 5 ? to_count(call[4], 0, "ERR COUNT must be an integer, 0 or more") : 100;
  KeyReader key(call.context.keyspace, call.name(2));
  const History& history = call.context.keyspace.history();
  nlohmann::json slots = nlohmann::json::array();
  bool truncated = false;
  add_slots(slots, history, nullptr, key.head());
  key.row().each_cell(0, [&](Name name, const Cell& cell) {
    truncated = room-- == 0;
    if (!truncated) add_slots(slots, history, name.text, cell);
    return !truncated;
  });
  nlohmann::json shown;
  shown["key"] = call[2];
  shown["type"] = exact_type_name(key.type());
  shown["size"] = key.size();
  shown["deadline"] = key.deadline() == lifetime::never ? nlohmann::json() : nlohmann::json(key.deadline());
  shown["truncated"] = truncated;
  shown["slots"] = std::move(slots);
  call.reply.bulk(shown.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace

Family inspect_commands() {
  static constexpr Command rows[] = {
      {"tally|inspect", inspect, -3, flag::reads, at(2), none, "key [COUNT n]",
       "Returns a key's facts and tombstones as JSON, with who wrote each and when, for up to n members (100)."},
  };
  return rows;
}

}  // namespace tally
