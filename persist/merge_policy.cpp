#include "persist/merge_policy.hpp"

#include <algorithm>

namespace tally {
namespace {

/// Each entry is rewritten about once for every time that the store grows by this factor.
constexpr std::size_t runs_per_merge = 4;
constexpr double most_filter_bytes_per_entry = 2;

}  // namespace

std::uint64_t total_bytes(const Runs& runs) {
  std::uint64_t bytes = 0;
  for (const auto& run : runs) bytes += run->bytes;
  return bytes;
}

Runs choose_merge(std::span<const std::shared_ptr<const Run>> runs) {
  for (auto first = runs.begin(); first != runs.end(); ++first) {
    Runs similar{*first};
    std::uint64_t largest = (*first)->bytes;
    for (auto next = first + 1; next != runs.end() && (*next)->bytes <= largest * 3 / 2; ++next) {
      similar.push_back(*next);
      largest = std::max(largest, (*next)->bytes);
    }
    if (similar.size() >= runs_per_merge) return similar;
  }
  return runs.size() >= most_runs ? Runs(runs.begin(), runs.begin() + most_runs / 2) : Runs();
}

std::uint64_t filter_buckets(std::uint64_t entries, const Runs& stored, std::size_t cache_bytes) {
  // A filter keeps its size while the store grows, and lies beside those of its inputs until their merge ends.
  std::uint64_t all_entries = 1 + entries;
  for (const auto& run : stored) all_entries += run->filter_entries;
  const double share = static_cast<double>(cache_bytes) / 3 / static_cast<double>(all_entries);
  const double bytes = static_cast<double>(entries) * std::min(share, most_filter_bytes_per_entry);
  return static_cast<std::uint64_t>(bytes) / Filter::bucket_bytes + 1;
}

}  // namespace tally
