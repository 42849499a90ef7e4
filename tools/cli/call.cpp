// call and watch.
#include <fmt/core.h>
#include <unistd.h>

#include <sstream>

#include "tools/cli/client.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

Json reply_json(const RespValue& reply) {
  if (reply.is_null()) return {};
  if (reply.is_error()) return {{"error", json_text(reply.text)}};
  if (reply.type == RespValue::Type::Integer || reply.type == RespValue::Type::Boolean) return reply.integer;
  if (!reply.is_aggregate()) return json_text(reply.text);
  Json items = Json::array();
  for (const RespValue& item : reply.items) items.push_back(reply_json(item));
  return items;
}

/// A value a line. A pipe gets the exact bytes; a terminal gets them escaped, and nested lists indented.
void print_reply(const RespValue& reply, bool on_terminal, std::size_t depth = 0) {
  for (const RespValue& item : reply.items) print_reply(item, on_terminal, depth + 1);
  if (!reply.items.empty()) return;
  const bool is_number = reply.type == RespValue::Type::Integer || reply.type == RespValue::Type::Boolean;
  const std::string text = is_number ? std::to_string(reply.integer) : reply.text;
  if (!on_terminal) {
    if (!reply.is_aggregate()) fmt::print("{}\n", text);
    return;
  }
  const std::string indent(depth > 1 ? 2 * (depth - 1) : 0, ' ');
  if (text.empty()) say(indent + (reply.is_null() ? "(nil)" : "(empty)"));
  std::istringstream lines(text);
  for (std::string part; std::getline(lines, part);) {
    if (part.ends_with('\r')) part.pop_back();
    say(indent + part);
  }
}

bool is_subscription(const RespValue& reply, std::string command) {
  for (char& letter : command) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return !reply.items.empty() && (command == "subscribe" || command == "psubscribe");
}

}  // namespace

int run_call(CommandLine& line) {
  std::string command;
  std::vector<std::string> arguments;
  bool all_nodes = false;
  line.add("COMMAND", &command, "A server command").required();
  line.add("ARG", &arguments, "Its arguments. Put -- before the command if one looks like an option");
  line.add("--all-nodes", &all_nodes, "Send it to every node");
  const Client client(line, bulk_timeout);
  line.parse();

  if (all_nodes) {
    const auto send = [&](Connection& node, const Member&) { return reply_json(node.call({command}, arguments)); };
    const std::vector<Answer> answers = client.ask(client.members(), send);
    TextTable table({"NODE", "REPLY"});
    for (const Answer& answer : answers)
      table.add({answer.member.name, answer.error.empty() ? to_line(answer.value) : "?"});
    client.wants_json() ? print_json({{"nodes", by_node(answers)}}) : table.print();
    return report_failures(answers);
  }
  Connection node = client.connect();
  RespValue reply = node.call({command}, arguments);
  for (node.set_timeout(0);; reply = node.receive()) {
    client.wants_json() ? print_json(reply_json(reply)) : print_reply(reply, isatty(STDOUT_FILENO) != 0);
    if (!is_subscription(reply, command)) return 0;
    std::fflush(stdout);
  }
}

int run_watch(CommandLine& line) {
  constexpr std::string_view channel_prefix = "__keyspace@0__:";
  std::string pattern = "*";
  line.add("PATTERN", &pattern, "Which keys");
  const Client client(line);
  line.parse();

  Connection node = client.connect();
  node.call({"PSUBSCRIBE", std::string(channel_prefix) + pattern});
  node.set_timeout(0);
  complain(fmt::format("watching {} on {}. Ctrl-C stops.", pattern, node.address()));
  while (std::fflush(stdout) == 0) {
    const RespValue message = node.receive();
    check_reply(message);
    const std::string& channel = message.items.at(2).text;
    const std::string key = channel.substr(std::min(channel.size(), channel_prefix.size()));
    const std::string& event = message.items.at(3).text;
    const Millis now = wall_clock();
    client.report({{"at", now}, {"event", json_text(event)}, {"key", json_text(key)}},
                  fmt::format("{}  {:<14}  {}", format_time(now), event, key));
  }
  throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

}  // namespace tally::cli
