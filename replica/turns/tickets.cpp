#include "replica/turns/tickets.hpp"

#include <utility>

namespace tally {

bool Tickets::is_ready(const Ticket& ticket) {
  return std::ranges::all_of(ticket.members, [](const Progress& member) { return member.stage == Stage::Covered; });
}

// The clock does not tick. This node's tickets need no order among themselves, since each runs in one step, and with
// equal stamps those that wait for one key get it in one handover.
TicketId Tickets::open(TurnKeys keys, Millis now) {
  const TicketId id = ++last_id_;
  const Time time = clock_.now() + 1;
  for (const std::uint64_t key : keys) claims_.emplace(key, time);
  tickets_.emplace_hint(tickets_.end(), id,
                        Ticket{{id, time, std::move(keys)}, now, std::vector(members_, Progress{Stage::Asked, now})});
  if (members_ == 0) ready_.push_back(id);
  return id;
}

void Tickets::close(TicketId id) {
  const auto closed = tickets_.extract(id);
  if (!closed) return;
  const TurnMessage::Ask& ask = closed.mapped().ask;
  for (const std::uint64_t key : ask.keys) claims_.erase(claims_.find({key, ask.time}));
}

bool Tickets::precede(const TurnMessage::Ask& ask, WriterId asker) const {
  return std::ranges::any_of(ask.keys, [&](std::uint64_t key) {
    const auto first = claims_.lower_bound({key, 0});
    return first != claims_.end() && first->first == key && Stamp{first->second, writer_} < Stamp{ask.time, asker};
  });
}

void Tickets::advance(TicketId id, std::size_t member, Stage stage, Millis now) {
  const auto found = tickets_.find(id);
  if (found == tickets_.end()) return;
  Progress& progress = found->second.members[member];
  if (stage < progress.stage || progress.stage == Stage::Covered) return;
  progress = {stage, now};
  if (is_ready(found->second)) ready_.push_back(id);
}

void Tickets::start_over(std::size_t members) {
  members_ = members;
  ready_.clear();
  for (auto& [id, ticket] : tickets_) {
    // The longest silence carries over, so that starting over again and again cannot put off a refusal.
    const auto longest = std::ranges::min_element(ticket.members, {}, [](const Progress& member) {
      return std::pair(member.stage == Stage::Covered, member.since);
    });
    const Millis since = longest == ticket.members.end() ? ticket.opened : longest->since;
    ticket.members.assign(members, {Stage::Asked, since});
    if (members == 0) ready_.push_back(id);
  }
}

std::vector<TicketId> Tickets::take_ready() {
  std::erase_if(ready_, [&](TicketId id) { return !tickets_.contains(id); });
  return std::exchange(ready_, {});
}

}  // namespace tally
