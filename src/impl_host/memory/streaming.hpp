// Prefetches and streaming (non-temporal) stores, for arrays that the caches cannot hold.
#pragma once

#include <cstdint>

#include "../../base/sizes.hpp"

namespace ksscan::impl::host {

inline constexpr Index cache_line = 64;
inline constexpr Index prefetch_bytes = 16384;  // how far ahead, along a line
inline constexpr Index block_bytes = 8192;      // with its results and prefetches, it stays in L1

// Whether a call counts as larger than the caches. The choice never changes a result.
enum class Streaming : unsigned char { beyond_caches, never, always };

// How a call treats memory.
struct Traffic {
  bool prefetches = false;
  bool streams = false;
};

// `bytes` are those read and written, each counted once.
Traffic choose_traffic(Streaming streaming, Index bytes, bool in_place, int threads);

// A run of contiguous results that is shorter gains nothing from streaming, as the cache lines at
// its ends are read all the same.
inline constexpr Index min_streamed_bytes = 512;

// `count` runs of contiguous memory, `pitch` bytes apart.
struct Runs {
  void* first = nullptr;
  Index bytes = 0;
  Index count = 1;
  Index pitch = 0;
};

// An address that may lie outside any array, and so is only for prefetching.
inline const void* displaced(const void* address, Index bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(address) + bytes);
}

// These fetch what lies `ahead` bytes on into L2.
[[gnu::always_inline]] inline void prefetch(const void* address, Index ahead) {
  __builtin_prefetch(displaced(address, ahead), 0, 2);
}
void prefetch(const Runs& runs, Index ahead = 0);

// Fetches the cache lines that streaming stores would fill only in part.
void prefetch_ends(const Runs& runs);

// Waits until other threads can see what this one has streamed.
void end_streams();

}  // namespace ksscan::impl::host
