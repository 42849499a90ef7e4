// Asking and answering. When a ticket is given up is in refusals.cpp.
#include "replica/turns/turns.hpp"

#include "replica/cluster.hpp"
#include "replica/peers.hpp"
#include "replica/replica.hpp"

namespace tally {

using Stage = Tickets::Stage;

Turns::Turns(const Config& config, Replica& replica, Cluster& cluster, Host& host)
    : tuning_(config.tuning), replica_(replica), cluster_(cluster), host_(host), tickets_(replica.writer()) {
  cluster.peers().on<TurnMessage>([this](Peer& peer, const TurnMessage& message) { receive(peer, message); });
  cluster.peers().on_link([this](Peer& peer) {
    exchanges_.erase(peer.name);
    start_over();
  });
}

const std::vector<std::string>& Turns::members() const { return cluster_.membership().others(); }

bool Turns::is_alone() const { return members().empty() && !own_obstacle(); }

TicketId Turns::open(TurnKeys keys) {
  const Millis now = host_.steady_time();
  if (tickets_.all().empty()) next_repeat_ = now + tuning_.heartbeat_interval / 2;
  return tickets_.open(std::move(keys), now);
}

void Turns::withdraw(TicketId id) {
  tickets_.close(id);
  owes_answers_ = true;
}

void Turns::follow_membership() {
  const Membership& membership = cluster_.membership();
  if (std::exchange(membership_revision_, membership.revision()) == membership.revision()) return;
  Bytes list;
  for (const auto& [name, entry] : membership.entries()) OutputArchive(list) << entry.member;
  if (const std::uint64_t roster = hash_name(list.view()); std::exchange(roster_, roster) != roster) start_over();
}

void Turns::start_over() {
  tickets_.start_over(members().size());
  for (auto& [name, exchange] : exchanges_) exchange.grants.clear();
  asked_until_ = 0;
}

void Turns::receive(const Peer& peer, const TurnMessage& message) {
  for (const Member& member : message.members) cluster_.learn(member);
  follow_membership();
  Exchange& exchange = exchanges_[peer.name];
  exchange.roster = message.roster;
  exchange.catching_up = message.catching_up;
  for (const TurnMessage::Ask& ask : message.asks) {
    if (ask.time >= LamportClock::limit) throw Malformed("the time of a turn is out of range");
    tickets_.witness(ask.time);
    exchange.asks.try_emplace(ask.id, ask);
    exchange.arrived.push_back(ask.id);
    owes_answers_ = true;
  }
  const auto place = std::ranges::find(members(), peer.name);
  if (place == members().end() || (message.granted.empty() && message.queued.empty())) return;
  if (message.roster != roster_) {
    // The next ask brings it this node's list.
    next_repeat_ = 0;
    return;
  }
  const auto member = static_cast<std::size_t>(place - members().begin());
  const Millis now = host_.steady_time();
  for (const TicketId id : message.queued) tickets_.advance(id, member, Stage::Asked, now);
  for (const TicketId id : message.granted) tickets_.advance(id, member, Stage::Granted, now);
  if (!message.granted.empty()) exchange.grants.push_back({message.granted, message.frontier});
}

void Turns::work(Decide decide) {
  if (tickets_.all().empty() && !owes_answers_) return;
  follow_membership();
  const Millis now = host_.steady_time();
  const auto is_due = [now](Millis& next, Millis interval) {
    if (now < next) return false;
    next = now + interval;
    return true;
  };
  run_ready(decide);
  follow_membership();  // a command may have changed it
  refuse_hopeless(decide, is_due(next_silence_check_, tuning_.gossip_interval / 2));
  // Last, so that the frontier in a grant takes in the commands that have just run.
  send(is_due(next_repeat_, tuning_.heartbeat_interval / 2));
}

void Turns::run_ready(Decide decide) {
  if (own_obstacle()) return;
  const Millis now = host_.steady_time();
  for (std::size_t member = 0; member < members().size(); ++member) {
    std::erase_if(exchanges_[members()[member]].grants, [&](const Grant& grant) {
      if (replica_.vector().covers(grant.frontier)) {
        for (const TicketId id : grant.tickets) tickets_.advance(id, member, Stage::Covered, now);
        return true;
      }
      cluster_.hurry(grant.frontier);
      return std::ranges::none_of(grant.tickets, [&](TicketId id) { return tickets_.all().contains(id); });
    });
  }
  for (const TicketId id : tickets_.take_ready()) {
    decide(id, std::nullopt);
    withdraw(id);
  }
}

void Turns::answer(const Peer& peer, Exchange& exchange, TurnMessage& message) {
  message.catching_up = replica_.is_catching_up();
  if (message.catching_up) exchange.asks.clear();
  std::erase_if(exchange.asks, [&](const auto& entry) {
    if (tickets_.precede(entry.second, peer.writer)) return false;
    message.granted.push_back(entry.first);
    return true;
  });
  for (const TicketId id : std::exchange(exchange.arrived, {})) {
    if (exchange.asks.contains(id)) message.queued.push_back(id);
  }
  if (!message.granted.empty()) message.frontier = replica_.frontier();
}

/// Asks are repeated until they are granted, which makes up for lost frames and shows that the member still lives.
void Turns::send(bool repeats) {
  const auto& open = tickets_.all();
  const auto first = repeats ? open.begin() : open.upper_bound(asked_until_);
  if (!open.empty()) asked_until_ = open.rbegin()->first;
  const bool answers = std::exchange(owes_answers_, false);
  if (!answers && first == open.end()) return;
  for (auto& [name, peer] : cluster_.peers().all()) {
    if (!peer.is_linked()) continue;
    Exchange& exchange = exchanges_[name];
    TurnMessage message;
    const bool was_asked = !exchange.arrived.empty();
    if (answers) answer(peer, exchange, message);
    if (const auto place = std::ranges::lower_bound(members(), name); place != members().end() && *place == name) {
      for (const auto& [id, ticket] : std::ranges::subrange(first, open.end())) {
        if (ticket.members[place - members().begin()].stage == Stage::Asked) message.asks.push_back(ticket.ask);
      }
    }
    if (!was_asked && message.granted.empty() && message.asks.empty()) continue;
    message.roster = roster_;
    if (exchange.roster != roster_) {
      for (const auto& entry : cluster_.membership().entries()) message.members.push_back(entry.second.member);
    }
    cluster_.peers().send(peer, message);
  }
}

}  // namespace tally
