// Tuning values for NVIDIA GPUs, measured on an H100.
#pragma once

#include <Kokkos_Macros.hpp>

namespace ksscan::impl::vendor {

struct Tuning {
  static constexpr int threads = 256;
#if defined(KOKKOS_ARCH_TURING75)
  static constexpr int bytes_per_thread = 68;  // a block has only 64 KiB of shared memory
#else
  // A thread's share of a tile, of which a block holds two. An odd number of words.
  static constexpr int bytes_per_thread = 132;
#endif
  static constexpr int min_blocks = 4;  // per multiprocessor; caps the registers
  static constexpr int radix_bits = 5;  // of the tree of tile totals
};

}  // namespace ksscan::impl::vendor
