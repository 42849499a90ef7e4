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
    // {"sim", run_sim, "Run the deterministic simulator.", "tally sim --seed 7 --runs 100"},
};

void print_overview(std::FILE* out) {
  fmt::print(out, "Tally is a replicated store for likes, sets and counters that speaks the Redis protocol.\n\n");
  fmt::print(out, "Usage: tally COMMAND [OPTIONS]\n\nCommands:\n");
  for (const Subcommand& subcommand : subcommands) fmt::print(out, "  {:<11}{}\n", subcommand.name, subcommand.summary);
  fmt::print(out, "\nExample:\n  tally cluster &\n  tally like post:1 alice\n\n");
  fmt::print(out, "'tally COMMAND --help' shows a command's options, and 'tally --version' the release.\n");
}

void complain(const std::string& message) { std::fputs(("tally: " + printable(message) + "\n").c_str(), stderr); }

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

int run(std::vector<std::string> words) {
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
  if (name == "--version") {
    fmt::print("tally {}\n", TALLY_VERSION);
    return 0;
  }
  const auto* subcommand = std::ranges::find(subcommands, name, &Subcommand::name);
  if (subcommand != subcommands.end()) return run_subcommand(*subcommand, {words.begin() + 1, words.end()});
  complain(name.starts_with('-') ? fmt::format("the command comes first, as in 'tally status {} ...'.", name)
                                 : fmt::format("there is no command '{}'. 'tally --help' lists them.", name));
  return status_wrong_usage;
}

}  // namespace
}  // namespace tally::cli

int main(int count, char** arguments) { return tally::cli::run({arguments + 1, arguments + count}); }
