#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "replica/event.hpp"
#include "replica/host.hpp"
#include "replica/session.hpp"

namespace tally {

/// This node's subscribers, and the messages and keyspace notifications that they get.
///
/// Notifications go only to subscriptions that start with "__key". They are always on, and a client that moves over
/// with the pattern "*" does not expect them.
class Channels {
 public:
  enum Kind : std::uint8_t { Channel, Pattern };
  /// By client id, which keeps the order of delivery the same from run to run.
  using Subscribers = std::map<std::uint64_t, Session*>;
  using Subscriptions = std::map<std::string, Subscribers, std::less<>>;

  explicit Channels(Host& host) : host_(host) {}

  void subscribe(Session& session, Kind kind, std::string_view name);
  void unsubscribe(Session& session, Kind kind, const std::string& name);
  void unsubscribe_all(Session& session);
  [[nodiscard]] const Subscriptions& subscriptions(Kind kind) const { return subscriptions_[kind]; }

  /// Returns how many deliveries it made.
  std::size_t publish(std::string_view channel, std::string_view message) { return publish(channel, message, {}); }

  void key_changed(std::string_view key, Event event);
  /// Tells every subscriber to notifications that some were skipped.
  void announce_gap() { announce_to_all("gap"); }

 private:
  [[nodiscard]] bool wants_notifications() const;
  /// Only patterns that start with `prefix` are tried.
  std::size_t publish(std::string_view channel, std::string_view message, std::string_view prefix);
  void announce_to_all(std::string_view event);
  std::size_t deliver(const Subscriptions::value_type& to, Kind kind, std::string_view channel,
                      std::string_view message);

  Host& host_;
  std::array<Subscriptions, 2> subscriptions_;
};

}  // namespace tally
