#include "replica/commands/watches.hpp"

namespace tally {

void Watches::add(SessionState& client, std::string_view key, std::optional<Millis> deadline) {
  if (client.watched.emplace(key, deadline).second) watchers_[std::string(key)].insert(&client);
}

void Watches::clear(SessionState& client) {
  for (const auto& [key, deadline] : client.watched) {
    const auto entry = watchers_.find(key);
    entry->second.erase(&client);
    if (entry->second.empty()) watchers_.erase(entry);
  }
  client.watched.clear();
  client.watch_broken = client.watches_cluster = false;
}

void Watches::key_changed(std::string_view key, Event event) {
  const bool removes = event == Event::Expired || event == Event::Flush;
  const auto tell = [&](const auto& entry) {
    for (SessionState* client : entry.second) {
      // Removing a key that the client saw as absent changes nothing for it.
      if (!removes || client->watched.at(entry.first).has_value()) client->watch_broken = true;
    }
  };
  if (event == Event::Flush) {
    std::ranges::for_each(watchers_, tell);
  } else if (const auto entry = watchers_.find(key); entry != watchers_.end()) {
    tell(*entry);
  }
}

void Watches::break_all() {
  for (const auto& [key, clients] : watchers_) {
    for (SessionState* client : clients) client->watch_broken = true;
  }
}

}  // namespace tally
