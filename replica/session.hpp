#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "crdt/bytes.hpp"

namespace tally {

/// A command's name and arguments, never empty. The bytes need last only until Node::execute returns.
using Request = std::span<const std::string_view>;

/// What commands keep per client: its transaction, subscriptions and so on.
struct SessionState;

/// One client. Its owner keeps it at one address between Node::open and Node::close.
struct Session {
  /// Replies in the Redis protocol. None of it may leave before the next Node::commit has returned.
  /// The owner takes bytes out of it between turns.
  Bytes output;
  /// For CLIENT LIST.
  std::string address;
  /// While false, the owner holds requests to small limits.
  bool authenticated = false;
  /// A command awaits other nodes, and later requests wait behind it until Host::wake.
  bool waiting = false;
  /// It gets messages that it did not ask for, so the owner must bound its output.
  bool subscribed = false;
  /// The owner sends what is left of the output and disconnects.
  bool closing = false;
  std::shared_ptr<SessionState> state;
};

}  // namespace tally
