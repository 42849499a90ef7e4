#include "replica/commands/channels.hpp"

#include "replica/commands/glob.hpp"
#include "replica/commands/reply.hpp"
#include "replica/commands/session_state.hpp"

namespace tally {
namespace {

constexpr std::string_view notification_prefix = "__key";
constexpr std::string_view keyspace_prefix = "__keyspace@0__:";
constexpr std::string_view keyevent_prefix = "__keyevent@0__:";

constexpr auto event_names = std::to_array<std::string_view>(
    {"",        "del",          "expired", "expire",         "persist", "rename_from", "rename_to",   "copy_to",
     "flush",   "set",          "append",  "setrange",       "incrby",  "incrbyfloat", "hset",        "hdel",
     "hincrby", "hincrbyfloat", "sadd",    "srem",           "spop",    "sunionstore", "sinterstore", "sdiffstore",
     "gsadd",   "like",         "unlike",  "unlike.forever", "erase"});
static_assert(event_names.size() == static_cast<std::size_t>(Event::Last) + 1);

void each_starting_with(const Channels::Subscriptions& subscriptions, std::string_view prefix, const auto& visit) {
  for (auto at = subscriptions.lower_bound(prefix); at != subscriptions.end() && at->first.starts_with(prefix); ++at) {
    visit(*at);
  }
}

}  // namespace

void Channels::subscribe(Session& session, Kind kind, std::string_view name) {
  session.state->subscriptions[kind].emplace(name);
  subscriptions_[kind][std::string(name)].emplace(session.state->id, &session);
  session.subscribed = true;
}

void Channels::unsubscribe(Session& session, Kind kind, const std::string& name) {
  if (session.state->subscriptions[kind].erase(name) == 0) return;
  const auto entry = subscriptions_[kind].find(name);
  entry->second.erase(session.state->id);
  if (entry->second.empty()) subscriptions_[kind].erase(entry);
  session.subscribed = session.state->subscription_count() != 0;
}

void Channels::unsubscribe_all(Session& session) {
  for (const Kind kind : {Channel, Pattern}) {
    const auto& names = session.state->subscriptions[kind];
    while (!names.empty()) unsubscribe(session, kind, std::string(*names.begin()));
  }
}

bool Channels::wants_notifications() const {
  return std::ranges::any_of(subscriptions_, [](const Subscriptions& subscriptions) {
    const auto first = subscriptions.lower_bound(notification_prefix);
    return first != subscriptions.end() && first->first.starts_with(notification_prefix);
  });
}

void Channels::key_changed(std::string_view key, Event event) {
  if (event == Event::None || !wants_notifications()) return;
  const std::string_view name = event_names[static_cast<std::size_t>(event)];
  if (event == Event::Flush) return announce_to_all(name);
  publish(std::string(keyspace_prefix).append(key), name, notification_prefix);
  publish(std::string(keyevent_prefix).append(name), key, notification_prefix);
}

std::size_t Channels::publish(std::string_view channel, std::string_view message, std::string_view prefix) {
  std::size_t deliveries = 0;
  if (const auto entry = subscriptions_[Channel].find(channel); entry != subscriptions_[Channel].end()) {
    deliveries += deliver(*entry, Channel, channel, message);
  }
  each_starting_with(subscriptions_[Pattern], prefix, [&](const auto& entry) {
    if (glob_matches(entry.first, channel)) deliveries += deliver(entry, Pattern, channel, message);
  });
  return deliveries;
}

// The event concerns every key, so whoever follows some keys gets it too; through a pattern, under the empty key.
void Channels::announce_to_all(std::string_view event) {
  each_starting_with(subscriptions_[Channel], keyspace_prefix,
                     [&](const auto& entry) { deliver(entry, Channel, entry.first, event); });
  each_starting_with(subscriptions_[Pattern], notification_prefix, [&](const auto& entry) {
    if (!entry.first.starts_with("__keye")) deliver(entry, Pattern, keyspace_prefix, event);
  });
  publish(std::string(keyevent_prefix).append(event), {}, notification_prefix);
}

std::size_t Channels::deliver(const Subscriptions::value_type& to, Kind kind, std::string_view channel,
                              std::string_view message) {
  for (const auto& [id, session] : to.second) {
    SessionState& client = *session->state;
    Reply out(client.replying ? client.held_messages : session->output, client.resp3);
    out.push(kind == Pattern ? 4 : 3);
    out.bulk(kind == Pattern ? "pmessage" : "message");
    if (kind == Pattern) out.bulk(to.first);
    out.bulk(channel);
    out.bulk(message);
    if (!client.replying) host_.wake(*session);
  }
  return to.second.size();
}

}  // namespace tally
