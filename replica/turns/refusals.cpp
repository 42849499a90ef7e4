// When a ticket is given up, and what its client is told.
#include <fmt/core.h>

#include "replica/cluster.hpp"
#include "replica/peers.hpp"
#include "replica/replica.hpp"
#include "replica/turns/turns.hpp"

namespace tally {
namespace {

std::string unreachable(std::string_view cause) {
  return fmt::format("UNREACHABLE {}. Nothing was changed. Retry, or use LOCAL to decide on this node alone.", cause);
}

}  // namespace

std::optional<std::string> Turns::own_obstacle() const {
  if (replica_.is_catching_up()) return "This node is catching up";
  if (const std::string* seed = cluster_.peers().awaited_seed())
    return fmt::format("This node has yet to join {}", *seed);
  return std::nullopt;
}

/// A link may be about to replace another, or to reach a member that has just joined, so each gets a moment.
bool Turns::is_down(const std::string& name) {
  const Peer* peer = cluster_.peers().find(name);
  if (peer != nullptr && peer->is_linked()) return false;
  std::optional<Millis>& missed_since = exchanges_[name].missed_since;
  const Millis now = host_.steady_time();
  if (!missed_since) missed_since = now;
  const Millis moment = peer == nullptr ? tuning_.gossip_interval * 3 : tuning_.gossip_interval / 5;
  return cluster_.peers().is_cut(name) || now - *missed_since >= moment;
}

std::string Turns::silence_of(const std::string& name, Tickets::Stage stage) {
  if (stage == Tickets::Stage::Asked) {
    return unreachable(name + (exchanges_[name].catching_up ? " is catching up" : " does not answer"));
  }
  if (replica_.is_disk_full()) return "DISKFULL This node's disk is full, so it cannot take in the others' writes.";
  return unreachable(name + " holds writes that have not reached this node");
}

void Turns::refuse_hopeless(Decide decide, bool checks_silence) {
  if (tickets_.all().empty()) return;
  std::string down;
  for (const std::string& name : members()) {
    if (is_down(name)) down += (down.empty() ? "" : ", ") + name;
  }
  if (down.empty() && !checks_silence) return;

  // Short of the time that a silent link lasts, so that a client hears within 2 s.
  const Millis too_old = host_.steady_time() - tuning_.silence_limit * 7 / 10;
  const std::optional<std::string> obstacle = own_obstacle();
  const auto refusal_of = [&](const Tickets::Ticket& ticket) -> std::optional<std::string> {
    if (!down.empty()) return unreachable(down + " cannot be reached");
    if (obstacle) return ticket.opened <= too_old ? std::optional(unreachable(*obstacle)) : std::nullopt;
    for (std::size_t member = 0; member < members().size(); ++member) {
      const auto [stage, since] = ticket.members[member];
      if (stage != Tickets::Stage::Covered && since <= too_old) return silence_of(members()[member], stage);
    }
    return std::nullopt;
  };
  for (auto next = tickets_.all().begin(); next != tickets_.all().end();) {
    const auto& [id, ticket] = *next++;
    if (const auto refusal = refusal_of(ticket)) {
      decide(id, refusal);
      withdraw(id);
    }
  }
}

}  // namespace tally
