#include "replica/commands/transactions.hpp"

#include <fmt/core.h>

#include "replica/commands/prefixes.hpp"
#include "replica/commands/table.hpp"
#include "replica/commands/turn_queue.hpp"
#include "replica/key.hpp"

namespace tally {
namespace {

std::string aborted_because(const CommandError& error) {
  const std::string_view why = error.text();
  return fmt::format("EXECABORT Transaction discarded because of: {}", why.substr(why.starts_with("ERR ") ? 4 : 0));
}

void end_transaction(Context& context, SessionState& client) {
  client.transaction.reset();
  context.watches.clear(client);
}

bool watches_hold(const Call& call) {
  const auto expired = [&](const auto& watch) { return watch.second.value_or(lifetime::never) < call.now(); };
  return !call.client.watch_broken && std::ranges::none_of(call.client.watched, expired);
}

void multi(Call& call) {
  call.client.transaction.emplace();
  call.reply.ok();
}

// All of it runs within one turn, so it forms part of one batch, which other nodes apply whole.
void exec(Call& call) {
  if (!call.client.transaction) fail("ERR EXEC without MULTI");
  const Transaction transaction = std::move(*call.client.transaction);
  const bool unchanged = watches_hold(call);
  end_transaction(call.context, call.client);
  if (transaction.spoiled) fail("EXECABORT Transaction discarded because of previous errors.");
  if (!unchanged) return call.reply.null_array();
  try {
    if (transaction.writes) call.reserve(transaction.bytes);
  } catch (const CommandError& error) {
    fail(aborted_because(error));
  }
  call.reply.array(transaction.requests.size());
  for (const StoredRequest& stored : transaction.requests) {
    Call queued(call.context, call.session, stored.command(), stored.request());
    queued.may_wait = false;
    queued.run();
  }
}

bool is_conditional_exec(const SessionState& client, Request /*request*/) {
  const auto conditional = [&](const StoredRequest& stored) {
    return stored.command().is_conditional(client, stored.request());
  };
  return client.transaction && !client.transaction->spoiled &&
         (!client.watched.empty() || std::ranges::any_of(client.transaction->requests, conditional));
}

void discard(Call& call) {
  if (!call.client.transaction) fail("ERR DISCARD without MULTI");
  end_transaction(call.context, call.client);
  call.reply.ok();
}

void watch(Call& call) {
  for (std::size_t index = 1; index < call.size(); ++index) {
    const KeyReader key(call.context.keyspace, call.name(index));
    call.context.watches.add(call.client, call[index], key.exists() ? std::optional(key.deadline()) : std::nullopt);
    if (is_cluster_wide(call.context.config, call.scope, call[index])) call.client.watches_cluster = true;
  }
  call.reply.ok();
}

void unwatch(Call& call) {
  call.context.watches.clear(call.client);
  call.reply.ok();
}

}  // namespace

void check_queueable(const Transaction& transaction, const Command& command, Request request) {
  if (command.has(flag::not_in_transaction)) {
    fail(fmt::format("ERR Command '{}' not allowed inside a transaction", command.name));
  }
  if (!command.has(flag::never_queued) && transaction.bytes + weight(request) > max_request_bytes) {
    fail("ERR the transaction exceeds the limit of 256 MiB");
  }
}

bool is_queued(const Command& command, Request request) {
  return !unwrap(command, request).command->has(flag::never_queued);
}

void queue(Call& call) {
  Transaction& transaction = call.client.transaction.value();
  if (!transaction.spoiled) {
    transaction.requests.emplace_back(call.command, call.request);
    transaction.bytes += weight(call.request);
    transaction.writes = transaction.writes || unwrap(call.command, call.request).writes();
  }
  call.reply.simple("QUEUED");
}

void abandon_transaction(Context& context, SessionState& client) {
  if (client.transaction) end_transaction(context, client);
}

void refuse(Context& context, Session& session, const Command* command, const CommandError& error) {
  SessionState& client = *session.state;
  Reply reply(session.output, client.resp3);
  if (command != nullptr && command->run == exec) {
    end_transaction(context, client);
    return reply.error(aborted_because(error));
  }
  if (client.transaction) client.transaction.emplace().spoiled = true;
  reply.error(error.text());
}

Family transaction_commands() {
  static constexpr Command rows[] = {
      {"multi", multi, 1, flag::not_in_transaction, none, none, "", "Starts queueing commands."},
      {"exec", exec, 1, flag::never_queued, none, none, "",
       "Runs the queued commands, which every node applies whole. It is conditional after WATCH, or if one of them is.",
       is_conditional_exec},
      {"discard", discard, 1, flag::never_queued, none, none, "", "Drops the queued commands."},
      {"watch", watch, -2, flag::not_in_transaction, from(1), none, "key [key ...]",
       "Makes the next EXEC abort if one of the keys changes."},
      {"unwatch", unwatch, 1, 0, none, none, "", "Forgets the watched keys."},
  };
  return rows;
}

}  // namespace tally
