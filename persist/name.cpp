#include "persist/name.hpp"

#include <sodium/crypto_shorthash_siphash24.h>

#include "persist/cursor.hpp"

namespace tally {
namespace {

std::uint64_t siphash(std::string_view text, std::string_view key) {
  std::uint64_t hash = 0;
  // The library does pointer arithmetic on its input, which an empty view may leave null.
  const char* bytes = text.empty() ? "" : text.data();
  crypto_shorthash_siphash24(reinterpret_cast<unsigned char*>(&hash), reinterpret_cast<const unsigned char*>(bytes),
                             text.size(), reinterpret_cast<const unsigned char*>(key.data()));
  return hash;
}

}  // namespace

std::uint64_t hash_name(std::string_view text) { return siphash(text, "tally name order"); }

std::uint64_t tie_breaker(std::string_view row_name) { return siphash(row_name, "tally tiebreaker"); }

}  // namespace tally
