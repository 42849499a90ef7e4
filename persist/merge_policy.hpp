#pragma once

#include <span>

#include "persist/run.hpp"

namespace tally {

/// Past this many runs, merging goes before checkpoints, which holds writers back.
inline constexpr std::size_t most_runs = 20;

std::uint64_t total_bytes(const Runs& runs);

/// Whether so much is garbage that every run should be merged.
inline bool is_mostly_garbage(std::uint64_t garbage_bytes, std::uint64_t stored_bytes) {
  return garbage_bytes * 2 > stored_bytes;
}

/// Neighbouring runs of similar size that are worth merging, or none.
Runs choose_merge(std::span<const std::shared_ptr<const Run>> runs);

/// Filters take 16 bits an entry, or less when that would pass a third of the cache.
std::uint64_t filter_buckets(std::uint64_t entries, const Runs& stored, std::size_t cache_bytes);

}  // namespace tally
