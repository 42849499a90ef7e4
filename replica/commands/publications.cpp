#include "replica/commands/publications.hpp"

#include "replica/peers.hpp"
#include "replica/replica.hpp"

namespace tally {
namespace {

constexpr Millis max_hold = 1000;
constexpr std::size_t max_held_bytes = 8 * mebibyte;

struct Publication {
  static constexpr MessageType type = MessageType::Publication;

  std::string_view channel;
  std::string_view message;
  VersionVector after;

  void serialize(auto& archive, unsigned /*version*/) { archive& channel& message& after; }
};

}  // namespace

Publications::Publications(Replica& replica, Peers& peers, Channels& channels, Host& host)
    : replica_(replica), peers_(peers), channels_(channels), host_(host) {
  peers.on<Publication>([this](Peer& /*sender*/, const Publication& sent) {
    held_.push_back({std::string(sent.channel), std::string(sent.message), sent.after, host_.steady_time()});
    held_bytes_ += sent.channel.size() + sent.message.size();
  });
}

void Publications::send(std::string_view channel, std::string_view message) {
  peers_.broadcast(Publication{channel, message, replica_.frontier()});
}

void Publications::deliver() {
  for (; !held_.empty(); held_.pop_front()) {
    const Arrival& next = held_.front();
    const bool can_wait = held_bytes_ <= max_held_bytes && host_.steady_time() - next.at < max_hold;
    if (can_wait && !replica_.vector().covers(next.after)) return;
    channels_.publish(next.channel, next.message);
    held_bytes_ -= next.channel.size() + next.message.size();
  }
}

}  // namespace tally
