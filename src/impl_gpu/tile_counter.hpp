// Assigns tiles to blocks.
#pragma once

#include <cstddef>

#include "vendor.hpp"

namespace ksscan::impl::gpu {

// The numbers of a block's tiles. Blocks that wait for each other draw them from a counter, in
// order, and wait only for lower ones. So they cannot hang, however few are resident and whatever
// order they start in.
class TileCounter {
 public:
  static constexpr std::size_t bytes = 128;  // a cache line to itself

  TileCounter() = default;
  // With no counter, blocks take the tiles in turn.
  TileCounter(std::byte* counter, int tiles, int blocks)
      : counter_(reinterpret_cast<unsigned*>(counter)),
        blocks_(blocks),
        counts_again_(counter != nullptr && blocks < tiles),
        period_(counts_again_ ? tiles + blocks : tiles) {}

  __device__ __forceinline__ int first_tile() const {
    return counter_ != nullptr ? next_number() : static_cast<int>(blockIdx.x);
  }

  // Not to be called after a number that is no tile.
  __device__ __forceinline__ int next_tile(int current) const {
    return counts_again_ ? next_number() : current + blocks_;
  }

 private:
  // The counter wraps to zero with the launch's last draw, ready for the next round.
  __device__ __forceinline__ int next_number() const {
    return vendor::count_up_to(counter_, period_);
  }

  unsigned* counter_ = nullptr;
  int blocks_ = 0;
  bool counts_again_ = false;
  int period_ = 0;
};

}  // namespace ksscan::impl::gpu
