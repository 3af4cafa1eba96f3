// Tuning values for AMD GPUs. They are reasoned, not measured.
#pragma once

namespace ksscan::impl::vendor {

struct Tuning {
  static constexpr int threads = 256;
  // A thread's share of a tile, of which a block holds two. An odd number of words. Three blocks
  // then fit in 64 KiB of LDS.
  static constexpr int bytes_per_thread = 36;
  static constexpr int min_blocks = 1;      // per compute unit; caps the registers
  static constexpr int radix_bits = 5;      // of the tree of tile totals
  static constexpr int solo_chains = 1024;  // this many fill the device with a block each
  static constexpr int strip_bytes = 128;   // the width of such a chain
};

}  // namespace ksscan::impl::vendor
