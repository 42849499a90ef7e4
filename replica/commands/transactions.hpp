// What the dispatcher does with the requests between MULTI and EXEC.
#pragma once

#include "replica/commands/call.hpp"

namespace tally {

/// Throws CommandError if the request may not follow MULTI.
void check_queueable(const Transaction& transaction, const Command& command, Request request);
/// Whether the request joins an open transaction. EXEC and the like run at once, also after a prefix.
bool is_queued(const Command& command, Request request);
void queue(Call& call);
/// Ends the client's transaction and its watches, if it has a transaction.
void abandon_transaction(Context& context, SessionState& client);
/// Answers a request that was refused before it ran, which spoils the transaction if there is one.
/// `command` is null if it is unknown.
void refuse(Context& context, Session& session, const Command* command, const CommandError& error);

}  // namespace tally
