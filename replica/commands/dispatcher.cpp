#include "replica/commands/dispatcher.hpp"

#include <fmt/core.h>

#include "replica/commands/call.hpp"
#include "replica/commands/prefixes.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/transactions.hpp"
#include "replica/commands/turn_queue.hpp"
#include "replica/replica.hpp"

namespace tally {
namespace {

/// Requests whose cache misses overlap.
constexpr std::size_t lookahead = Store::lookahead;
/// Past this, a session's output is sent before more of its requests run.
constexpr std::size_t max_output_bytes = mebibyte;

struct Prepared {
  const Command* command = nullptr;
  KnownHashes hashes;
};

Prepared prepare(Request request) {
  Prepared prepared{find_command(request), {}};
  if (prepared.command == nullptr) return prepared;
  const Positions keys = prepared.command->keys;
  auto& [first, count, positions] = prepared.hashes;
  first = static_cast<std::size_t>(keys.first);
  if (first == 0 || request.size() <= first) return prepared;
  positions[count++] = hash_name(request[first]);
  const bool has_second_key = keys.last != keys.first && keys.step == 1;
  if ((prepared.command->members.first == 2 || has_second_key) && request.size() > first + 1) {
    positions[count++] = hash_name(request[first + 1]);
  }
  return prepared;
}

void expect_lookup(const Keyspace& keyspace, const Prepared& prepared) {
  const auto& [first, count, positions] = prepared.hashes;
  if (count == 0) return keyspace.expect();
  if (count == 2 && prepared.command->members.first == 2) return keyspace.expect(positions[0], positions[1]);
  for (std::size_t index = 0; index < count; ++index) keyspace.expect(positions[index]);
}

/// Throws CommandError unless this client may send this request now.
void admit(const Session& session, const Command* command, Request request) {
  if (!session.authenticated && (command == nullptr || !command->has(flag::before_auth))) {
    fail("NOAUTH Authentication required.");
  }
  check_arity(command != nullptr ? *command : resolve(request), request);
  check_limits(*command, request);
  if (session.subscribed && !session.state->resp3 && !command->has(flag::while_subscribed)) {
    fail(
        fmt::format("ERR Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed "
                    "in this context",
                    command->name));
  }
  if (command->has(flag::prefix)) {
    const Unwrapped inner = unwrap(*command, request);
    return admit(session, inner.command, inner.request);
  }
  if (session.state->transaction) check_queueable(*session.state->transaction, *command, request);
}

void reject(Context& context, Session& session, const Command* command, Request request, const CommandError& error) {
  // A web page can make a browser post to this port, and the lines of its body would run as inline commands.
  if (command == nullptr && (is_word(request[0], "post") || is_word(request[0], "host:"))) {
    context.host.log(LogLevel::Debug, fmt::format("dropped {}, which sent HTTP to the Redis port", session.address));
    session.closing = true;
    return;
  }
  if (command != nullptr) ++context.statistics.commands[command->index].rejected;
  refuse(context, session, command, error);
}

void dispatch(Context& context, TurnQueue& turn_queue, Session& session, Request request, const Prepared& prepared) {
  try {
    admit(session, prepared.command, request);
  } catch (const CommandError& error) {
    return reject(context, session, prepared.command, request, error);
  }
  Call call(context, session, *prepared.command, request, prepared.hashes);
  call.client.last_command = prepared.command;
  if (call.client.transaction && is_queued(call.command, request)) return queue(call);
  if (call.command.is_conditional(call.client, request) && turn_queue.hold(call)) return;
  call.run();
}

void resume(Call& call, const std::optional<std::string>& refusal) {
  if (!refusal) return call.run();
  ++call.context.statistics.commands[call.command.index].rejected;
  abandon_transaction(call.context, call.client);
  call.reply.error(*refusal);
}

/// Keeps the messages that a client sends itself from landing within a reply.
void while_replying(Session& session, const auto& write_reply) {
  SessionState& client = *session.state;
  client.replying = true;
  write_reply();
  client.replying = false;
  if (client.held_messages.empty()) return;
  session.output.raw(client.held_messages.view());
  client.held_messages.reset(0);
}

bool takes_requests(const Session& session) {
  return !session.waiting && !session.closing && session.output.size() < max_output_bytes;
}

bool is_answered(Session& session, const Poll& poll) {
  Reply reply(session.output, session.state->resp3);
  try {
    return poll(reply);
  } catch (const CommandError& error) {
    reply.error(error.text());
    return true;
  }
}

}  // namespace

Dispatcher::Dispatcher(const Config& config, Replica& replica, Cluster& cluster, Host& host)
    : context_(std::make_unique<Context>(config, replica, cluster, host)),
      turn_queue_(std::make_unique<TurnQueue>(*context_)) {}

Dispatcher::~Dispatcher() = default;

void Dispatcher::open(Session& session) {
  session.state = std::make_shared<SessionState>();
  session.state->id = ++context_->statistics.connections;
  session.state->opened_at = session.state->active_at = context_->host.steady_time();
  session.authenticated = context_->config.password.empty();
  context_->sessions.emplace(session.state->id, &session);
  context_->statistics.open_connections = context_->sessions.size();
}

void Dispatcher::close(Session& session) {
  context_->waiters.erase(session.state->id);
  turn_queue_->drop(session);
  context_->release(session);
  context_->sessions.erase(session.state->id);
  context_->statistics.open_connections = context_->sessions.size();
}

std::size_t Dispatcher::execute(Session& session, std::span<const Request> requests) {
  Context& context = *context_;
  session.state->active_at = context.host.steady_time();
  std::array<Prepared, lookahead> ahead;
  std::size_t prepared = 0;
  std::size_t done = 0;
  for (; done < requests.size() && takes_requests(session); ++done) {
    for (; prepared < done + lookahead; ++prepared) {
      Prepared& next = ahead[prepared % lookahead];
      next = prepared < requests.size() ? prepare(requests[prepared]) : Prepared();
      expect_lookup(context.keyspace, next);
    }
    while_replying(session, [&] { dispatch(context, *turn_queue_, session, requests[done], ahead[done % lookahead]); });
    context.keyspace.trim();
  }
  return done;
}

void Dispatcher::work() {
  context_->publications.deliver();
  turn_queue_->work([&](Call& call, const std::optional<std::string>& refusal) {
    while_replying(call.session, [&] { resume(call, refusal); });
    context_->host.wake(call.session);
    context_->keyspace.trim();
    if (context_->keyspace.batch().size_bytes() > context_->config.tuning.transfer_bytes) context_->replica.seal();
  });
  auto& waiters = context_->waiters;
  for (auto waiter = waiters.begin(); waiter != waiters.end();) {
    Session& session = *context_->sessions.at(waiter->first);
    while_replying(session, [&] { session.waiting = !is_answered(session, waiter->second); });
    if (session.waiting) {
      ++waiter;
    } else {
      waiter = waiters.erase(waiter);
      context_->host.wake(session);
    }
  }
}

bool Dispatcher::has_waiters() const { return !context_->waiters.empty() || !turn_queue_->empty(); }

const Statistics& Dispatcher::statistics() const { return context_->statistics; }

}  // namespace tally
