#pragma once

#include <cstdint>

namespace tally {

/// Starts loading the cache line at this address, or some lines from it. Neither need be valid.
inline void prefetch_line(const void* address, std::intptr_t lines = 0) {
  constexpr std::intptr_t line_bytes = 64;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its object
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(address) + lines * line_bytes));
  // GCC takes a function that only prefetches for one without effects, and drops the calls to it.
  asm volatile("");
}

}  // namespace tally
