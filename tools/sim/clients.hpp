#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "net/resp_value.hpp"
#include "replica/node.hpp"
#include "tools/sim/script.hpp"

namespace tally::sim {

/// Empty if the node went down first, so that the command may or may not have had its effect.
using OnReply = std::function<void(const std::optional<RespValue>&)>;

/// The connections to one running node.
class Clients {
 public:
  explicit Clients(Node& node) : node_(node) { node_.open(direct_); }

  /// Runs a command that never waits, and shows the reply that will leave when the turn ends.
  RespValue call(std::span<const std::string> command);
  /// Queues a command on the named connection, which opens at its first use.
  void send(const std::string& connection, Words command, OnReply on_reply);
  /// Its unanswered commands get an empty reply.
  void disconnect(const std::string& connection);

  /// Offers the node every queued command.
  void execute();
  [[nodiscard]] bool has_ready_commands() const;
  /// Call after Node::commit. A callback may send more, but may not take a node down.
  void release_replies();
  /// The node is gone.
  void abandon();

 private:
  struct Connection {
    Session session;
    RespReader reader;
    std::deque<Words> queued;
    std::deque<OnReply> unanswered;
  };

  std::size_t offer(Session& session, std::span<const std::string> command);

  Node& node_;
  Session direct_;
  std::map<std::string, Connection> connections_;
};

}  // namespace tally::sim
