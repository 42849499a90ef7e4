#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "crdt/bytes.hpp"

namespace tally {

/// A counter's number: decimal fixed point with the 17 places that Redis prints. Sums are exact, so they do not depend
/// on their order, and the whole part has 128 bits, so increments that overflow 64 only when merged still add up.
class Amount {
 public:
  Amount() = default;
  explicit Amount(std::int64_t integer) : whole_(static_cast<Whole>(integer)) {}

  /// Reads decimal digits with an optional sign and point, and at most 36 digits before it and 17 after.
  static std::optional<Amount> parse(std::string_view text);
  /// Without trailing zeros, and without a point if it is whole.
  [[nodiscard]] std::string to_string() const;
  /// Empty if it has a fraction or needs more than 64 bits.
  [[nodiscard]] std::optional<std::int64_t> to_integer() const {
    const auto integer = static_cast<std::int64_t>(whole_);
    return *this == Amount(integer) ? std::optional(integer) : std::nullopt;
  }

  Amount& operator+=(const Amount& other) {
    fraction_ += other.fraction_;
    const bool carry = fraction_ >= one;
    fraction_ -= carry ? one : 0;
    whole_ += other.whole_ + (carry ? 1 : 0);
    return *this;
  }
  Amount operator-() const { return fraction_ == 0 ? Amount(-whole_, 0) : Amount(~whole_, one - fraction_); }
  friend Amount operator+(Amount a, const Amount& b) { return a += b; }
  friend Amount operator-(Amount a, const Amount& b) { return a += -b; }
  bool operator==(const Amount&) const = default;

  [[nodiscard]] std::uint64_t hash() const {
    return static_cast<std::uint64_t>(whole_) + static_cast<std::uint64_t>(whole_ >> 64) * 3 +
           fraction_ * 0x9e3779b97f4a7c15;
  }

  void encode(Bytes& out) const;
  static Amount decode(ByteReader& in);

 private:
  using Whole = __uint128_t;  // two's complement, so that a running total may wrap
  static constexpr int places = 17;
  static constexpr std::uint64_t one = 100'000'000'000'000'000;

  Amount(Whole whole, std::uint64_t fraction) : whole_(whole), fraction_(fraction) {}

  Whole whole_ = 0;  // rounded down
  std::uint64_t fraction_ = 0;
};

}  // namespace tally
