#include "net/server_plan.hpp"

#include <doctest/doctest.h>

#include "net/address.hpp"

namespace tally {
namespace {

Config config_advertising(const char* advertise) {
  ServerOptions options;
  options.peer_port = 9000;
  options.advertise = advertise;
  return ServerPlan(options).config;
}

TEST_CASE("by default a node is named after its loopback address") {
  const ServerPlan plan({});
  CHECK(plan.config.name == "127.0.0.1:7379");
  CHECK(plan.config.peer_address == "127.0.0.1:17379");
  CHECK(plan.config.http_address == "127.0.0.1:8379");
}

TEST_CASE("each form of --join gives the peer address") {
  ServerOptions options;
  options.join = {"a", "a.example:1", "10.0.0.1:1@2", "[::1]:1", "[::1]:1@2", "::1", "[fe80::1%eth0]"};
  CHECK(ServerPlan(options).config.seeds == std::vector<std::string>{"a:17379", "a.example:10001", "10.0.0.1:2",
                                                                     "[::1]:10001", "[::1]:2", "[::1]:17379",
                                                                     "[fe80::1%eth0]:17379"});
}

TEST_CASE("what is not an address is refused") {
  for (const char* text :
       {"", ":1", "a:", "a:0", "a:65536", "a:1x", "a:1@", "a b:1", "redis://a:1", "[::1:1", "a:1,b:2"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(Address::parse(text), std::invalid_argument);
  }
}

TEST_CASE("--advertise keeps this node's ports unless it names others") {
  CHECK(config_advertising("a").peer_address == "a:9000");
  CHECK(config_advertising("a:7379").peer_address == "a:9000");
  CHECK(config_advertising("a:9000").peer_address == "a:9000");
  CHECK(config_advertising("a:9000").client_address == "a:7379");
  CHECK(config_advertising("a:80").peer_address == "a:10080");
  CHECK(config_advertising("a:80@81").peer_address == "a:81");
  CHECK(config_advertising("a:80@81").name == "a:80");
  CHECK_THROWS_AS(config_advertising("0.0.0.0"), std::invalid_argument);
}

TEST_CASE("a node on every interface needs a password, and advertises one of them") {
  for (const char* everywhere : {"0.0.0.0", "::", "0"}) {
    ServerOptions options;
    options.bind = everywhere;
    CHECK_THROWS_AS(ServerPlan{options}, std::invalid_argument);
    options.password = "password";
    CHECK(ServerPlan(options).peer_port == 0);
    options.cluster_secret = "secret";
    const Config config = ServerPlan(options).config;
    const std::string host = Address::parse(config.peer_address).host;
    CHECK((host != "0.0.0.0" && host != "::"));
    CHECK(config.name != config.client_address);
  }
}

}  // namespace
}  // namespace tally
