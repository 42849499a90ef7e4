#include "replica/commands/prefixes.hpp"

#include <fmt/core.h>

#include "replica/commands/call.hpp"
#include "replica/commands/receipts.hpp"
#include "replica/commands/table.hpp"

namespace tally {
namespace {

/// By now it is the request's turn, if it needed one.
void run_prefixed(Call& call) {
  const Unwrapped inner = unwrap(call.command, call.request);
  Call wrapped(call.context, call.session, *inner.command, inner.request);
  wrapped.may_wait = call.may_wait && !inner.once_id;
  wrapped.scope = inner.scope;
  inner.once_id ? run_once(wrapped, *inner.once_id) : wrapped.run();
}

void take_prefix(Unwrapped& rest) {
  if (rest.command->name == "once") {
    if (rest.once_id) fail("ERR a command takes one ONCE");
    rest.once_id = rest.request[1];
    if (rest.once_id->size() > max_name_bytes) fail("ERR the id exceeds the limit of 64 KiB");
    rest.request = rest.request.subspan(2);
  } else {
    if (rest.scope != Scope::Default) fail("ERR a command takes one STRICT or LOCAL");
    rest.scope = rest.command->name == "strict" ? Scope::Strict : Scope::Local;
    rest.request = rest.request.subspan(1);
  }
  rest.command = &resolve(rest.request);
}

}  // namespace

Unwrapped unwrap(const Command& command, Request request) {
  Unwrapped rest{&command, request, Scope::Default, std::nullopt};
  if (!command.has(flag::prefix)) return rest;
  while (rest.command->has(flag::prefix)) take_prefix(rest);
  const Command& inner = *rest.command;
  if (inner.name == "multi") fail("ERR MULTI takes no prefix. Put it before EXEC.");
  if (rest.once_id && !inner.has(flag::reads | flag::writes) && !rest.is_exec() && inner.name != "publish") {
    fail(fmt::format("ERR ONCE cannot run '{}'. It takes a command on data, EXEC or PUBLISH.", inner.name));
  }
  return rest;
}

Family prefix_commands() {
  static constexpr Command rows[] = {
      {"strict", run_prefixed, -2, flag::prefix, none, none, "command [argument ...]",
       "Runs a command in its keys' turn, after every write that any member has acknowledged.", always},
      {"local", run_prefixed, -2, flag::prefix, none, none, "command [argument ...]",
       "Runs a conditional command on this node's data alone. It stays available, and two nodes may both say yes."},
      {"once", run_prefixed, -3, flag::prefix, none, none, "id command [argument ...]",
       "Runs a command, or EXEC. For 24 hours, on any node, a repeat changes nothing and returns the first reply.",
       always},
  };
  return rows;
}

}  // namespace tally
