#include <doctest/doctest.h>

#include "tools/sim/schedule.hpp"
#include "tools/sim/simulation.hpp"
#include "tools/sim/steps.hpp"
#include "tools/sim/world.hpp"

namespace tally::sim {
namespace {

std::string trace_of(std::uint64_t seed) {
  std::string text;
  const Outcome outcome = simulate(random_script(seed), [&](std::string_view line) { text += line; });
  return text + outcome.figures.summary();
}

TEST_CASE("a seed gives the same run twice, and another seed another") {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) REQUIRE(trace_of(seed) == trace_of(seed));
  CHECK(trace_of(1) != trace_of(2));
}

TEST_CASE("the steps that a run took are a script that repeats it") {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const Outcome first = simulate(random_script(seed));
    REQUIRE(simulate(parse_script(to_text(first.taken))).figures.summary() == first.figures.summary());
  }
}

TEST_CASE("random runs reach the deep cases") {
  Figures figures;
  for (std::uint64_t seed = 1; seed <= 150; ++seed) figures += simulate(random_script(seed)).figures;
  for (const Verb& verb : fault_verbs()) {
    CAPTURE(verb.usage);
    CHECK((!verb.is_fault || figures.faults[split(verb.usage, ' ')[0]] > 0));
  }
  for (const std::string name :
       {"scans of everything", "scans of what changed", "writes during a catch-up", "expired keys deleted",
        "transactions", "refusals: DISKFULL", "repairs of damage", "counter tombstones held", "keys with two types",
        "turns judged", "turns left in doubt", "turns repeated by ONCE", "turns aborted by WATCH",
        "turns refused: UNREACHABLE"}) {
    CAPTURE(name);
    CHECK(figures.reached[name] > 0);
  }
  for (const std::string moment : {"a commit", "a checkpoint", "recovery"}) {
    CAPTURE(moment);
    CHECK(figures.faults["struck during " + moment] > 0);
  }
}

TEST_CASE("a failure shrinks to the steps that cause it") {
  Script script =
      parse_script("repeat 20\nn2 SADD other m{i}\nwait 5ms\nend\nn1 SET k v\nn3 INCR n\nexpect n1 GET k = nil");
  for (Step& step : script.steps) step.line = 0;
  const Outcome failed = simulate(script);
  CHECK(failed.failure == "n1 answers GET k with [v]");
  CHECK(to_text(shrink(failed).taken) == "seed 1\nnodes 3\nn1 SET k v\nexpect n1 GET k = nil\n");
}

TEST_CASE("the judge notices what a node should not show or should not have lost") {
  World world(1);
  world.found_cluster(1);
  Machine& machine = world.machine("n1");
  const Volume empty = machine.volume.copy();
  ask(world, "n1", {"SADD", "s", "x"});
  SUBCASE("a write that it was not told of") {
    machine.clients().call(Words{"SADD", "s", "y"});
    CHECK_THROWS_AS(finish(world), Violation);
  }
  SUBCASE("a disk that went back") {
    machine.end(Machine::Ending::Crash);
    machine.volume.disk = empty.disk->copy();
    CHECK_THROWS_AS(machine.start(), Violation);
  }
}

TEST_CASE("quoted words keep their spaces, quotes and hashes") {
  const Words words{"SET", "", "a b", "say \"hi\"", "#1", "back\\ slash"};
  CHECK(split_words(to_text(words) + " # a comment") == words);
}

TEST_CASE("a mistake in a script is named with its line") {
  const std::pair<const char*, const char*> mistakes[] = {
      {"\nfrobnicate", "line 2: 'frobnicate' is neither a step nor a node followed by a command"},
      {"crash n9", "line 1: there is no node n9"},
      {"crash n1\nlike n1 post ann", "line 2: n1 is down"},
      {"partition n1", "line 1: this step is written 'partition NODES NODES...'"},
      {"heal n1", "line 1: this step is written 'heal'"},
      {"wait soon", "line 1: 'soon' is not a time like 250ms or 2s"},
      {"loss 101%", "line 1: '101' is not a whole number from 0 to 100"},
      {"expect n1 GET k v", "line 1: 'expect' needs =, < or > after the command"},
      {"n1 SET k \"v", "line 1: a quote is not closed"},
      {"repeat 2\nheal", "line 1: this 'repeat' has no 'end'"},
      {"repeat 2000\nrepeat 2000\nheal\nend\nend", "line 5: a script has at most 1000000 steps"},
      {"heal\nnodes 5", "line 2: 'nodes' comes before the first step"},
  };
  for (const auto& mistake : mistakes)
    CHECK_THROWS_WITH_AS(simulate(parse_script(mistake.first)), mistake.second, ScriptError);
}

}  // namespace
}  // namespace tally::sim
