// Assigns tiles to blocks.
#pragma once

#include <cstddef>

#include "vendor.hpp"

namespace ksscan::impl::gpu {

// The numbers of a block's tiles. Blocks that wait for each other draw them from a counter, in
// order, and wait only for lower ones. So they cannot hang, however few are resident and whatever
// order they start in.
class Tickets {
 public:
  static constexpr std::size_t bytes = 128;  // a cache line to itself

  Tickets() = default;
  // With no counter, blocks take the tiles in turn.
  Tickets(std::byte* counter, int tiles, int blocks)
      : counter_(reinterpret_cast<unsigned*>(counter)),
        blocks_(blocks),
        redraws_(counter != nullptr && blocks < tiles),
        draws_(redraws_ ? tiles + blocks : tiles) {}

  __device__ __forceinline__ int first() const {
    return counter_ != nullptr ? draw() : static_cast<int>(blockIdx.x);
  }

  // Not to be called after a number that is no tile.
  __device__ __forceinline__ int after(int number) const {
    return redraws_ ? draw() : number + blocks_;
  }

 private:
  // The counter wraps to zero with the launch's last draw, ready for the next round.
  __device__ __forceinline__ int draw() const { return vendor::count_up_to(counter_, draws_); }

  unsigned* counter_ = nullptr;
  int blocks_ = 0;
  bool redraws_ = false;
  int draws_ = 0;
};

}  // namespace ksscan::impl::gpu
