#include "persist/archive.hpp"

#include <doctest/doctest.h>

#include "crdt/cell.hpp"
#include "tools/sim/random.hpp"

namespace tally {
namespace {

using namespace std::string_literals;

struct Sample {
  std::uint16_t small = 0;
  std::int64_t number = 0;
  Kind kind = Kind::Tombstone;
  std::optional<std::string> text;
  std::vector<std::vector<std::uint64_t>> nested;
  VersionVector vector;

  bool operator==(const Sample&) const = default;
  void serialize(auto& archive, unsigned /*version*/) { archive& small& number& kind& text& nested& vector; }
};

Sample sample() {
  Sample value{300, -2, Kind::Like, "a\0b"s, {{1, 2}, {}}, {}};
  value.vector.raise({5, 9});
  return value;
}

TEST_CASE("the encoding is the documented one") {
  const std::string bytes = "\xac\2\3\4\1\3a\0b\2\2\1\2\0\1\5\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\0"s;
  CHECK(encode(sample()) == bytes);
  CHECK(decode<Sample>(bytes) == sample());
  CHECK(decode<Sample>(bytes + "a later release's field") == sample());
}

TEST_CASE("input that ends early is refused") {
  const std::string bytes = encode(sample());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_THROWS_AS(decode<Sample>(bytes.substr(0, size)), Malformed);
  }
}

TEST_CASE("numbers out of range are refused") {
  CHECK_THROWS_AS(decode<std::uint16_t>(encode(65536U)), Malformed);
  CHECK_THROWS_AS(decode<bool>("\2"), Malformed);
  CHECK_THROWS_AS(decode<Kind>(encode(static_cast<unsigned>(Kind::Last) + 1)), Malformed);
  CHECK_THROWS_AS(decode<std::uint64_t>(std::string(9, '\xff') + '\2'), Malformed);
  CHECK_THROWS_AS(decode<std::uint64_t>("\x80\0"s), Malformed);
}

TEST_CASE("a length cannot ask for more memory than the input justifies") {
  const std::string huge = encode(std::uint64_t{1} << 60);
  CHECK_THROWS_AS(decode<std::string>(huge), Malformed);
  CHECK_THROWS_AS(decode<std::vector<Stamp>>(huge), Malformed);
  CHECK_THROWS_WITH(decode<std::vector<Edit>>(encode(100U) + std::string(300, '\0')),
                    "the data would take too much memory");
}

TEST_CASE("a version vector with a repeated or misplaced writer is refused") {
  CHECK_THROWS_AS(decode<VersionVector>(encode(std::vector<Stamp>{{1, 2}, {1, 1}})), Malformed);
  CHECK_THROWS_AS(decode<VersionVector>(encode(std::vector<Stamp>{{1, 2}, {2, 2}})), Malformed);
}

TEST_CASE("changed bytes are refused, or decode to a value that encodes to them") {
  sim::Random random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = encode(sample());
    for (int i = 0; i < 2; ++i) bytes[random.below(bytes.size())] = static_cast<char>(random.next());
    try {
      const std::string again = encode(decode<Sample>(bytes));
      REQUIRE(bytes.starts_with(again));
    } catch (const Malformed&) {
      ++refused;
    }
  }
  CHECK(refused > 500);
  CHECK(refused < 2500);
}

TEST_CASE("a fact whose value does not suit its kind is refused") {
  for (const Kind kind : {Kind::Like, Kind::Unlike, Kind::Counter, Kind::CounterTombstone, Kind::Deadline}) {
    CHECK_THROWS_AS(validate({kind, ""}), Malformed);
    CHECK_THROWS_AS(validate({kind, "\xff\xff"}), Malformed);
  }
}

}  // namespace
}  // namespace tally
