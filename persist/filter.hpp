#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "persist/checksum.hpp"
#include "persist/name.hpp"
#include "persist/prefetch.hpp"

namespace tally {

inline std::uint64_t row_hash(Space space, std::uint64_t position) {
  return position + static_cast<std::uint64_t>(space);
}
inline std::uint64_t cell_hash(std::uint64_t row_hash, std::uint64_t position) { return mix(row_hash, position); }

inline std::uint64_t three_bits(std::uint64_t hash) {
  return (1ULL << (hash & 63)) | (1ULL << ((hash >> 6) & 63)) | (1ULL << ((hash >> 12) & 63));
}

/// A Bloom filter that touches one cache line per question.
class Filter {
 public:
  static constexpr std::size_t bucket_bytes = 16;

  explicit Filter(std::size_t buckets = 1) : buckets_(buckets) {}

  void prefetch(std::uint64_t hash) const { prefetch_line(&buckets_[index(hash)]); }
  void add(std::uint64_t hash) {
    Bucket& bucket = buckets_[index(hash)];
    bucket.low |= three_bits(hash);
    bucket.high |= three_bits(hash >> 18);
  }
  [[nodiscard]] bool may_contain(std::uint64_t hash) const {
    const Bucket& bucket = buckets_[index(hash)];
    return ((~bucket.low & three_bits(hash)) | (~bucket.high & three_bits(hash >> 18))) == 0;
  }

  [[nodiscard]] std::size_t size_bytes() const { return buckets_.size() * bucket_bytes; }
  [[nodiscard]] std::span<char> bytes() { return {reinterpret_cast<char*>(buckets_.data()), size_bytes()}; }

 private:
  struct alignas(bucket_bytes) Bucket {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
  };

  [[nodiscard]] std::size_t index(std::uint64_t hash) const {
    return static_cast<std::size_t>((static_cast<__uint128_t>(hash) * buckets_.size()) >> 64);
  }

  std::vector<Bucket> buckets_;
};

}  // namespace tally
