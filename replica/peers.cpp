#include "replica/peers.hpp"

#include <fmt/core.h>

namespace tally {

Peers::Peers(const Config& config, Membership& membership, Host& host, WriterId writer)
    : config_(config), membership_(membership), host_(host), writer_(writer), dialler_(config, membership) {}

Peer* Peers::find(const std::string& name) {
  const auto found = peers_.find(name);
  return found == peers_.end() ? nullptr : &found->second;
}

bool Peers::is_linked(const std::string& name) const {
  const auto found = peers_.find(name);
  return found != peers_.end() && found->second.is_linked();
}

const std::string* Peers::awaited_seed() const {
  if (membership_.has_had_others()) return nullptr;
  const auto seed = std::ranges::find_if(config_.seeds, [&](const std::string& address) {
    return !own_addresses_.contains(address) && !membership_.is_former_members(address);
  });
  return seed == config_.seeds.end() ? nullptr : &*seed;
}

void Peers::send_frame(Peer& peer, Frame frame) {
  if (!peer.is_linked()) return;
  peer.bytes_sent += frame->size();
  outbox_.emplace_back(peer.link, std::move(frame));
}

void Peers::broadcast_frame(const Frame& frame) {
  if (frame->size() > max_frame_bytes) return;
  for (auto& [name, peer] : peers_) {
    if (backlog(peer) <= config_.tuning.link_backlog_bytes) send_frame(peer, frame);
  }
}

void Peers::flush() {
  for (auto& [link, frame] : outbox_) host_.send(link, std::move(frame));
  outbox_.clear();
}

void Peers::cut(const std::string& name) {
  cut_.insert(name);
  if (is_linked(name)) hang_up(find(name)->link, "it was cut");
}

void Peers::heal() {
  cut_.clear();
  dialler_.hurry();
  next_round_ = 0;
}

void Peers::greet(LinkId id, Link& link) {
  link.greeted = host_.steady_time();
  outbox_.emplace_back(id, frame_of(Hello{membership_.self(), writer_, link.dialled.empty() ? 0 : link.rank.second}));
}

void Peers::link_opened(LinkId id) {
  Link& link = links_[id];
  link.open = true;
  link.heard = host_.steady_time();
  greet(id, link);
}

void Peers::link_closed(LinkId id) { forget_link(id, "the link closed"); }

void Peers::link_progressed(LinkId id) {
  if (const auto link = links_.find(id); link != links_.end()) link->second.heard = host_.steady_time();
}

void Peers::hang_up(LinkId id, std::string_view why) {
  host_.hang_up(id);
  forget_link(id, why);
}

void Peers::forget_link(LinkId id, std::string_view why) {
  const auto node = links_.extract(id);
  if (!node) return;
  const Link& link = node.mapped();
  if (!link.dialled.empty()) dialler_.ended(link.dialled, link.reached_a_peer, host_.steady_time());
  if (link.peer == nullptr || link.peer->link != id) return;
  link.peer->link = 0;
  host_.log(link.confirmed ? LogLevel::Warning : LogLevel::Debug,
            fmt::format("{} is unreachable: {}", link.peer->name, why));
}

void Peers::receive(LinkId id, std::string_view frame) {
  const auto found = links_.find(id);
  if (found == links_.end()) return;
  Link& link = found->second;
  try {
    const auto type = static_cast<MessageType>(ByteReader(frame).byte());
    if (link.peer == nullptr) {
      if (type == MessageType::Hello && !admit(id, link, decode<Hello>(frame.substr(1)))) hang_up(id, "");
      return;
    }
    link.peer->bytes_received += frame.size();
    if (type == MessageType::Hello) return;
    link.heard = host_.steady_time();
    if (!std::exchange(link.confirmed, true)) host_.log(LogLevel::Info, fmt::format("linked to {}", link.peer->name));
    if (const auto handler = handlers_.find(type); handler != handlers_.end()) handler->second(*link.peer, frame);
  } catch (const Malformed& malformed) {
    host_.log(LogLevel::Error, fmt::format("dropping a peer link that sent a malformed frame: {}", malformed.what()));
    hang_up(id, "it sent a malformed frame");
  }
}

bool Peers::admit(LinkId id, Link& link, const Hello& hello) {
  const std::string& name = hello.member.name;
  link.reached_a_peer = true;
  link.heard = host_.steady_time();
  if (name == config_.name && hello.writer != writer_ && std::exchange(last_namesake_, hello.writer) != hello.writer) {
    host_.log(LogLevel::Error,
              fmt::format("another running node is also named {}: give one of them another --name", name));
  }
  if (hello.writer == writer_) {
    // Both ends of the link are here, and either may be the only one to get its Hello.
    for (const auto& [other_id, end] : links_) {
      if (!end.dialled.empty() && (other_id == id || end.rank.second == hello.dial)) own_addresses_.insert(end.dialled);
    }
  }
  if (name == config_.name || is_cut(name)) return false;
  if (link.dialled.empty()) link.rank = {name, hello.dial};
  Peer& peer = peers_[name];
  const LinkId replaced = peer.link;
  if (replaced != 0 && peer.writer == hello.writer && links_.at(replaced).rank < link.rank) return false;
  peer.name = name;
  peer.writer = hello.writer;
  peer.link = id;
  link.peer = &peer;
  if (replaced != 0) hang_up(replaced, "");
  // Its report will say that it is gone, and name those who stay. Without them a newcomer would think itself alone.
  if (!hello.member.gone) membership_.merge(hello.member);
  for (const auto& observer : link_observers_) observer(peer);
  return true;
}

void Peers::work() {
  const Millis now = host_.steady_time();
  if (now < next_round_) return;
  const Tuning& tuning = config_.tuning;
  next_round_ = now + tuning.gossip_interval / 2;
  // If this node was the one that stood still, its peers' frames are waiting unread.
  const bool stood_still = now - std::exchange(last_round_, now) > tuning.silence_limit / 2;
  std::vector<LinkId> silent;
  for (auto& [id, link] : links_) {
    if (stood_still) link.heard = std::max(link.heard, now - tuning.silence_limit / 2);
    if (now - link.heard > tuning.silence_limit) {
      silent.push_back(id);
    } else if (link.open && !link.confirmed && now - link.greeted > tuning.heartbeat_interval) {
      greet(id, link);
    }
  }
  for (const LinkId id : silent) hang_up(id, "it fell silent");
  for (std::string& address :
       dialler_.due(now, [&](const std::string& name) { return !is_linked(name) && !is_cut(name); })) {
    Link& link = links_[host_.dial(address)];
    link.dialled = std::move(address);
    link.rank = {config_.name, ++dials_};
    link.heard = now;
  }
}

}  // namespace tally
