#pragma once

namespace tally {

/// Starts loading the cache line at this address, which need not be valid.
inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches for one without effects, and drops the calls to it.
  asm volatile("");
}

}  // namespace tally
