// The end of docs/commands.md comes from the command table. Run this with TALLY_UPDATE_DOCS=1 to rewrite it.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <fstream>
#include <map>

#include "replica/commands/arguments.hpp"
#include "replica/commands/table.hpp"

namespace tally::test {
namespace {

std::string reference() {
  const std::map<std::string_view, std::string_view> titles{{"likes", "Likes"},
                                                            {"set", "Sets"},
                                                            {"string", "Strings and counters"},
                                                            {"hash", "Hashes"},
                                                            {"generic", "Keys and expiry"},
                                                            {"transactions", "Transactions"},
                                                            {"pubsub", "Messages"},
                                                            {"connection", "Connections"},
                                                            {"server", "The server"},
                                                            {"cluster", "The cluster"}};
  std::string text;
  std::string_view group;
  for (const Command& command : all_commands()) {
    if (command.run == nullptr) continue;
    if (std::exchange(group, command.group) != command.group) {
      const auto title = titles.find(group);
      text += fmt::format("\n### {}\n\n| Command | Does |\n|---|---|\n", title == titles.end() ? group : title->second);
    }
    text += fmt::format("| `{}` | {}{} |\n", boost::replace_all_copy(usage(command), "|", "\\|"), command.summary,
                        command.condition == always ? " It is conditional." : "");
  }
  return text;
}

TEST_CASE("the command reference is current") {
  const std::string path = TALLY_SOURCE_DIR "/docs/commands.md";
  const std::string marker =
      "<!-- The rest is made from the command table: TALLY_UPDATE_DOCS=1 build/test_commands -->\n";
  std::string page;
  std::getline(std::ifstream(path), page, '\0');
  REQUIRE(page.find(marker) != std::string::npos);
  const std::string current = page.substr(0, page.find(marker)) + marker + reference();
  if (std::getenv("TALLY_UPDATE_DOCS") != nullptr) std::ofstream(path) << (page = current);
  const bool is_current = page == current;
  CHECK_MESSAGE(is_current, "run TALLY_UPDATE_DOCS=1 build/test_commands");
}

TEST_CASE("every row is found by its name in any case") {
  for (const Command& command : all_commands()) CHECK(find_command(upper_case(command.name)) == &command);
}

}  // namespace
}  // namespace tally::test
