// What a turn costs in simulated time, and the check on histories.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/sim/real_cluster.hpp"
#include "tools/sim/linearizability.hpp"

namespace tally::sim {
namespace {

constexpr Millis one_way = 25;

/// Sends commands, each on a connection of its own, and notes when and how each is answered.
struct Race {
  struct Answer {
    Millis after = 0;
    std::string text;
  };

  void send(const std::string& node, const std::string& line) {
    const Words command = split(line, ' ');
    world.judge.exempt(command);
    world.machine(node).send(node + line, command, [this, line, sent = world.now()](const auto& reply) {
      answers[line] = {world.now() - sent, reply.value().text};
    });
  }

  std::map<std::string, Answer> answers;
  RealCluster world{3, one_way};
};

TEST_CASE("uncontended conditions take one round trip, and those of one turn share their messages") {
  Race race;
  const std::uint64_t before = race.world.figures.messages;
  for (int key = 0; key < 300; ++key) race.send(fmt::format("n{}", 1 + key % 3), fmt::format("SET {} v NX", key));
  race.world.run_for(2 * one_way);
  CHECK(std::ranges::count(race.answers, "OK", [](const auto& entry) { return entry.second.text; }) == 300);
  // On each of six links: the asks, the grants, the batch and at most one report.
  CHECK(race.world.figures.messages - before <= 6 * 4);
}

TEST_CASE("each node that goes first costs half a round trip, and other keys do not wait") {
  Race race;
  for (const std::string node : {"n1", "n2", "n3"}) {
    for (int client = 0; client < 20; ++client) race.send(node, fmt::format("STRICT SET hot {}{}", node, client));
    race.send(node, "STRICT INCR " + node);
  }
  race.world.run_for(4 * one_way);
  CHECK(race.answers.size() == 63);
  for (const std::string node : {"n1", "n2", "n3"}) CHECK(race.answers["STRICT INCR " + node].after == 2 * one_way);
}

TEST_CASE("a silent member is named within two seconds, and then at once") {
  Race race;
  race.world.machine("n3").pause();
  race.send("n1", "SET a v NX");
  race.send("n1", "SET plain v");
  race.world.run_for(2000);
  CHECK(race.answers["SET a v NX"].text.starts_with("UNREACHABLE n3 does not answer"));
  CHECK(race.answers.at("SET plain v").after == 0);
  race.world.run_for(1000);
  race.send("n1", "SET b v NX");
  race.world.run_for(50);
  CHECK(race.answers["SET b v NX"].text.starts_with("UNREACHABLE n3 cannot be reached"));
}

TEST_CASE("lost frames only delay a turn") {
  Race race;
  race.world.network.conditions.loss_percent = 100;
  race.send("n1", "STRICT SET k 1");
  race.send("n2", "STRICT SET k 2");
  race.world.run_for(400);
  race.world.network.conditions.loss_percent = 0;
  race.world.run_for(500);
  CHECK(race.answers["STRICT SET k 1"].text == "OK");
  CHECK(race.answers["STRICT SET k 2"].text == "OK");
}

TEST_CASE("the check accepts the histories that have an order, and no others") {
  const auto swap = [](std::uint64_t began, std::uint64_t ended, const char* found, const char* wrote) {
    return Observation{.began = began, .ended = ended, .found = found, .wrote = wrote};
  };
  const auto read = [](std::uint64_t began, std::uint64_t ended, const char* found) {
    return Observation{.began = began, .ended = ended, .found = found};
  };
  const Observation in_doubt{.began = 3, .wrote = "b"};
  CHECK(is_linearizable({swap(1, 4, "b", "a"), swap(2, 3, "", "b")}));
  CHECK(is_linearizable({swap(1, 2, "", "a"), in_doubt, read(4, 5, "a"), read(6, 7, "b")}));
  CHECK(is_linearizable({swap(1, 2, "", "a"), in_doubt, read(6, 7, "a")}));
  CHECK_FALSE(is_linearizable({swap(1, 2, "b", "a"), swap(3, 4, "", "b")}));
  CHECK_FALSE(is_linearizable({swap(1, 4, "", "a"), swap(2, 3, "", "b")}));
  CHECK_FALSE(is_linearizable({swap(1, 2, "", "a"), read(3, 4, "")}));
  CHECK_FALSE(is_linearizable({swap(1, 2, "", "a"), in_doubt, read(4, 5, "b"), read(6, 7, "a")}));
  CHECK_FALSE(is_linearizable({read(1, 2, "b"), in_doubt}));
  CHECK_FALSE(is_linearizable({Observation{.began = 1, .ended = 2, .missed = ""}}));
}

}  // namespace
}  // namespace tally::sim
