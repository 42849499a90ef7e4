// Passwords, limits, refusals, waiting, and what one client's commands do to another.
#include "replica/cluster.hpp"
#include "replica/commands/dispatcher.hpp"
#include "tests/commands/test_node.hpp"

namespace tally::test {
namespace {

struct TwoClients : TestNode {
  Client run{*this};
  Client other{*this};
};

TEST_CASE("nothing runs before the right password, nor after RESET") {
  Config config = default_config();
  config.password = "secret";
  TestNode node(config);
  Client run(node);
  for (const char* command : {"SET k v", "PING", "NOSUCH", "HELLO 3", "TALLY STATUS", "MULTI"}) {
    CHECK(run(command).starts_with("-NOAUTH"));
  }
  for (const char* command : {"AUTH secre", "AUTH secrets", "AUTH admin secret", "HELLO 3 AUTH default wrong"}) {
    CHECK(run(command).starts_with("-WRONGPASS"));
  }
  CHECK_FALSE(run.session.authenticated);
  CHECK(run("HELLO 3 AUTH default secret").starts_with("%7"));
  CHECK(run("GET k") == "_");
  run("RESET");
  CHECK(run("GET k").starts_with("-NOAUTH"));
  CHECK(run("AUTH secret") == "+OK");
  CHECK(run("GET k") == "$-1");
}

TEST_CASE_FIXTURE(TwoClients, "HTTP on the Redis port gets no answer and ends the connection") {
  CHECK(run("POST / HTTP/1.1").empty());
  CHECK(other("Host: localhost").empty());
  CHECK(run.session.closing);
  CHECK(other.session.closing);
}

TEST_CASE_FIXTURE(TwoClients, "past a limit nothing is written") {
  const std::string longest(max_name_bytes, 'n');
  const std::string too_long = longest + 'n';
  CHECK(run.send({"SADD", "set", "first", too_long}).ends_with("limit of 64 KiB"));
  CHECK(run.send({"MSET", "first", "v", too_long, "v"}).ends_with("limit of 64 KiB"));
  CHECK(run.send({"HSET", "hash", "f", "v", "g", std::string(max_value_bytes + 1, 'v')}).ends_with("(64 MiB)"));
  CHECK(run("SETRANGE text 67108864 x").ends_with("(64 MiB)"));
  CHECK(run("DBSIZE") == ":0");
  CHECK(run.send({"HSET", longest, longest, too_long}) == ":1");
}

TEST_CASE_FIXTURE(TwoClients, "a transaction past its limit is dropped whole") {
  const std::string value(max_value_bytes, 'v');
  run("MULTI");
  for (int count = 0; count < 3; ++count) CHECK(run.send({"SET", "k", value}) == "+QUEUED");
  CHECK(run.send({"SET", "k", value}).ends_with("limit of 256 MiB"));
  CHECK(run("EXEC").starts_with("-EXECABORT"));
  CHECK(run("DBSIZE") == ":0");
}

TEST_CASE_FIXTURE(TwoClients, "what is off or unsupported says so") {
  CHECK(run("FLUSHALL").ends_with("--allow-flush."));
  CHECK(run("TALLY SKEW 5").ends_with("--allow-faults."));
  CHECK(run("zadd k 1 m").ends_with("does not support sorted sets"));
  CHECK(run("SELECT 1").ends_with("does not support numbered databases"));
  CHECK(run("CLIENT|ID x").starts_with("-ERR unknown command"));
  CHECK(run("TALLY FORGET n9").starts_with("-ERR no member is named 'n9'"));
  CHECK(run("TALLY AWAIT 05ff 1").starts_with("-ERR invalid token"));
  CHECK(run("TALLY LEAVE").starts_with("-ERR this is the only member"));
}

TEST_CASE_FIXTURE(TwoClients, "a leaving node refuses writes, also queued ones, and serves reads") {
  run("SET k v");
  other("MULTI");
  other("SET k queued");
  node.cluster().leave();
  CHECK(run("DEL k").starts_with("-READONLY"));
  CHECK(other("EXEC").starts_with("-EXECABORT"));
  CHECK(run("GET k") == "$1 v");
}

TEST_CASE_FIXTURE(TwoClients, "a waiting client holds back only its own requests") {
  const std::vector<std::string_view> wait{"WAIT", "1", "100"};
  const std::vector<std::string_view> ping{"PING"};
  CHECK(node.execute(run.session, std::vector<Request>{wait, ping}) == 1);
  host.advance(99);
  CHECK(run.output().empty());
  CHECK(other("PING") == "+PONG");
  host.advance(1);
  CHECK(run.output() == ":0");
  CHECK(Client(*this)("WAIT 1 0").empty());
  CHECK_FALSE(node.dispatcher().has_waiters());
}

TEST_CASE_FIXTURE(TwoClients, "a watch breaks on a change that was undone and on expiry, but not on reaping") {
  const auto commits_after = [&](const auto& meanwhile) {
    run("WATCH k");
    meanwhile();
    run("MULTI");
    return run("EXEC") == "*0";
  };
  CHECK(commits_after([&] { other("SET unwatched v"); }));
  CHECK_FALSE(commits_after([&] { other("SET k v"), other("DEL k"); }));
  other("SET k v PX 10");
  CHECK_FALSE(commits_after([&] { host.advance(11); }));
  CHECK(commits_after([&] { other("DEL k"); }));
}

TEST_CASE_FIXTURE(TwoClients, "a client's own notifications follow its reply, and the pattern * gets none") {
  other("PSUBSCRIBE *");
  run("HELLO 3");
  run("SUBSCRIBE __keyevent@0__:like");
  run("MULTI");
  run("LIKE post alice");
  run("SCARD post");
  CHECK(run("EXEC") == "*2 :1 :1 >3 $7 message $19 __keyevent@0__:like $4 post");
  CHECK(other.output().empty());
}

TEST_CASE_FIXTURE(TwoClients, "CLIENT KILL closes the others that match") {
  other("SUBSCRIBE news");
  CHECK(run("CLIENT KILL TYPE normal") == ":0");
  CHECK(run("CLIENT KILL TYPE pubsub") == ":1");
  CHECK(other.session.closing);
  CHECK(run("PUBLISH news x") == ":0");
}

}  // namespace
}  // namespace tally::test
