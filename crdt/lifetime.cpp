#include "crdt/lifetime.hpp"

#include <optional>

namespace tally::lifetime {
namespace {

// deadline := zigzag(at) byte(with_value) (fixed64(time) fixed64(writer))*
void add(Draft& draft, const Deadline& deadline) {
  draft.add_encoded(Kind::Deadline, [&](Bytes& out) {
    out.zigzag(deadline.at);
    out.byte(deadline.with_value ? 1 : 0);
    for (const Stamp origin : deadline.origins) out.fixed(origin);
  });
}

decltype(Deadline::origins) origins_in(const Cell& head) {
  decltype(Deadline::origins) origins;
  for (const Slot& slot : head) {
    if (slot.kind == Kind::Origin) origins.push_back(slot.stamp);
  }
  return origins;
}

}  // namespace

Deadline Deadline::decode(std::string_view value) {
  ByteReader in(value);
  Deadline deadline{in.zigzag(), in.byte() != 0, {}};
  while (!in.done()) deadline.origins.push_back({in.fixed<Time>(), in.fixed<WriterId>()});
  return deadline;
}

Millis longest_life(const Cell& head) {
  const auto live = origins_in(head);
  auto unnamed = live;
  std::optional<Millis> longest;
  for (const Slot& slot : head) {
    if (slot.kind != Kind::Deadline) continue;
    const Deadline fact = Deadline::decode(slot.value);
    const auto named = [&](Stamp origin) { return std::ranges::find(fact.origins, origin) != fact.origins.end(); };
    if (fact.with_value || std::ranges::any_of(live, named)) longest = std::max(longest.value_or(fact.at), fact.at);
    unnamed.erase(std::remove_if(unnamed.begin(), unnamed.end(), named), unnamed.end());
  }
  return unnamed.empty() ? longest.value_or(never) : never;
}

void begin_until(Draft& draft, Millis at) {
  draft.cancel(kinds);
  const Stamp origin = draft.next_stamp();
  draft.add(Kind::Origin);
  add(draft, {at, true, {origin}});
}

void end_at(Draft& draft, Millis at, bool with_value) {
  Deadline deadline{at, with_value, origins_in(draft.cell())};
  draft.cancel({Kind::Deadline});
  // A key that survived a concurrent delete has lost its origin.
  if (deadline.origins.empty()) {
    deadline.origins.push_back(draft.next_stamp());
    draft.add(Kind::Origin);
  }
  add(draft, deadline);
}

}  // namespace tally::lifetime
