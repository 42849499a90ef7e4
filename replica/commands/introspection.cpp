// COMMAND and its subcommands, which describe the command table to clients.
#include "replica/commands/call.hpp"
#include "replica/commands/table.hpp"

namespace tally {
namespace {

using Rows = std::vector<const Command*>;

Rows top_level_rows() {
  Rows rows;
  for (const Command& command : all_commands()) {
    if (!command.is_subcommand()) rows.push_back(&command);
  }
  return rows;
}

/// The rows named from argument 2 on, with null for an unknown name; all of them if none is named.
Rows named_rows(const Call& call) {
  if (call.size() <= 2) return top_level_rows();
  Rows rows;
  for (const std::string_view name : call.request.subspan(2)) rows.push_back(find_command(name));
  return rows;
}

void reply_flags(Reply& reply, const Command& command) {
  static constexpr std::pair<unsigned, std::string_view> names[] = {{flag::writes, "write"},
                                                                    {flag::reads, "readonly"},
                                                                    {flag::before_auth, "no_auth"},
                                                                    {flag::not_in_transaction, "no_multi"}};
  reply.set(std::ranges::count_if(names, [&](const auto& name) { return command.has(name.first); }));
  for (const auto& [flag, name] : names) {
    if (command.has(flag)) reply.simple(name);
  }
}

void reply_infos(Reply& reply, const Rows& rows) {
  reply.array(rows.size());
  for (const Command* command : rows) {
    if (command == nullptr) {
      reply.null();
      continue;
    }
    reply.array(10);
    reply.bulk(command->name);
    reply.integer(command->arity);
    reply_flags(reply, *command);
    for (const int number : {command->keys.first, command->keys.last, command->keys.step}) reply.integer(number);
    reply.set(0);  // access categories
    reply.set(0);  // tips
    reply.set(0);  // key specifications
    reply_infos(reply, subcommands_of(*command));
  }
}

/// Splits at the spaces outside brackets.
std::vector<std::string_view> syntax_parts(std::string_view syntax) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t end = 0; end < syntax.size(); ++end) {
    depth += static_cast<int>(syntax[end] == '[') - static_cast<int>(syntax[end] == ']');
    if (end + 1 == syntax.size() || (depth == 0 && syntax[end + 1] == ' ')) {
      parts.push_back(syntax.substr(start, end + 1 - start));
      start = end + 2;
    }
  }
  return parts;
}

void reply_arguments(Reply& reply, std::string_view syntax) {
  const auto parts = syntax_parts(syntax);
  reply.array(parts.size());
  for (const std::string_view part : parts) {
    const bool optional = part.starts_with('[');
    reply.map(3);
    reply.field("name", optional ? part.substr(1, part.size() - 2) : part);
    reply.field("type", part == "key" ? "key" : "string");
    reply.bulk("flags");
    reply.set(optional ? 1 : 0);
    if (optional) reply.simple("optional");
  }
}

void reply_docs(Reply& reply, Rows rows) {
  std::erase(rows, nullptr);
  reply.map(rows.size());
  for (const Command* command : rows) {
    const bool has_subcommands = command->has(flag::has_subcommands);
    reply.bulk(command->name);
    reply.map(3);
    reply.field("summary", command->summary);
    reply.field("group", command->group);
    reply.bulk(has_subcommands ? "subcommands" : "arguments");
    has_subcommands ? reply_docs(reply, subcommands_of(*command)) : reply_arguments(reply, command->syntax);
  }
}

void command_info(Call& call) { reply_infos(call.reply, named_rows(call)); }

void command_docs(Call& call) { reply_docs(call.reply, named_rows(call)); }

void command_count(Call& call) { call.reply.integer(top_level_rows().size()); }

void command_list(Call& call) {
  call.reply.array(all_commands().size());
  for (const Command& command : all_commands()) call.reply.bulk(command.name);
}

}  // namespace

Family introspection_commands() {
  static constexpr Command rows[] = {
      {"command", command_info, -1, flag::has_subcommands, none, none, "[subcommand]", "Describes the commands."},
      {"command|info", command_info, -2, 0, none, none, "[name ...]", "Returns arities, flags and key positions."},
      {"command|docs", command_docs, -2, 0, none, none, "[name ...]", "Returns summaries and arguments."},
      {"command|count", command_count, 2, 0, none, none, "", "Counts the commands."},
      {"command|list", command_list, 2, 0, none, none, "", "Returns the commands' names."},
      {"command|help", list_subcommands, 2, 0, none, none, "", "Lists the subcommands."},
  };
  return rows;
}

}  // namespace tally
