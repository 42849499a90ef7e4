// like, unlike, count and likes.
#include <algorithm>
#include <map>

#include "tools/cli/client.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

int click(CommandLine& line, bool is_like) {
  std::string post;
  std::vector<std::string> users;
  bool forever = false;
  line.add("POST", &post, "The post's key").required();
  line.add("USER", &users, "Who clicked").required();
  if (!is_like) line.add("--forever", &forever, "Hide these users on this post for good");
  const Client client(line);
  line.parse();

  const std::string_view unlike = forever ? "UNLIKE.FOREVER" : "UNLIKE";
  Connection node = client.connect();
  const std::int64_t changed = node.call({is_like ? "LIKE" : unlike, post}, users).integer;
  const std::int64_t count = node.call({"SCARD", post}).integer;
  client.report({{"post", json_text(post)}, {"changed", changed}, {"count", count}}, std::to_string(count));
  return 0;
}

/// In pages, so that a large post does not hold the node up.
Json sorted_users(Connection& node, const std::string& post) {
  std::vector<std::string> users;
  std::string cursor = "0";
  do {
    RespValue page = node.call({"SSCAN", post, cursor, "COUNT", "5000"});
    cursor = page.items.at(0).text;
    for (RespValue& user : page.items.at(1).items) users.push_back(std::move(user.text));
  } while (cursor != "0");
  std::ranges::sort(users);
  users.erase(std::unique(users.begin(), users.end()), users.end());

  Json list = Json::array();
  for (const std::string& user : users) list.push_back(json_text(user));
  return list;
}

void print_counts(const std::vector<Answer>& answers) {
  std::vector<std::string> names;
  std::vector<std::string> counts;
  for (const Answer& answer : answers) {
    names.push_back(">" + answer.member.name);
    counts.push_back(answer.error.empty() ? answer.value.dump() : "?");
  }
  TextTable table(names);
  table.add(counts);
  table.print();
}

/// A column per node and a row per user, so that a gap shows a difference.
void print_users(const std::vector<Answer>& answers) {
  std::vector<std::string> names;
  std::vector<std::string> gaps;
  for (const Answer& answer : answers) {
    names.push_back(answer.member.name);
    gaps.emplace_back(answer.error.empty() ? "-" : "?");
  }
  std::map<std::string, std::vector<std::string>> rows;
  for (std::size_t column = 0; column < answers.size(); ++column) {
    for (const Json& text : answers[column].value) {
      const std::string user = bytes_of(text);
      rows.try_emplace(user, gaps).first->second[column] = user;
    }
  }
  TextTable table(names);
  for (auto& [user, cells] : rows) table.add(std::move(cells));
  table.print();
}

/// A question about one post, for one node or for all.
struct PostQuery {
  const char* field;
  Json (*ask)(Connection&, const std::string& post);
  void (*print_one)(const Json&);
  void (*print_all)(const std::vector<Answer>&);
};

int ask_about_post(CommandLine& line, const PostQuery& query) {
  std::string post;
  bool all_nodes = false;
  line.add("POST", &post, "The post's key").required();
  line.add("--all-nodes", &all_nodes, "Show every node's answer side by side");
  const Client client(line);
  line.parse();

  if (all_nodes) {
    const auto answers = client.ask(client.members(), [&](Connection& node, auto&) { return query.ask(node, post); });
    client.wants_json() ? print_json({{"post", json_text(post)}, {"nodes", by_node(answers)}})
                        : query.print_all(answers);
    return report_failures(answers);
  }
  Connection node = client.connect();
  const Json answer = query.ask(node, post);
  client.wants_json() ? print_json({{"post", json_text(post)}, {query.field, answer}}) : query.print_one(answer);
  return 0;
}

}  // namespace

int run_like(CommandLine& line) { return click(line, true); }

int run_unlike(CommandLine& line) { return click(line, false); }

int run_count(CommandLine& line) {
  const auto count = [](Connection& node, const std::string& post) -> Json {
    return node.call({"SCARD", post}).integer;
  };
  return ask_about_post(line, {"count", count, print_json, print_counts});
}

int run_likes(CommandLine& line) {
  const auto print_lines = [](const Json& users) {
    for (const Json& user : users) say(bytes_of(user));
  };
  return ask_about_post(line, {"users", sorted_users, print_lines, print_users});
}

}  // namespace tally::cli
