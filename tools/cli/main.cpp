#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <system_error>

#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {
namespace {

constexpr int status_failed = 1;
constexpr int status_wrong_usage = 2;

struct Subcommand {
  const char* name;
  int (*run)(CommandLine&);
  const char* summary;
  const char* example;
};

const std::initializer_list<Subcommand> subcommands{
    {"serve", run_serve, "Run one node.", "tally serve --dir data --name n2 --port 7380 --join 127.0.0.1:7379"},
    {"cluster", run_cluster, "Run several nodes on this machine until Ctrl-C.", "tally cluster --nodes 5"},
    {"demo", run_demo, "Show three nodes disagree under a partition and agree after it.", "tally demo"},
    {"like", run_like, "Like a post, and print its new count.", "tally like post:1 alice bobby"},
    {"unlike", run_unlike, "Take likes back, and print the new count.", "tally unlike post:1 greg --forever"},
    {"count", run_count, "Print a post's number of likes.", "tally count post:1 --all-nodes"},
    {"likes", run_likes, "List who likes a post, by name.", "tally likes post:1 --node n2"},
    {"recent", run_recent, "List who likes a post, newest first.", "tally recent post:1 --count 5"},
    {"liked", run_liked, "List the posts that a user likes, newest first.", "tally liked alice"},
    {"top", run_top, "List the most liked posts.", "tally top 3"},
    {"erase", run_erase, "Remove a user's likes, unlikes and tombstones from every post.", "tally erase alice"},
    {"import", run_import, "Load likes from CSV, TSV or JSON Lines, or load an export.",
     "tally import likes.csv --post post_id --user user_id --time liked_at --prefix post:"},
    {"export", run_export, "Write all visible data as JSON Lines.",
     "tally export --dir monday --match 'post:*' | tally import -"},
    {"backup", run_backup, "Copy a running node's data to a directory on this machine.", "tally backup monday"},
    {"status", run_status, "Show the members, and how far behind each one is.", "tally status --json"},
    {"converge", run_converge, "Wait until all members hold the same data.", "tally converge --timeout 10"},
    {"inspect", run_inspect, "Show a key's facts and tombstones, with who wrote each and when.",
     "tally inspect post:1 --all-nodes"},
    {"watch", run_watch, "Stream changes, local and gossiped.", "tally watch 'post:*'"},
    {"partition", run_partition, "Cut the links between groups of members.", "tally partition n1,n2 n3"},
    {"heal", run_heal, "Restore the links that were cut.", "tally heal"},
    {"leave", run_leave, "Retire a node once the others hold its writes.", "tally leave --node n3"},
    {"forget", run_forget, "Remove a dead member.", "tally forget n3"},
    {"call", run_call, "Send any server command.", "tally call INCRBY views 10"},
    {"sim", run_sim, "Run the deterministic simulator.", "tally sim --seed 7 --runs 100"},
};

void print_overview(std::FILE* out) {
  fmt::print(out, "Tally is a replicated store for likes, sets and counters that speaks the Redis protocol.\n\n");
  fmt::print(out, "Usage: tally COMMAND [OPTIONS]\n\nCommands:\n");
  for (const Subcommand& subcommand : subcommands) fmt::print(out, "  {:<11}{}\n", subcommand.name, subcommand.summary);
  fmt::print(out, "\nExample:\n  tally cluster &\n  tally like post:1 alice\n\n");
  fmt::print(out, "'tally COMMAND --help' shows a command's options, and 'tally --version' the release.\n");
}

int run_subcommand(const Subcommand& subcommand, std::vector<std::string> words) {
  try {
    CommandLine line(subcommand.name, subcommand.summary, subcommand.example, std::move(words));
    const int status = subcommand.run(line);
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
  } catch (const HelpShown&) {
    return 0;
  } catch (const UsageError& error) {
    complain(fmt::format("{}. See 'tally {} --help'.", error.what(), subcommand.name));
    return status_wrong_usage;
  } catch (const std::exception& error) {
    complain(error.what());
    return status_failed;
  }
}

}  // namespace

int run_program(std::vector<std::string> words) {
  if (words.empty()) {
    print_overview(stderr);
    return status_wrong_usage;
  }
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  const std::string& name = words[0];
  if (name == "--help" || name == "-h" || name == "help") {
    print_overview(stdout);
    return 0;
  }
  if (name == "--version" || name == "-V" || name == "version") {
    fmt::print("tally {}\n", TALLY_VERSION);
    return 0;
  }
  const auto* subcommand = std::ranges::find(subcommands, name, &Subcommand::name);
  if (subcommand != subcommands.end()) return run_subcommand(*subcommand, {words.begin() + 1, words.end()});
  complain(name.starts_with('-') ? fmt::format("the command comes first, as in 'tally status {} ...'.", name)
                                 : fmt::format("there is no command '{}'. 'tally --help' lists them.", name));
  return status_wrong_usage;
}

}  // namespace tally::cli

int main(int count, char** arguments) { return tally::cli::run_program({arguments + 1, arguments + count}); }
