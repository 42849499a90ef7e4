#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "crdt/stamp.hpp"
#include "replica/commands/stored_request.hpp"

namespace tally {

/// What a client has queued since MULTI.
struct Transaction {
  std::vector<StoredRequest> requests;
  std::size_t bytes = 0;
  bool writes = false;
  /// A request was refused, so EXEC will run none.
  bool spoiled = false;
};

/// Plain data, which may outlive the node.
struct SessionState {
  std::uint64_t id = 0;
  bool resp3 = false;
  std::string name;
  std::string library_name;
  std::string library_version;
  Millis opened_at = 0;
  Millis active_at = 0;
  const Command* last_command = nullptr;

  std::optional<Transaction> transaction;
  /// Each watched key, with its deadline if it existed.
  std::map<std::string, std::optional<Millis>, std::less<>> watched;
  bool watch_broken = false;
  /// Some watched key is not local, so EXEC takes a turn.
  bool watches_cluster = false;
  /// Its latest request for a turn.
  std::uint64_t ticket = 0;

  /// Channels, then patterns.
  std::array<std::set<std::string, std::less<>>, 2> subscriptions;
  /// While a reply is being written, messages to the same client collect in `held_messages`.
  bool replying = false;
  Bytes held_messages;

  [[nodiscard]] std::size_t subscription_count() const { return subscriptions[0].size() + subscriptions[1].size(); }
};

}  // namespace tally
