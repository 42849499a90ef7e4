#include "replica/commands/context.hpp"

#include "replica/commands/table.hpp"
#include "replica/keyspace.hpp"
#include "replica/replica.hpp"

namespace tally {

Context::Context(const Config& settings, Replica& data, Cluster& members, Host& outside)
    : config(settings),
      replica(data),
      keyspace(data.keyspace()),
      cluster(members),
      host(outside),
      channels(outside),
      publications(data, members.peers(), channels, outside),
      random(outside.random()) {
  for (const Command& command : all_commands()) statistics.commands.push_back({command.name});
  statistics.started_at = host.steady_time();
  keyspace.on_event([this](std::string_view key, Event event) {
    watches.key_changed(key, event);
    channels.key_changed(key, event);
  });
  keyspace.on_gap([this] {
    watches.break_all();
    channels.announce_gap();
  });
}

void Context::release(Session& session) {
  session.state->transaction.reset();
  watches.clear(*session.state);
  channels.unsubscribe_all(session);
}

}  // namespace tally
