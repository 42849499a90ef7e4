#pragma once

#include <memory>
#include <span>

#include "replica/commands/statistics.hpp"
#include "replica/config.hpp"
#include "replica/host.hpp"
#include "replica/session.hpp"

namespace tally {

class Cluster;
class Replica;
class TurnQueue;
struct Context;

/// Runs clients' requests through the command table. Node's methods of the same names give the contracts.
class Dispatcher {
 public:
  /// The arguments outlive it.
  Dispatcher(const Config& config, Replica& replica, Cluster& cluster, Host& host);
  ~Dispatcher();

  void open(Session& session);
  void close(Session& session);
  std::size_t execute(Session& session, std::span<const Request> requests);

  /// Call once per turn, before the sync. Answers the waiting commands that can go on, and wakes their sessions.
  void work();
  [[nodiscard]] bool has_waiters() const;

  [[nodiscard]] const Statistics& statistics() const;

 private:
  std::unique_ptr<Context> context_;
  std::unique_ptr<TurnQueue> turn_queue_;
};

}  // namespace tally
