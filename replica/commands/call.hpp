#pragma once

#include <array>

#include "persist/name.hpp"
#include "persist/store.hpp"
#include "replica/commands/arguments.hpp"
#include "replica/commands/command.hpp"
#include "replica/commands/context.hpp"
#include "replica/commands/reply.hpp"
#include "replica/commands/session_state.hpp"

namespace tally {

/// The positions of `count` arguments from `first`, which were hashed ahead to prefetch their rows.
struct KnownHashes {
  std::size_t first = 0;
  std::size_t count = 0;
  std::array<std::uint64_t, 2> positions{};
};

/// One request as it runs. Its size suits its command.
class Call {
 public:
  Call(Context& shared, Session& caller, const Command& row, Request arguments, const KnownHashes& hashes = {})
      : context(shared),
        session(caller),
        client(*caller.state),
        command(row),
        request(arguments),
        reply(caller.output, client.resp3),
        hashes_(hashes) {}

  std::string_view operator[](std::size_t index) const { return request[index]; }
  [[nodiscard]] std::size_t size() const { return request.size(); }
  /// An argument as a key or a member.
  [[nodiscard]] Name name(std::size_t index) const {
    if (index - hashes_.first < hashes_.count) return {request[index], hashes_.positions[index - hashes_.first]};
    return size() < long_request ? Name(request[index]) : name_in_long_request(index);
  }
  /// The wall clock that deadlines go by.
  [[nodiscard]] Millis now() const;

  /// Checks that the node takes writes, runs the command here and now, and counts it. A CommandError becomes the reply.
  void run();
  /// Fails unless a write of this size is allowed and fits on the disk. `run` has seen to the request's own size.
  /// A refused write must change nothing, and a KeyWriter deletes an expired key as it opens, so reserve before that.
  void reserve(std::size_t bytes) const;
  /// Holds back the client's later requests until `poll` has answered. It must own what it needs: see StoredRequest.
  void wait(Poll poll);

  Context& context;
  Session& session;
  SessionState& client;
  const Command& command;
  const Request request;
  Reply reply;
  /// False within a transaction, where a command must answer at once.
  bool may_wait = true;
  Scope scope = Scope::Default;

 private:
  static constexpr std::size_t long_request = 6;

  /// Also announces the lookups of the members, or else the keys, that follow.
  [[nodiscard]] Name name_in_long_request(std::size_t index) const;

  KnownHashes hashes_;
  mutable std::array<std::uint64_t, Store::lookahead> announced_;
  mutable std::size_t announced_count_ = 0;
};

/// What a member costs in a batch besides its bytes, at most.
inline constexpr std::size_t bytes_per_argument = 16;

/// A request's size, as limits count it.
inline std::size_t weight(Request request) {
  std::size_t bytes = 0;
  for (const std::string_view argument : request) bytes += argument.size() + bytes_per_argument;
  return bytes;
}

/// Fails if a key, a member or a value is too long.
void check_limits(const Command& command, Request request);
void check_name_size(std::size_t bytes);
void check_value_size(std::size_t bytes);

}  // namespace tally
