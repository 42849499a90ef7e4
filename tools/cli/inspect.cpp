#include <fmt/core.h>

#include <map>

#include "tools/cli/client.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

/// A field of TALLY INSPECT as a table shows it.
std::string cell_text(const Json& value) {
  constexpr std::size_t longest = 60;
  if (value.is_null()) return "";
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

std::string summary_of(const Json& key) {
  const Json& deadline = key.at("deadline");
  const std::string type = cell_text(key.at("type"));
  if (type == "none" && key.at("slots").empty()) return "no such key";
  return fmt::format("type {}, {}{}{}", type, type == "string" ? "" : fmt::format("size {}, ", key.at("size").dump()),
                     deadline.is_number() ? "expires " + format_time(deadline) : "no deadline",
                     key.at("truncated") ? " (some facts are left out: raise --count)" : "");
}

std::string value_text(const Json& slot) {
  const Json& kind = slot.at("kind");
  const Json& value = slot.at("value");
  const bool is_time = kind == "like" || kind == "unlike" || (kind == "deadline" && value != "never");
  return is_time ? format_time(std::stoll(cell_text(value))) : cell_text(value);
}

std::vector<std::string> slot_headings() { return {"MEMBER", "KIND", "VALUE", "WRITTEN BY", "WHEN"}; }

std::vector<std::string> slot_cells(const Json& slot) {
  const std::string node = cell_text(slot.at("node"));
  return {slot.at("member").is_null() ? "(key)" : cell_text(slot.at("member")), slot.at("kind"), value_text(slot),
          node.empty() ? cell_text(slot.at("writer")) : node, format_time(slot.at("at"))};
}

void print_key(const Json& key) {
  say(summary_of(key));
  TextTable table(slot_headings());
  for (const Json& slot : key.at("slots")) table.add(slot_cells(slot));
  if (!key.at("slots").empty()) table.print();
}

/// A row per fact that any node holds, and a column per node.
void print_key_by_node(const std::vector<Answer>& answers) {
  std::vector<std::string> headings = slot_headings();
  const std::size_t first_mark = headings.size();
  std::vector<std::string> absent;
  for (const Answer& answer : answers) {
    headings.push_back(answer.member.name);
    absent.emplace_back(answer.error.empty() && !answer.value.at("truncated") ? "-" : "?");
    if (answer.error.empty()) say(fmt::format("{}: {}", answer.member.name, summary_of(answer.value)));
  }
  std::map<Json, std::vector<std::string>> rows;
  for (std::size_t node = 0; node < answers.size(); ++node) {
    if (!answers[node].error.empty()) continue;
    for (const Json& slot : answers[node].value.at("slots")) {
      const Json identity = Json::array({slot.at("member"), slot.at("time"), slot.at("writer")});
      const auto [row, is_new] = rows.try_emplace(identity, slot_cells(slot));
      if (is_new) row->second.insert(row->second.end(), absent.begin(), absent.end());
      row->second[first_mark + node] = "yes";
    }
  }
  headings.emplace_back();
  TextTable table(headings);
  for (auto& [identity, cells] : rows) {
    const bool differs =
        std::find(cells.begin() + static_cast<std::ptrdiff_t>(first_mark), cells.end(), "-") != cells.end();
    if (differs) cells.emplace_back("<- differs");
    table.add(std::move(cells));
  }
  if (!rows.empty()) table.print();
}

}  // namespace

int run_inspect(CommandLine& line) {
  std::string key;
  std::uint64_t count = 100;
  bool all_nodes = false;
  line.add("KEY", &key, "The key").required();
  line.add("--count N", &count, "The most members to show");
  line.add("--all-nodes", &all_nodes, "Ask every node, and mark where they differ");
  const Client client(line);
  line.parse();

  const auto inspect = [&](Connection& node, const Member& /*member*/) {
    return Json::parse(node.call({"TALLY", "INSPECT", key, "COUNT", std::to_string(count)}).text);
  };
  if (all_nodes) {
    const std::vector<Answer> answers = client.ask(client.members(), inspect);
    client.wants_json() ? print_json({{"nodes", by_node(answers)}}) : print_key_by_node(answers);
    return report_failures(answers);
  }
  Connection node = client.connect();
  client.wants_json() ? print_json(inspect(node, {})) : print_key(inspect(node, {}));
  return 0;
}

}  // namespace tally::cli
