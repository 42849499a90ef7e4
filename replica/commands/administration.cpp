// WAIT and the TALLY subcommands.
#include <fmt/core.h>

#include <boost/algorithm/hex.hpp>

#include "persist/archive.hpp"
#include "replica/commands/call.hpp"
#include "replica/commands/table.hpp"
#include "replica/replica.hpp"
#include "replica/status.hpp"

namespace tally {
namespace {

/// When a wait ends, on the steady clock. As in Redis, a timeout of 0 means never.
Millis to_wait_end(const Call& call, std::string_view timeout) {
  const std::int64_t millis = to_integer(timeout, "ERR timeout is not an integer or out of range");
  if (millis < 0) fail("ERR timeout is negative");
  Millis end = 0;
  if (__builtin_add_overflow(call.now(), millis, &end)) fail("ERR timeout is out of range");
  if (!call.may_wait) return std::numeric_limits<Millis>::min();
  const bool endless = millis == 0 || __builtin_add_overflow(call.context.host.steady_time(), millis, &end);
  return endless ? std::numeric_limits<Millis>::max() : end;
}

/// True if the command has to wait.
bool answer_or_wait(Call& call, Poll poll) {
  if (poll(call.reply)) return false;
  call.wait(std::move(poll));
  return true;
}

void wait_for_disks(Call& call) {
  Context& context = call.context;
  const std::int64_t wanted = to_integer(call[1]);
  const auto poll = [&context, wanted, end = to_wait_end(call, call[2]),
                     writes = context.replica.own_writes()](Reply& reply) {
    const auto holders = static_cast<std::int64_t>(context.cluster.holders_of(writes));
    if (holders < wanted && context.host.steady_time() < end) return false;
    reply.integer(holders);
    return true;
  };
  if (answer_or_wait(call, poll)) context.cluster.request_reports();
}

void tally_token(Call& call) { call.reply.bulk(boost::algorithm::hex_lower(encode(call.context.replica.frontier()))); }

VersionVector to_token(std::string_view text) {
  try {
    return decode<VersionVector>(boost::algorithm::unhex(std::string(text)));
  } catch (const std::exception&) {
    fail("ERR invalid token: pass the reply of TALLY TOKEN");
  }
}

void tally_await(Call& call) {
  Context& context = call.context;
  const VersionVector token = to_token(call[2]);
  const auto poll = [&context, token, end = to_wait_end(call, call[3])](Reply& reply) {
    VersionVector held = context.replica.own_writes();
    held.join(context.replica.vector());
    if (held.covers(token) && !context.replica.is_catching_up()) {
      reply.ok();
      return true;
    }
    if (context.host.steady_time() >= end) fail("TIMEOUT This node does not yet hold all the writes of the token.");
    return false;
  };
  if (answer_or_wait(call, poll)) context.cluster.hurry(token);
}

Status status_of(const Call& call) { return describe(call.context.config, call.context.replica, call.context.cluster); }

void tally_status(Call& call) { call.reply.bulk(to_json(status_of(call))); }

void tally_digest(Call& call) { call.reply.bulk(status_of(call).digest); }

void check_faults_allowed(const Call& call) {
  if (!call.context.config.allow_faults)
    fail("ERR faults are off. To permit them, start this node with --allow-faults.");
}

void check_other_member(const Call& call, std::string_view name) {
  const auto others = call.context.cluster.other_members();
  if (std::ranges::find(others, name) != others.end()) return;
  if (name == call.context.config.name) fail(fmt::format("ERR '{}' is this node. Name another member.", excerpt(name)));
  fail(fmt::format("ERR no member is named '{}'. TALLY STATUS lists them.", excerpt(name)));
}

void tally_cut(Call& call) {
  check_faults_allowed(call);
  const Request names = call.request.subspan(2);
  for (const std::string_view name : names) check_other_member(call, name);
  for (const std::string_view name : names) call.context.cluster.cut(std::string(name));
  call.reply.ok();
}

void tally_heal(Call& call) {
  check_faults_allowed(call);
  const Request names = call.request.subspan(2);
  for (const std::string_view name : names) check_other_member(call, name);
  const std::vector<MemberStatus> members = status_of(call).members;
  call.context.cluster.heal();
  for (const MemberStatus& member : members) {
    const bool is_healed = names.empty() || std::ranges::find(names, member.name) != names.end();
    if (member.cut && !is_healed) call.context.cluster.cut(member.name);
  }
  call.reply.ok();
}

void tally_skew(Call& call) {
  constexpr Millis century = Millis{36'525} * 86'400'000;
  check_faults_allowed(call);
  const Millis skew = to_integer(call[2]);
  if (skew < -century || skew > century) fail("ERR the skew must be within 100 years");
  call.context.replica.set_skew(skew);
  call.reply.ok();
}

void tally_forget(Call& call) {
  check_other_member(call, call[2]);
  call.context.cluster.forget(std::string(call[2]));
  call.reply.ok();
}

void tally_leave(Call& call) {
  if (call.context.cluster.other_members().empty()) fail("ERR this is the only member, so none can take its writes");
  call.context.cluster.leave();
  call.reply.ok();
}

void tally_backup(Call& call) {
  if (call.size() == 2) {
    const std::uint64_t id = call.context.cluster.begin_backup();
    if (id == 0) fail("TRYAGAIN This node is catching up or has too many backups running. Retry shortly.");
    return call.reply.integer(id);
  }
  if (call.size() != 4) fail_arity(call.command);
  std::string chunk;
  const auto id = static_cast<std::uint64_t>(to_integer(call[2]));
  if (!call.context.cluster.backup_chunk(id, to_count(call[3], 0, not_an_integer), chunk)) {
    fail("ERR the backup is unknown or has timed out. Start again with TALLY BACKUP.");
  }
  call.reply.bulk(chunk);
}

}  // namespace

Family cluster_commands() {
  static constexpr Command rows[] = {
      {"wait", wait_for_disks, 3, 0, none, none, "n ms",
       "Waits until n other disks hold this node's writes, and returns how many do. 0 ms is no limit."},
      {"tally", nullptr, -2, flag::has_subcommands, none, none, "subcommand", "Deals with the cluster."},
      {"tally|status", tally_status, 2, 0, none, none, "", "Describes this node and the members, as JSON."},
      {"tally|digest", tally_digest, 2, 0, none, none, "", "Returns a string that is equal on nodes with equal data."},
      {"tally|token", tally_token, 2, 0, none, none, "", "Returns a token for all that this node holds."},
      {"tally|await", tally_await, 4, 0, none, none, "token ms",
       "Waits until this node holds all that a token stands for, or fails with TIMEOUT. 0 ms is no limit."},
      {"tally|forget", tally_forget, 3, 0, none, none, "name",
       "Removes a dead member. Its unsent writes stay with it."},
      {"tally|leave", tally_leave, 2, 0, none, none, "",
       "Starts retiring this node, which refuses writes and stops once the others hold its own."},
      {"tally|backup", tally_backup, -2, 0, none, none, "[id index]",
       "Starts a consistent copy and returns its id, or returns the copy's next chunk."},
      {"tally|cut", tally_cut, -3, 0, none, none, "name [name ...]",
       "Drops this node's links to these members, until HEAL or a restart. It needs --allow-faults."},
      {"tally|heal", tally_heal, -2, 0, none, none, "[name ...]",
       "Ends this node's cuts, or those to these members. It needs --allow-faults."},
      {"tally|skew", tally_skew, 3, 0, none, none, "ms", "Offsets this node's wall clock. It needs --allow-faults."},
      {"tally|help", list_subcommands, 2, 0, none, none, "", "Lists the subcommands."},
  };
  return rows;
}

}  // namespace tally
