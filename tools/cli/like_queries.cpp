// recent, liked, top and erase.
#include <fmt/core.h>

#include "tools/cli/client.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

/// One of the two lists that run from the newest like to the oldest.
struct Timeline {
  const char* command;
  const char* argument;
  const char* argument_help;
  const char* heading;
  /// In JSON.
  const char* list;
  const char* entry;
};

int show_page(CommandLine& line, const Timeline& timeline) {
  std::string subject;
  std::uint64_t count = 20;
  std::optional<std::string> before;
  line.add(timeline.argument, &subject, timeline.argument_help).required();
  line.add("--count N", &count, "The size of the page");
  line.add("--before CURSOR", &before, "Go on where the last page ended");
  const Client client(line);
  line.parse();
  if (count == 0) throw UsageError("--count must be 1 or more");

  std::vector<std::string> options{"COUNT", std::to_string(count)};
  if (before) options.insert(options.end(), {"BEFORE", *before});
  const RespValue page = client.connect().call({timeline.command, subject}, options);
  const RespValue& next = page.items.at(0);
  const std::vector<RespValue>& pairs = page.items.at(1).items;

  Json entries = Json::array();
  TextTable table({timeline.heading, "LIKED AT"});
  for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
    entries.push_back({{timeline.entry, json_text(pairs[i].text)}, {"at", pairs[i + 1].integer}});
    table.add({pairs[i].text, format_time(pairs[i + 1].integer)});
  }
  if (client.wants_json()) {
    print_json({{timeline.list, entries}, {"next", next.is_null() ? Json() : Json(next.text)}});
    return 0;
  }
  table.print();
  if (!next.is_null()) complain(fmt::format("for the next page, add --before {}", next.text));
  return 0;
}

}  // namespace

int run_recent(CommandLine& line) {
  return show_page(line, {"LIKES", "POST", "The post's key", "USER", "users", "user"});
}

int run_liked(CommandLine& line) { return show_page(line, {"LIKED", "USER", "The user", "POST", "posts", "post"}); }

int run_top(CommandLine& line) {
  std::uint64_t count = 10;
  line.add("N", &count, "How many posts");
  const Client client(line);
  line.parse();

  const std::vector<RespValue> pairs = client.connect().call({"LIKES.TOP", std::to_string(count)}).items;
  Json posts = Json::array();
  TextTable table({"POST", ">LIKES"});
  for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
    posts.push_back({{"post", json_text(pairs[i].text)}, {"count", pairs[i + 1].integer}});
    table.add({pairs[i].text, std::to_string(pairs[i + 1].integer)});
  }
  client.wants_json() ? print_json({{"posts", posts}}) : table.print();
  return 0;
}

int run_erase(CommandLine& line) {
  std::string user;
  line.add("USER", &user, "Whose likes, unlikes and forever tombstones go").required();
  const Client client(line, bulk_timeout);
  line.parse();

  const auto posts = static_cast<std::uint64_t>(client.connect().call({"LIKES.ERASE", user}).integer);
  client.report({{"user", json_text(user)}, {"posts", posts}},
                fmt::format("Erased {} from {}. 'tally converge' waits until every member has the erasure.", user,
                            counted(posts, "post")));
  return 0;
}

}  // namespace tally::cli
