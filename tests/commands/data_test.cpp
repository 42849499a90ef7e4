// What the comparison with Valkey cannot cover: Tally's own types, the clock, chance and long scans.
#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "replica/commands/glob.hpp"
#include "replica/commands/scan.hpp"
#include "replica/keyspace.hpp"
#include "replica/replica.hpp"
#include "tests/commands/test_node.hpp"

namespace tally::test {
namespace {

struct OneClient : TestNode {
  nlohmann::json inspect(std::string_view line) {
    const std::string reply = run(line);
    return nlohmann::json::parse(reply.substr(reply.find(' ')));
  }
  void add_numbers(std::string_view command, int count) {
    for (int number = 0; number < count; ++number) run(fmt::format(fmt::runtime(command), number));
  }
  std::multiset<std::string> scan_all(std::string_view command) {
    std::multiset<std::string> found;
    for (std::string cursor = "0";;) {
      const auto page = run.strings(fmt::format(fmt::runtime(command), cursor));
      found.insert(page.begin() + 1, page.end());
      cursor = page[0];
      CHECK(std::stoull(cursor) < (1ULL << 53));
      if (cursor == "0") return found;
    }
  }

  Client run{*this};
};

TEST_CASE_FIXTURE(OneClient, "likes count the users that changed state, and forever outlives a delete") {
  CHECK(run("LIKE post alice bobby alice") == ":2");
  CHECK(run("UNLIKE post bobby carol") == ":1");
  CHECK(run("UNLIKE.FOREVER post greg alice") == ":1");
  CHECK(run("LIKE post greg bobby") == ":1");
  CHECK(run("SMEMBERS post") == "*1 $5 bobby");
  CHECK(run("TYPE post") == "+set");
  CHECK(run("DEL post") == ":1");
  CHECK(run("LIKE post greg") == ":0");
  CHECK(run("EXISTS post") == ":0");
}

TEST_CASE_FIXTURE(OneClient, "the three kinds of set are read alike, and a wrong write names the right command") {
  run("LIKE likes a b");
  run("GSADD grown b c");
  run("SADD plain b d");
  CHECK(run("SINTER likes grown plain") == "*1 $1 b");
  CHECK(run("SUNIONSTORE likes likes grown plain") == ":4");
  CHECK(run("SREM likes a") == ":1");
  CHECK(run("SREM grown b").ends_with("use GSADD"));
  CHECK(run("SMOVE plain grown d").starts_with("-WRONGTYPE"));
  CHECK(run("LIKE plain a").ends_with("use SADD and SREM"));
  CHECK(run("SCARD plain") == ":2");
}

TEST_CASE_FIXTURE(OneClient, "a renamed key keeps its type, its deadline and its like times") {
  run("LIKE old alice");
  run("EXPIRE old 100");
  const auto like_of = [&](std::string_view key) {
    return inspect(fmt::format("TALLY INSPECT {}", key))["slots"].back();
  };
  const auto before = like_of("old");
  host.advance(5000);
  CHECK(run("RENAME old new") == "+OK");
  CHECK(run("TTL new") == ":95");
  CHECK(like_of("new")["kind"] == "like");
  CHECK(like_of("new")["value"] == before["value"]);
  CHECK(like_of("new")["at"] != before["at"]);
}

TEST_CASE_FIXTURE(OneClient, "an expired key is absent for every command") {
  for (const char* write : {"SET s 5", "HSET h f 5", "SADD x m", "PEXPIRE s 10", "PEXPIRE h 10", "PEXPIRE x 10"}) {
    run(write);
  }
  host.advance(10);
  CHECK(run("EXISTS s h x") == ":3");
  host.advance(1);
  run("MULTI");
  for (const char* command : {"KEYS *", "GET s", "HGET h f", "SISMEMBER x m", "SCARD x", "SUNION x", "INCR s",
                              "HINCRBY h f 1", "SADD x m", "TTL s", "TTL h", "TTL x"}) {
    run(command);
  }
  CHECK(run("EXEC") == "*12 *0 $-1 $-1 :0 :0 *0 :1 :1 :1 :-1 :-1 :-1");
}

TEST_CASE_FIXTURE(OneClient, "a scan returns each name once") {
  add_numbers("SET key:{} x", 300);
  add_numbers("HSET hash field:{0} value:{0}", 300);
  const auto keys = scan_all("SCAN {} COUNT 7 TYPE string");
  CHECK(keys.size() == 300);
  CHECK(std::set(keys.begin(), keys.end()).size() == 300);
  CHECK(scan_all("SCAN {} MATCH key:1?").size() == 10);
  CHECK(scan_all("HSCAN hash {}").size() == 600);
  CHECK(run.strings("HSCAN hash 0 COUNT 5 NOVALUES").size() == 1 + 5);
}

TEST_CASE("a page does not end between two names with the same cursor") {
  ScanPage page("0");
  for (std::uint64_t position = 0; position < 20; ++position) CHECK(page.admits({"name", (5 << 11) + position}));
  CHECK_FALSE(page.admits({"name", 6 << 11}));
}

TEST_CASE_FIXTURE(OneClient, "random members are fair, different where they must be, and popped once") {
  add_numbers("SADD set {}", 100);
  std::map<std::string, int> draws;
  for (int round = 0; round < 2000; ++round) {
    const auto members = run.strings("SRANDMEMBER set 3");
    CHECK(std::set(members.begin(), members.end()).size() == 3);
    for (const std::string& member : members) ++draws[member];
  }
  CHECK(draws.size() == 100);
  for (const auto& [member, count] : draws) CHECK(count < 3 * 60);
  CHECK(run.strings("SRANDMEMBER set -250").size() == 250);
  CHECK(run("SRANDMEMBER set -9000000000").starts_with("-ERR value is out of range"));
  for (int round = 0; round < 50; ++round) {
    for (const std::string& member : run.strings("SPOP set 2")) CHECK(draws.erase(member) == 1);
  }
  CHECK(draws.empty());
  CHECK(run("EXISTS set") == ":0");
}

TEST_CASE_FIXTURE(OneClient, "each member of a set of any size can be the random one") {
  for (const int size : {1, 5, 32, 33, 70}) {
    add_numbers("SADD set {}", size);
    std::set<std::string> drawn;
    for (int round = 0; round < 30 * size; ++round) drawn.insert(run.strings("SRANDMEMBER set").at(0));
    CHECK(std::ssize(drawn) == size);
  }
}

TEST_CASE_FIXTURE(OneClient, "set algebra is right on large sets, and on sets of very different sizes") {
  const auto multiples = [&](const std::string& key, int step) {
    std::string command = "SADD " + key;
    for (int number = 0; number < 9000; number += step) command += fmt::format(" {}", number);
    run(command);
  };
  multiples("twos", 2);
  multiples("threes", 3);
  multiples("few", 125);
  const auto check = [&](std::string_view command, const auto& belongs) {
    std::multiset<std::string> expected;
    for (int number = 0; number < 9000; ++number) {
      if (belongs(number % 2 == 0, number % 3 == 0, number % 125 == 0)) expected.insert(std::to_string(number));
    }
    const auto members = run.strings(command);
    CHECK_MESSAGE(bool(std::multiset(members.begin(), members.end()) == expected), command);
  };
  check("SINTER twos threes", [](bool two, bool three, bool) { return two && three; });
  check("SINTER twos few threes", [](bool two, bool three, bool few) { return two && three && few; });
  check("SDIFF twos threes few", [](bool two, bool three, bool few) { return two && !three && !few; });
  check("SDIFF few twos", [](bool two, bool, bool few) { return few && !two; });
  check("SUNION few threes twos", [](bool two, bool three, bool few) { return two || three || few; });
  CHECK(run("SINTERCARD 2 twos threes LIMIT 1100") == ":1100");
  CHECK(run("SINTERCARD 2 twos threes LIMIT 2000") == ":1500");
  CHECK(run("SDIFFSTORE twos twos threes") == ":3000");
  check("SMEMBERS twos", [](bool two, bool three, bool) { return two && !three; });
}

TEST_CASE_FIXTURE(OneClient, "deleting what is gone changes nothing, though the key has hidden facts") {
  for (const auto* command : {"HINCRBY hash field 1", "DEL hash", "UNLIKE.FOREVER post greg", "WATCH hash post"}) {
    run(command);
  }
  for (const auto* command : {"DEL hash post", "SINTERSTORE hash none", "MULTI", "DBSIZE"}) run(command);
  CHECK(run("EXEC") == "*1 :0");
}

TEST_CASE_FIXTURE(OneClient, "a small set does not keep the cells of all its former members") {
  const auto stored_cells = [&] {
    int count = 0;
    Store::Row(node.replica().keyspace().store(), Space::Keys, Name("jobs")).each(0, [&](Name, std::string_view) {
      return ++count != 0;
    });
    return count;
  };
  const auto after_a_while = [&](std::string_view command) {
    host.advance(1000);
    run("PING");
    return run(command);
  };
  run("SADD jobs stays");
  add_numbers("SADD jobs {}", 500);
  add_numbers("SREM jobs {}", 500);
  const std::string digest = run("TALLY DIGEST");
  CHECK(stored_cells() > 500);
  for (int round = 0; round < 2; ++round) CHECK(after_a_while("SMEMBERS jobs") == "*1 $5 stays");
  CHECK(stored_cells() == 1);
  CHECK(run("TALLY DIGEST") == digest);
}

TEST_CASE_FIXTURE(OneClient, "INSPECT shows facts and tombstones, whatever their bytes") {
  run("HSET h gone 1 \xff text");
  run("HINCRBY h views 7");
  run("HDEL h gone");
  const auto key = inspect("TALLY INSPECT h");
  std::set<std::string> slots;
  for (const auto& slot : key["slots"]) {
    slots.insert(slot["member"].dump() + slot["kind"].get<std::string>() + slot["value"].dump());
    CHECK(slot["node"] == "n1");
  }
  CHECK(slots == std::set<std::string>{R"(nullorigin"")", R"("gone"tombstone"")", R"("views"counter"7")",
                                       "\"\uFFFD\"text\"text\""});
  CHECK(key["size"] == 2);
  CHECK(key["truncated"] == false);
  CHECK(inspect("TALLY INSPECT h COUNT 1")["truncated"] == true);
}

TEST_CASE("a pattern with many stars ends") {
  std::string pattern;
  for (int star = 0; star < 50; ++star) pattern += "*a";
  CHECK(glob_matches(pattern, std::string(1000, 'a')));
  CHECK_FALSE(glob_matches(pattern + "b", std::string(1000, 'a')));
}

}  // namespace
}  // namespace tally::test
