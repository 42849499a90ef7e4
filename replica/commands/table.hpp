#pragma once

#include <string>
#include <vector>

#include "replica/commands/command.hpp"

namespace tally {

// Each family stands beside its functions, and table.cpp lists them.
Family like_commands();
Family like_query_commands();
Family import_commands();
Family export_commands();
Family set_commands();
Family set_algebra_commands();
Family string_commands();
Family counter_commands();
Family document_commands();
Family hash_commands();
Family field_counter_commands();
Family key_commands();
Family copy_commands();
Family expiry_commands();
Family transaction_commands();
Family prefix_commands();
Family receipt_commands();
Family message_commands();
Family connection_commands();
Family client_commands();
Family introspection_commands();
Family info_commands();
Family cluster_commands();
Family inspect_commands();

/// Every row, subcommands included, by group.
std::span<const Command> all_commands();
std::vector<const Command*> subcommands_of(const Command& command);
/// Takes a name such as "GET" or "client|id". Null if there is none.
const Command* find_command(std::string_view name);
/// The row that runs a request. Null if its command or subcommand is unknown.
const Command* find_command(Request request);
/// The same, but it throws CommandError if there is none, or if the request has the wrong size.
const Command& resolve(Request request);
/// Throws CommandError if the request has the wrong size.
void check_arity(const Command& command, Request request);
[[noreturn]] void fail_arity(const Command& command);

/// Such as "CLIENT SETNAME name".
std::string usage(const Command& command);
/// Runs the HELP subcommand of any command.
void list_subcommands(Call& call);

}  // namespace tally
