#include "net/peer_wire.hpp"

#include <doctest/doctest.h>

#include "net/tls.hpp"
#include "replica/config.hpp"

namespace tally {
namespace {

using namespace std::string_view_literals;

TEST_CASE("the bytes of a greeting and of a frame's header are fixed") {
  CHECK(Greeting{.secured = true}.bytes() == "\x89TALLY\0\n\1\1\1"sv);
  CHECK(frame_header(0x010203) == "\3\2\1\0"sv);
}

TEST_CASE("a greeting is awaited, and anything else is refused at its first byte") {
  const std::string bytes = Greeting{2, 3, true}.bytes();
  for (std::size_t size = 0; size < bytes.size(); ++size) CHECK(!Greeting::parse(bytes.substr(0, size)));
  CHECK(Greeting::parse(bytes).value_or(Greeting()).bytes() == bytes);
  CHECK_THROWS_AS(Greeting::parse("G"), Malformed);
}

TEST_CASE("nodes link if they share a version and agree on having a secret") {
  CHECK(Greeting{1, 1}.objection_to({1, 2}).empty());
  CHECK(Greeting{1, 2}.objection_to({1, 1}).empty());
  CHECK(Greeting{1, 1}.objection_to({2, 3}).starts_with("it speaks protocol versions 2 to 3 and this node 1 to 1"));
  CHECK(Greeting{2, 3}.objection_to({1, 1}).starts_with("it speaks protocol versions 1 to 1"));
  CHECK(Greeting{1, 1, true}.objection_to({}) == "it has no cluster secret and this node has one");
  CHECK(Greeting{}.objection_to({1, 1, true}) == "it has a cluster secret and this node has none");
}

TEST_CASE("frames come out whole, and only the first is held to the small limit") {
  FrameReader reader;
  const std::string too_long = frame_header(max_hello_bytes + 1);
  std::string_view input = too_long;
  CHECK_THROWS_AS(reader.next(input), Malformed);

  const std::string stream = frame_header(2) + "hi" + frame_header(0) + frame_header(max_frame_bytes) + "more";
  input = std::string_view(stream).substr(0, 5);
  CHECK(!reader.next(input));
  input = stream;
  CHECK((reader.next(input) == "hi"));
  CHECK((reader.next(input) == ""));
  CHECK(!reader.next(input));
  CHECK(input.size() == 8);

  const std::string huge = frame_header(max_frame_bytes + 1);
  input = huge;
  CHECK_THROWS_AS(reader.next(input), Malformed);
}

/// Two ends of a link, which have exchanged all that they had to say.
struct TlsPair {
  TlsPair(const TlsContext& dialling, const TlsContext& accepting)
      : client(dialling.session(TlsSession::Role::Client)), server(accepting.session(TlsSession::Role::Server)) {
    client->begin(to_server);
    while (!to_server.empty()) {
      server->decrypt(std::exchange(to_server, {}).view(), received, to_client);
      client->decrypt(std::exchange(to_client, {}).view(), received, to_server);
    }
  }

  std::unique_ptr<TlsSession> client;
  std::unique_ptr<TlsSession> server;
  Bytes to_server;
  Bytes to_client;
  Bytes received;
};

TEST_CASE("the cluster secret protects a link") {
  const auto context = TlsContext::with_secret("one secret");
  TlsPair pair(*context, *context);
  REQUIRE((pair.client->is_established() && pair.server->is_established()));
  const std::string message(100'000, 'm');
  pair.client->encrypt(message, pair.to_server);

  SUBCASE("a message arrives, and cannot be read on the way") {
    CHECK(pair.to_server.view().find("mmmmmmmm") == std::string::npos);
    CHECK(pair.server->decrypt(pair.to_server.view(), pair.received, pair.to_client));
    CHECK(pair.received.view() == message);
  }
  SUBCASE("a changed one is refused") {
    pair.to_server.data()[100] ^= 1;
    CHECK_THROWS_AS(pair.server->decrypt(pair.to_server.view(), pair.received, pair.to_client), TlsError);
    CHECK(pair.received.empty());
  }
  SUBCASE("another secret gets no link") {
    CHECK_THROWS_AS(TlsPair(*context, *TlsContext::with_secret("another secret")), TlsError);
  }
}

}  // namespace
}  // namespace tally
