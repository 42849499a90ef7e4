// STRICT, LOCAL and ONCE on a node alone.
#include "tests/commands/test_node.hpp"

namespace tally::test {
namespace {

TEST_CASE("a lone node answers a prefixed command at once") {
  TestNode node;
  Client client(node);
  CHECK(client("STRICT SET k 1 NX") == "+OK");
  CHECK(client("local SET k 2 NX") == "$-1");
  CHECK(client("STRICT ONCE id INCR k") == ":2");
  CHECK(client("ONCE id LOCAL incr k") == ":2");
  CHECK(client("STRICT TALLY RECEIPT id") == ":1");
  CHECK(client("TALLY RECEIPT k") == ":0");
  CHECK(client("DBSIZE") == ":1");
}

TEST_CASE("a wrong use of a prefix is refused, and spoils a transaction") {
  TestNode node;
  Client client(node);
  const std::string long_name(max_name_bytes + 1, 'x');
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"STRICT", "wrong number of arguments for 'strict'"}, {"ONCE id", "wrong number of arguments for 'once'"},
      {"LOCAL GET", "wrong number of arguments for 'get'"}, {"STRICT NOTHING", "unknown command 'NOTHING'"},
      {"STRICT LOCAL GET k", "one STRICT or LOCAL"},        {"ONCE a ONCE b INCR k", "one ONCE"},
      {"ONCE id SUBSCRIBE news", "cannot run 'subscribe'"}, {"LOCAL MULTI", "Put it before EXEC"},
      {"STRICT SET " + long_name + " 1", "64 KiB"},         {"ONCE " + long_name + " INCR k", "64 KiB"}};
  for (const auto& [request, cause] : refusals) {
    CHECK_MESSAGE(client(request).find(cause) != std::string::npos, cause);
    client("MULTI");
    client(request);
    CHECK(client("EXEC").starts_with("-EXECABORT"));
  }
  CHECK(client("DBSIZE") == ":0");
}

TEST_CASE("ONCE covers a whole transaction, but not one that aborted") {
  TestNode node;
  Client client(node);
  Client other(node);
  const auto transfer = [&](std::string_view amount) {
    client("MULTI");
    client("DECRBY from " + std::string(amount));
    client("INCRBY to " + std::string(amount));
    return client("ONCE id EXEC");
  };
  client("WATCH from");
  other("SET from 10");
  CHECK(transfer("3") == "*-1");
  CHECK(transfer("3") == "*2 :7 :3");
  CHECK(transfer("3") == "*2 :7 :3");
  CHECK(transfer("4") == "-ERR this ONCE id was used for another command");
  CHECK(client("MGET from to") == "*2 $1 7 $1 3");
  CHECK(client("ONCE id EXEC") == "-ERR EXEC without MULTI");
}

TEST_CASE("a repeat gets the first reply in its own version of the protocol, be it an error") {
  TestNode node;
  Client resp2(node);
  Client resp3(node);
  resp3("HELLO 3");
  resp2("SADD s _");
  resp2("HSET h f v");
  CHECK(resp3("ONCE 1 SPOP s 1") == "~1 $1 _");
  CHECK(resp2("ONCE 1 SPOP s 1") == "*1 $1 _");
  CHECK(resp3("ONCE 2 HGETALL h") == "%1 $1 f $1 v");
  CHECK(resp2("ONCE 2 HGETALL h") == "*2 $1 f $1 v");
  CHECK(resp3("ONCE 3 GETSET a 1") == "_");
  CHECK(resp2("ONCE 3 GETSET a 1") == "$-1");
  CHECK(resp2("ONCE 4 GETSET b 1") == "$-1");
  CHECK(resp3("ONCE 4 GETSET b 1") == "_");
  const std::string error = resp2("ONCE 5 INCR h");
  CHECK(error.starts_with("-WRONGTYPE"));
  resp2("DEL h");
  CHECK(resp3("ONCE 5 INCR h") == error);
}

TEST_CASE("a reply that is too large to keep still uses up its id") {
  TestNode node;
  Client client(node);
  client.send({"SET", "k", std::string(max_value_bytes, 'x')});
  CHECK(client("ONCE id GETSET k 1").size() > max_value_bytes);
  client("SET k 2");
  CHECK(client("ONCE id GETSET k 1") == "-ERR this command has run already, and its reply was too large to keep");
  CHECK(client("GET k") == "$1 2");
}

}  // namespace
}  // namespace tally::test
