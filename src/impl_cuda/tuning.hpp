// Tuning values for NVIDIA GPUs, measured on Hopper.
#pragma once

#include <Kokkos_Macros.hpp>

namespace ksscan::impl::vendor {

struct Tuning {
  static constexpr int threads = 256;
  static constexpr int light_threads = 128;  // for rows of elements that cost little memory traffic
#if defined(KOKKOS_ARCH_TURING75)
  static constexpr int bytes_per_thread = 68;  // a block has only 64 KiB of shared memory
#else
  // A thread's share of a tile, of which a block holds two. An odd number of words.
  static constexpr int bytes_per_thread = 132;
#endif
  // Added to bytes_per_thread, in words, for rows of 16-bit elements. An even number.
  static constexpr int extra_16_bit_words = 8;
  static constexpr int min_blocks = 3;  // per multiprocessor; caps the registers
  // Added to min_blocks for 4-byte elements. That gains 6% on rows of a user's operator.
  static constexpr int extra_word_blocks = 1;
  static constexpr int radix_bits = 5;         // of the tree of tile totals
  static constexpr int unshared_chains = 512;  // from this many chains on, none needs a look-back
  // How far ahead rows are prefetched. That gains 3% to 7% on a long one.
  static constexpr int prefetch_tiles = 128;
  static constexpr bool nontemporal_loads = false;
};

// For a `parallel_scan` of wide values. Its final calls wait for their loads one by one, so a
// thread should have few.
struct BodyTuning : Tuning {
  static constexpr int bytes_per_thread = 68;
};

}  // namespace ksscan::impl::vendor
