#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "net/connection.hpp"
#include "net/histogram.hpp"
#include "net/server.hpp"
#include "net/socket.hpp"

namespace tally {

class Node;
class TlsContext;

/// A protocol that clients speak.
struct Service {
  std::function<std::shared_ptr<Connection>()> make_connection;
  /// What a client is told when there are too many.
  std::string refusal;
};

/// Owns the connections and runs the turns: read all that is ready, commit once, write.
class Loop {
 public:
  Loop(const ServerOptions& options, const Config& config, Reactor& reactor);

  [[nodiscard]] const ServerOptions& options() const { return options_; }
  [[nodiscard]] const Config& config() const { return config_; }
  /// Exists only within `run`, which is where all calls to connections come from.
  [[nodiscard]] Node& node() const { return *node_; }
  /// The steady time at which this turn began to wait, at most a second ago.
  [[nodiscard]] Millis now() const { return now_; }
  /// Of the turns that had input, from the first read to the last write.
  [[nodiscard]] const DurationHistogram& turn_durations() const { return turn_durations_; }

  /// Takes a client, within the limits on their number and memory. `tls` may be null.
  void admit(const Service& service, std::unique_ptr<Socket> socket, const TlsContext* tls);
  /// Takes a connection that is not a client's. It may wait for its socket.
  void add(const std::shared_ptr<Connection>& connection);
  static void attach(Connection& connection, std::unique_ptr<Socket> socket) { connection.attach(std::move(socket)); }

  /// Returns when a signal has arrived or the node has left.
  void run(Node& node);

 private:
  friend class Connection;

  struct Entry {
    std::shared_ptr<Connection> connection;
    bool is_client = false;
    std::size_t held_bytes = 0;
  };

  void end_turn();
  void account(Connection& connection, bool lives);
  void shed_memory();
  void sweep();

  const ServerOptions& options_;
  const Config& config_;
  Reactor& reactor_;
  Node* node_ = nullptr;
  Millis now_ = 0;
  Millis next_sweep_ = 0;
  std::optional<std::chrono::steady_clock::time_point> first_read_;
  DurationHistogram turn_durations_;
  std::unordered_map<Connection*, Entry> connections_;
  std::size_t clients_ = 0;
  std::size_t client_bytes_ = 0;
  /// Connections with something to do when this turn ends, and those doing it.
  std::vector<Connection*> due_;
  std::vector<Connection*> ending_;
  /// All reads land here, so an idle connection holds no buffer.
  std::vector<char> scratch_;
};

}  // namespace tally
