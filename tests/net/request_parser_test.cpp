#include "net/request_parser.hpp"

#include <doctest/doctest.h>

#include <random>

#include "net/resp_value.hpp"

namespace tally {
namespace {

using namespace std::string_literals;
using Next = RequestBatch::Next;
using Words = std::vector<std::string>;

struct Parsed {
  std::vector<Words> requests;
  Next next = Next::Incomplete;
  std::string error;
};

/// Feeds the input in pieces, and runs at most `appetite` requests of each batch, as a waiting session would.
Parsed parse_all(std::string_view input, std::size_t piece = 1 << 30, std::size_t appetite = 1000,
                 bool authenticated = true) {
  Parsed parsed;
  RequestParser parser;
  RequestBatch batch;
  for (std::size_t used = 0, arrived = 0; arrived < input.size() && parsed.next == Next::Incomplete;) {
    arrived = std::min(input.size(), arrived + piece);
    do {
      parser.parse(input.substr(used, arrived - used), authenticated, batch);
      const std::size_t taken = std::min(appetite, batch.requests().size());
      for (const Request request : batch.requests().first(taken)) {
        parsed.requests.emplace_back(request.begin(), request.end());
      }
      used += batch.bytes_of(taken);
    } while (!batch.requests().empty());
    parsed.next = batch.next();
  }
  if (parsed.next == Next::Error) parsed.error = batch.error();
  return parsed;
}

Words words_of(const std::string& line) { return parse_all(line + "\r\n").requests.at(0); }

TEST_CASE("requests come out the same however they are cut up and however many the node takes") {
  std::mt19937 random(7);  // NOLINT(cert-msc51-cpp)
  Bytes stream;
  std::vector<Words> expected;
  for (int count = 0; count < 400; ++count) {
    if (random() % 4 == 0) {
      stream.raw("\r\n*0\r\n*-1\r\nECHO \"a b\"\n");
      expected.push_back({"ECHO", "a b"});
    }
    Words& words = expected.emplace_back(1 + random() % 5);
    encode_word_count(stream, words.size());
    for (std::string& word : words) {
      word.resize(random() % 20);
      for (char& letter : word) letter = "\r\n$*a\0"[random() % 6];
      encode_word(stream, word);
    }
  }
  for (const std::size_t piece : {1, 2, 7, 64, 1 << 20}) {
    for (const std::size_t appetite : {1, 3, 1000}) {
      const Parsed parsed = parse_all(stream.view(), piece, appetite);
      CHECK(parsed.requests == expected);
      CHECK(parsed.next == Next::Incomplete);
    }
  }
}

TEST_CASE("words point into the input") {
  const std::string_view input = "*2\r\n$3\r\nGET\r\n$1\r\nk\r\n";
  RequestBatch batch;
  RequestParser().parse(input, true, batch);
  CHECK(batch.requests()[0][0].data() - input.data() == 8);
}

TEST_CASE("what has been checked of an incomplete request is not read again") {
  std::string input = "*3\r\n$1\r\na\r\n$1\r\nb\r\n";
  RequestParser parser;
  RequestBatch batch;
  parser.parse(input, true, batch);
  input[4] = '?';
  parser.parse(input + "$1\r", true, batch);
  CHECK(batch.next() == Next::Incomplete);
}

TEST_CASE("inline words follow the quoting of redis-cli") {
  CHECK(words_of("  set\tk   v ") == Words{"set", "k", "v"});
  CHECK(words_of(R"(a "" "\x00\xfF\n\"\q\xZZ")") == Words{"a", "", "\0\xff\n\"qxZZ"s});
  CHECK(words_of(R"(a 'it\'s \n' pre"fix ed")") == Words{"a", "it's \\n", "prefix ed"});
  CHECK(words_of("SET protocol HTTP/1.1") == Words{"SET", "protocol", "HTTP/1.1"});
}

TEST_CASE("a broken request is named, after the good ones before it") {
  const std::pair<std::string, std::string> cases[] = {
      {"*x\r\n", "invalid multibulk length"},
      {"*\r\n", "invalid multibulk length"},
      {"*1\n", "invalid multibulk length"},
      {"*01\r\n", "invalid multibulk length"},
      {"*18446744073709551617\r\n", "invalid multibulk length"},
      {"*16777217\r\n", "invalid multibulk length: a request holds at most 16777216 arguments"},
      {"*1\r\n:1\r\n", "expected '$', got ':'"},
      {"*1\r\n\r\n", "expected '$', got ' '"},
      {"*1\r\n$-1\r\n", "invalid bulk length"},
      {"*1\r\n$1\rx", "invalid bulk length"},
      {"*1\r\n$67108865\r\n", "invalid bulk length: a value holds at most 64 MiB"},
      {"*1\r\n$1\r\nabc\r\n", "invalid CRLF in request"},
      {"a \"b\r\n", "unbalanced quotes in request"},
      {"a 'b'c\r\n", "unbalanced quotes in request"},
      {std::string(max_line_bytes + 1, 'a'), "too big inline request"},
  };
  for (const auto& test : cases) {
    for (const std::size_t piece : {1, 1 << 20}) {
      const Parsed parsed = parse_all("PING\r\n" + test.first, piece);
      CHECK(parsed.requests == std::vector<Words>{{"PING"}});
      CHECK(parsed.error == test.second);
    }
  }
}

TEST_CASE("lengths at the limits are awaited") {
  CHECK(parse_all("*16777216\r\n$67108864\r\n").next == Next::Incomplete);
  CHECK(parse_all(std::string(max_line_bytes, 'a')).next == Next::Incomplete);
}

TEST_CASE("a request is refused at the length that would take it past the limit") {
  const std::string value(max_value_bytes, 'v');
  Bytes input;
  input.room(max_request_bytes);
  encode_word_count(input, 4);
  for (int count = 0; count < 3; ++count) encode_word(input, value);
  input.raw("$67108864\r\n");
  CHECK(parse_all(input.view()).error == "too big request: a request holds at most 256 MiB");
}

TEST_CASE("before authentication the limits are small, and a batch ends after the request that may lift them") {
  CHECK(parse_all("*11\r\n", 100, 100, false).error == "unauthenticated multibulk length");
  CHECK(parse_all("*10\r\n$16385\r\n", 100, 100, false).error == "unauthenticated bulk length");
  RequestBatch batch;
  RequestParser().parse("AUTH x\r\n*11\r\n", false, batch);
  CHECK(batch.requests().size() == 1);
  CHECK(batch.next() == Next::Unknown);
}

TEST_CASE("no line of an HTTP request runs") {
  for (const char* line : {"POST / HTTP/1.1", "DEL /key HTTP/1.1", "post", "hOsT: localhost"}) {
    const Parsed parsed = parse_all(line + "\r\n\r\nFLUSHALL\r\n"s);
    CHECK(parsed.next == Next::WebRequest);
    CHECK(parsed.requests.empty());
  }
}

}  // namespace
}  // namespace tally
