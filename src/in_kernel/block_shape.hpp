// The compile-time parameters of a BlockScan, and its shared memory.
#pragma once

#include "../base/values.hpp"

namespace ksscan::impl {

template <class T, int size_x, int size_y, int size_z, bool rakes>
struct BlockShape {
  using Value = T;
  static constexpr int x = size_x, y = size_y, z = size_z;
  static constexpr int threads = x * y * z;
  static constexpr bool raking = rakes;

  // The size depends on neither vendor nor wave size, so the host can work it out for a launch. It
  // holds a value per wave, or for raking a value per thread and the vendors' padding. CUB rakes
  // whenever a block has a partial warp.
  static constexpr int slots = raking || threads % 32 != 0 ? round_up(threads, 64) + 96 : 32;

  struct alignas(32) alignas(T) Storage {
    unsigned char scan[slots * sizeof(T) + 128];
    alignas(T) unsigned char prefix[sizeof(T)];
  };
};

}  // namespace ksscan::impl
