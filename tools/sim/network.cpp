#include "tools/sim/network.hpp"

#include "tools/sim/world.hpp"

namespace tally::sim {
namespace {

constexpr Millis dial_timeout = 1000;
constexpr Millis longest_detour = 400;

LinkId other_end(LinkId link) { return link ^ 1; }

}  // namespace

LinkId Network::dial(Machine& from, Machine* target) {
  const LinkId link = ends_.size();
  ends_.push_back({&from, true});
  ends_.push_back({target, false});
  post_at(world_.now() + 2 * delay(), {target != nullptr ? Packet::Kind::Opened : Packet::Kind::Closed, link, {}});
  return link;
}

void Network::send(LinkId link, Frame frame) {
  if (!ends_.at(link).live) return;
  ++world_.figures.messages;
  world_.figures.bytes += frame->size();
  if (!passes(*ends_[link].owner, *ends_[other_end(link)].owner) || world_.random.chance(conditions.loss_percent))
    return;
  if (world_.random.chance(conditions.duplicate_percent)) post({Packet::Kind::Data, other_end(link), frame});
  post({Packet::Kind::Data, other_end(link), std::move(frame)});
}

void Network::hang_up(LinkId link) {
  if (!std::exchange(ends_.at(link).live, false)) return;
  const End& other = ends_[other_end(link)];
  if (other.live && passes(*ends_[link].owner, *other.owner)) post({Packet::Kind::Closed, other_end(link), {}});
}

void Network::hang_up_all(const Machine& machine, bool silently) {
  for (LinkId link = 0; link < ends_.size(); ++link) {
    if (ends_[link].owner != &machine) continue;
    if (!silently) hang_up(link);
    ends_[link].live = false;
  }
}

void Network::reset(const Machine& machine) {
  for (LinkId link = 0; link < ends_.size(); ++link) {
    if (ends_[link].owner != &machine || !ends_[link].live) continue;
    post_at(world_.now(), {Packet::Kind::Closed, link, {}});
    post_at(world_.now() + delay(), {Packet::Kind::Closed, other_end(link), {}});
  }
}

bool Network::consume(const Packet& packet) {
  if (packet.frame) ends_[other_end(packet.link)].backlog -= packet.frame->size();
  bool& live = ends_[packet.link].live;
  return std::exchange(live, live && packet.kind != Packet::Kind::Closed);
}

Millis Network::next_arrival() const { return in_flight_.empty() ? World::never : in_flight_.top().arrival; }

void Network::deliver_due() {
  while (next_arrival() <= world_.now()) {
    Packet packet = in_flight_.top().packet;
    in_flight_.pop();
    if (packet.kind == Packet::Kind::Opened) {
      connect(packet.link);
    } else {
      arrive(std::move(packet));
    }
  }
}

Millis Network::delay() { return world_.random.between(conditions.least_delay, conditions.most_delay); }

void Network::post(Packet packet) {
  if (packet.frame) ends_[other_end(packet.link)].backlog += packet.frame->size();
  Millis arrival = world_.now() + delay();
  if (world_.random.chance(conditions.reorder_percent)) {
    arrival += world_.random.between(0, longest_detour);
  } else {
    Millis& last = ends_[packet.link].last_arrival;
    arrival = last = std::max(last, arrival);
  }
  post_at(arrival, std::move(packet));
}

void Network::connect(LinkId link) {
  if (!ends_[link].live) return;
  Machine& dialler = *ends_[link].owner;
  Machine& target = *ends_[other_end(link)].owner;
  if (!joins(dialler, target) || !target.is_running()) {
    const bool refused = joins(dialler, target) && !target.is_up();
    return post_at(world_.now() + (refused ? 0 : dial_timeout), {Packet::Kind::Closed, link, {}});
  }
  ends_[other_end(link)].live = true;
  target.deliver({Packet::Kind::Opened, other_end(link), {}});
  dialler.deliver({Packet::Kind::Opened, link, {}});
}

void Network::arrive(Packet packet) {
  const End end = ends_[packet.link];
  End& sender = ends_[other_end(packet.link)];
  if (end.live && (!packet.frame || passes(*sender.owner, *end.owner))) return end.owner->deliver(std::move(packet));
  if (!packet.frame) return;
  sender.backlog -= packet.frame->size();
  if (!end.live && end.owner->is_up() && joins(*end.owner, *sender.owner)) {
    post({Packet::Kind::Closed, other_end(packet.link), {}});
  }
}

}  // namespace tally::sim
