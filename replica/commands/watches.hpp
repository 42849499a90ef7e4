#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "replica/commands/session_state.hpp"
#include "replica/event.hpp"

namespace tally {

/// Tells the clients that WATCH a key when it changes, here or by gossip.
class Watches {
 public:
  /// `deadline` is empty if the key does not exist.
  void add(SessionState& client, std::string_view key, std::optional<Millis> deadline);
  void clear(SessionState& client);

  void key_changed(std::string_view key, Event event);
  /// Any key may have changed.
  void break_all();

 private:
  std::map<std::string, std::set<SessionState*>, std::less<>> watchers_;
};

}  // namespace tally
