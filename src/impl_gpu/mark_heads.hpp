// How a block fills its tile's part of the mask of an Unmarked problem.
#pragma once

#include "../problem/heads.hpp"
#include "tiling.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// Fills every word that a tile of up to `items` for each thread reads. A neighbour writes the same
// to those that it shares. A barrier must follow.
template <int threads, int items, class Mark>
__device__ __forceinline__ void mark_heads(const Mark& mark, const Tile& tile) {
  const Index begin = tile.first / 32 * 4;
  const Index end = 4 * HeadMask::words_for(tile.first + tile.span);
  Index byte = begin + thread_index();
  if (mark.contiguous() && begin > 0 && end <= mark.shape.length / 8) {
    // All loads start before the first store, which they could not pass.
    constexpr int count = divide_up(items, 8);
    unsigned flags[count];
#pragma unroll
    for (int k = 0; k < count; ++k) {
      flags[k] = mark.template inner_flags<8>(mark.keys.layout.origin,
                                              8 * Kokkos::min(byte + k * threads, end - 1));
    }
#pragma unroll
    for (int k = 0; k < count; ++k, byte += threads) {
      if (byte < end) mark.store(0, byte, flags[k]);
    }
  }
#pragma unroll 1
  for (; byte < end; byte += threads) mark(byte);
}

}  // namespace ksscan::impl::gpu
