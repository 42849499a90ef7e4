#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "tools/sim/schedule.hpp"
#include "tools/sim/simulation.hpp"

namespace tally::sim {
namespace {

std::string read_source(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(TALLY_SOURCE_DIR / path).rdbuf();
  return text.str();
}

Figures require_pass(const Script& script) {
  const Outcome outcome = simulate(script);
  if (outcome.failure) FAIL(*outcome.failure, "\n", to_text(outcome.taken).substr(0, 5000));
  return outcome.figures;
}

void require_expectations_met(const Script& script) { REQUIRE(require_pass(script).expectations > 0); }

/// The pieces between backticks. One that follows an arrow comes with " = " in front.
Words code_in(const std::string& cell) {
  const Words pieces = split(cell, '`');
  Words code;
  for (std::size_t at = 1; at < pieces.size(); at += 2) {
    if (pieces[at - 1] == " → ") {
      code.back() += " = " + pieces[at];
    } else {
      code.push_back(pieces[at]);
    }
  }
  return code;
}

std::string steps_for(const std::string& cell, const std::string& node, const std::string& after_each) {
  std::string steps;
  for (const std::string& code : code_in(cell)) {
    const bool is_expectation = code.find(" = ") != std::string::npos;
    const std::string actor = is_expectation ? "expect all " : code.starts_with("wait") ? "" : node + ' ';
    steps.append(actor).append(code).append("\n").append(after_each);
  }
  return steps;
}

TEST_CASE("random runs pass") {
  for (std::uint64_t seed = 1; seed <= 1000; ++seed) REQUIRE(require_pass(random_script(seed)).checks > 0);
}

TEST_CASE("every scenario passes, also with random steps spliced in") {
  const std::filesystem::directory_iterator folder(TALLY_SOURCE_DIR "/tests/scenarios");
  const std::set<std::filesystem::path> paths(begin(folder), end(folder));
  REQUIRE(paths.size() > 20);
  for (const auto& path : paths) {
    SUBCASE(path.filename().c_str()) {
      Script script = parse_script(read_source(path));
      const bool is_long = script.steps.size() > 500;
      for (int round = 0; round < (is_long ? 1 : 5); ++round, ++script.seed) {
        require_expectations_met(script);
        if (!is_long) require_pass(spliced(script, script.seed));
      }
    }
  }
}

TEST_CASE("the tables in docs/conflicts.md hold, whoever wrote first and however the writes travel") {
  int rows = 0;
  for (const std::string& line : split(read_source("docs/conflicts.md"), '\n')) {
    if (!line.starts_with('|') || line.starts_with("| Rule") || line.starts_with("|--")) continue;
    const Words cells = split(line, '|');
    REQUIRE(cells.size() == 7);
    REQUIRE(cells[5].find("→") != std::string::npos);
    ++rows;
    for (const std::string first : {"n1", "n2", "n3"}) {
      for (const std::string detour : {"", "age-journal n1\nage-journal n2\n"}) {
        Script script = parse_script(steps_for(cells[2], first, "settle\n") + "partition n1 n2 n3\n" +
                                     steps_for(cells[3], "n1", "") + "wait 10ms\n" + steps_for(cells[4], "n2", "") +
                                     detour + "heal\nsettle\n" + steps_for(cells[5], first, "settle\n"));
        script.seed = static_cast<std::uint64_t>(rows);
        require_expectations_met(script);
      }
    }
  }
  CHECK(rows > 30);
}

TEST_CASE("the script in docs/simulator.md passes") {
  require_expectations_met(parse_script(split(read_source("docs/simulator.md"), '~').at(3)));
}

}  // namespace
}  // namespace tally::sim
