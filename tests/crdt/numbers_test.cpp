#include <doctest/doctest.h>

#include <limits>

#include "crdt/amount.hpp"
#include "crdt/version_vector.hpp"
#include "tools/sim/random.hpp"

namespace tally {
namespace {

Amount amount(std::string_view text) { return Amount::parse(text).value(); }

Amount any_amount(sim::Random& random) {
  return amount(std::to_string(static_cast<std::int64_t>(random.next())) + '.' + std::to_string(random.below(1 << 30)));
}

VersionVector any_vector(sim::Random& random) {
  VersionVector vector;
  for (int i = 0; i < 4; ++i) vector.raise({random.below(4), random.below(5)});
  return vector;
}

VersionVector joined(VersionVector a, const VersionVector& b) {
  a.join(b);
  return a;
}

TEST_CASE("amounts print as Redis prints them") {
  CHECK(amount("+007.500").to_string() == "7.5");
  CHECK(amount("-.25").to_string() == "-0.25");
  CHECK(amount("-0").to_string() == "0");
  CHECK(amount("3.").to_string() == "3");
  CHECK((amount("0.1") + amount("0.2")).to_string() == "0.3");
  CHECK((amount("1") - amount("1.00000000000000001")).to_string() == "-0.00000000000000001");
}

TEST_CASE("text that is no plain decimal is no amount") {
  for (const std::string_view text : {"", "-", ".", "1e3", " 1", "1 ", "1.2.3", "--1", "0x1", "0.000000000000000001"}) {
    CAPTURE(std::string(text));
    CHECK_FALSE(Amount::parse(text));
  }
  CHECK(Amount::parse(std::string(36, '9')));
  CHECK_FALSE(Amount::parse(std::string(37, '9')));
}

TEST_CASE("increments that overflow 64 bits only when merged still add up") {
  const Amount most(std::numeric_limits<std::int64_t>::max());
  CHECK((most + most).to_string() == "18446744073709551614");
  CHECK_FALSE((most + most).to_integer());
  CHECK((most + most - most).to_integer() == most.to_integer());
  CHECK((-most - most).to_string() == "-18446744073709551614");
}

TEST_CASE("sums of amounts do not depend on their order, and survive printing and encoding") {
  sim::Random random(1);
  for (int round = 0; round < 1000; ++round) {
    const Amount a = any_amount(random);
    const Amount b = any_amount(random);
    const Amount c = any_amount(random);
    const Amount sum = a + b + c;
    REQUIRE(sum == c + (b + a));
    REQUIRE(sum - b - c == a);
    REQUIRE(amount(sum.to_string()) == sum);
    Bytes bytes;
    sum.encode(bytes);
    ByteReader in(bytes.view());
    REQUIRE(Amount::decode(in) == sum);
  }
}

TEST_CASE("version vectors form a semilattice whose order is `covers`") {
  sim::Random random(1);
  for (int round = 0; round < 1000; ++round) {
    const VersionVector a = any_vector(random);
    const VersionVector b = any_vector(random);
    const VersionVector c = any_vector(random);
    REQUIRE(joined(a, b) == joined(b, a));
    REQUIRE(joined(joined(a, b), c) == joined(a, joined(b, c)));
    REQUIRE(joined(a, a) == a);
    REQUIRE(a.covers(b) == (joined(a, b) == a));
    for (WriterId writer = 0; writer < 5; ++writer) REQUIRE(joined(a, b)[writer] == std::max(a[writer], b[writer]));
  }
}

TEST_CASE("the Lamport clock never goes back, whatever the wall clock does") {
  LamportClock clock;
  clock.follow_wall(5000);
  const Time first = clock.tick();
  CHECK(LamportClock::to_millis(first) == 5000);
  clock.follow_wall(-1);
  clock.witness(7);
  CHECK(clock.tick() == first + 1);
  clock.follow_wall(std::numeric_limits<Millis>::max());
  CHECK(clock.tick() < LamportClock::limit);
}

}  // namespace
}  // namespace tally
