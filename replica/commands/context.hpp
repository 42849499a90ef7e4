#pragma once

#include <functional>
#include <map>
#include <random>

#include "replica/cluster.hpp"
#include "replica/commands/channels.hpp"
#include "replica/commands/publications.hpp"
#include "replica/commands/statistics.hpp"
#include "replica/commands/watches.hpp"
#include "replica/config.hpp"
#include "replica/host.hpp"
#include "replica/leaderboard.hpp"

namespace tally {

class Keyspace;
class Reply;

/// Asked once a turn on behalf of a waiting command. It writes the reply and returns true when the wait is over, or
/// throws CommandError. It is destroyed then, or when its client leaves.
using Poll = std::function<bool(Reply&)>;

/// What all commands of one node share.
struct Context {
  Context(const Config& config, Replica& replica, Cluster& cluster, Host& host);

  /// Ends a client's transaction, watches and subscriptions.
  void release(Session& session);

  const Config& config;
  Replica& replica;
  Keyspace& keyspace;
  Cluster& cluster;
  Host& host;

  /// These two are by client id.
  std::map<std::uint64_t, Session*> sessions;
  std::map<std::uint64_t, Poll> waiters;
  Channels channels;
  Publications publications;
  Watches watches;
  Leaderboard leaderboard{keyspace};
  Statistics statistics;
  std::mt19937_64 random;
  /// Holds the digits of a counter that is being read.
  std::string scratch;
};

}  // namespace tally
