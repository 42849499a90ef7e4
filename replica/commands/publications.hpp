#pragma once

#include <deque>
#include <string>

#include "crdt/version_vector.hpp"
#include "replica/commands/channels.hpp"

namespace tally {

class Peers;
class Replica;

/// Carries PUBLISH between nodes. A message often tells of a write, so it waits briefly for the writes before it.
class Publications {
 public:
  Publications(Replica& replica, Peers& peers, Channels& channels, Host& host);

  void send(std::string_view channel, std::string_view message);
  /// Hands the messages that are ready to this node's subscribers, in the order of their arrival.
  void deliver();

 private:
  struct Arrival {
    std::string channel;
    std::string message;
    VersionVector after;
    Millis at = 0;
  };

  Replica& replica_;
  Peers& peers_;
  Channels& channels_;
  Host& host_;
  std::deque<Arrival> held_;
  std::size_t held_bytes_ = 0;
};

}  // namespace tally
