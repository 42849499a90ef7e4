#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "net/connection.hpp"
#include "replica/host.hpp"

namespace tally {

class PeerLinks;

/// Commands, each as its words.
using Commands = std::vector<std::vector<std::string>>;

/// Runs commands on other members, so that a dashboard needs only one node's HTTP port. It dials links of its own to
/// their peer ports: the cluster secret protects them, no password travels, and TALLY CUT leaves them alone.
///
/// A question is a MessageType::Relay byte and an archive of Commands. Its answer is that byte and the replies.
class Relay {
 public:
  /// Gets the replies in the Redis protocol, or else why there are none.
  using Answered = std::function<void(std::string_view replies, std::string_view failure)>;

  Relay(Loop& loop, PeerLinks& links) : loop_(loop), links_(links) {}

  /// The commands must be ones that never wait. `answered` runs once, and not within this call.
  void ask(const std::string& peer_address, const Commands& commands, Answered answered);
  /// Gives up on members that are slow to answer. Those who wait call it about once a second.
  void expire();

  // These two return false if the link is the node's.
  bool link_opened(LinkId link);
  bool receive(LinkId link, Connection& connection, std::string_view frame);
  void link_closed(LinkId link, std::string_view why);

 private:
  struct Question {
    std::string frame;
    Answered answered;
    Millis asked_at = 0;
  };
  struct Line {
    std::string peer_address;
    bool is_open = false;
    std::deque<Question> questions;
  };

  void answer(LinkId link, Connection& connection, const Commands& commands);

  Loop& loop_;
  PeerLinks& links_;
  /// Links that this node dialled, and links on which it is asked.
  std::map<LinkId, Line> lines_;
  std::map<LinkId, ConnectionSession> guests_;
};

}  // namespace tally
