#pragma once

#include <cstdint>
#include <string_view>

namespace tally {

/// XXH3. The seed ties the bytes to the place where they belong.
std::uint64_t checksum(std::string_view bytes, std::uint64_t seed);

/// Spreads every bit of two numbers over the result.
inline std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  const auto product = static_cast<__uint128_t>(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd1b54a32d192ed03);
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

}  // namespace tally
