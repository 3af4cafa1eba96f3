// Assigns tiles to blocks.
#pragma once

#include <cstddef>

#include "vendor.hpp"

namespace ksscan::impl::gpu {

// Hands out tile numbers. Blocks that wait for each other take them from an atomic counter, and
// wait only for lower numbers, which running blocks hold. So they cannot deadlock, however few are
// resident and whatever order they start in.
class TileCounter {
 public:
  static constexpr std::size_t bytes = 128;  // a cache line to itself

  TileCounter() = default;
  // If `counter` is null, block b takes tiles b, b + blocks, and so on.
  TileCounter(std::byte* counter, int tiles, int blocks)
      : counter_(reinterpret_cast<unsigned*>(counter)),
        blocks_(blocks),
        counts_again_(counter != nullptr && blocks < tiles),
        period_(counts_again_ ? tiles + blocks : tiles) {}

  __device__ __forceinline__ int first_tile() const {
    return counter_ != nullptr ? next_number() : static_cast<int>(blockIdx.x);
  }

  // Requires current < tiles. An extra increment would leave the counter non-zero for the next
  // launch.
  __device__ __forceinline__ int next_tile(int current) const {
    return counts_again_ ? next_number() : current + blocks_;
  }

  // Whether the block can tell without counting that no tile follows.
  __device__ __forceinline__ bool is_last(int current, int tiles) const {
    return !counts_again_ && current + blocks_ >= tiles;
  }

 private:
  // The launch's last increment wraps the counter to zero, so the next launch need not clear it.
  __device__ __forceinline__ int next_number() const {
    return vendor::count_up_to(counter_, period_);
  }

  unsigned* counter_ = nullptr;
  int blocks_ = 0;
  bool counts_again_ = false;
  int period_ = 0;
};

}  // namespace ksscan::impl::gpu
