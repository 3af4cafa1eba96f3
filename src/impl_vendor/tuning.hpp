// Every tuning value of the GPU kernels, as measured on NVIDIA's Hopper. Each vendor's tuning.hpp
// derives its own from these.
#pragma once

namespace ksscan::impl::vendor {

struct HopperTuning {
  // Of the kernel for contiguous lines and rows, whose tiles wait in registers. Most of a wave's
  // instructions do not depend on its number of items, so few threads share a tile.
  static constexpr bool rows_in_registers = false;  // asynchronous copies are faster
  static constexpr int row_threads = 128;
  static constexpr int row_bytes_per_thread = 220;
  static constexpr int row_min_blocks = 4;    // per multiprocessor; caps the registers
  static constexpr int line_min_blocks = 2;   // the same in shared chains, with two tiles each
  static constexpr int row_block_tiles = 3;   // that a block takes, where it needs no look-back,
  static constexpr int row_chain_tiles = 64;  // and the most that a row may then have

  // Of the other kernel, whose blocks hold two tiles.
  static constexpr bool waits_in_registers = false;  // whether one is kept out of shared memory
  static constexpr int threads = 256;
  static constexpr int light_threads = 128;  // for rows of elements that cost little memory traffic
  static constexpr int bytes_per_thread = 132;  // an odd number of words, against bank conflicts
  static constexpr int extra_16_bit_words = 8;  // added to that in light blocks; even
  static constexpr int min_blocks = 3;
  static constexpr int extra_word_blocks = 1;   // for 4-byte elements; 6% on a user's operator
  static constexpr int unshared_row_tiles = 6;  // a row of more tiles is always shared
  static constexpr int prefetch_tiles = 128;    // ahead, and 4 times that for offsets; 3% to 7%
  static constexpr int small_loads = 9;         // of a word or less, that a thread has in flight
  static constexpr int load_bytes = 64;  // the same of packets, where they pass through registers
  static constexpr int strip_radix_bits = 3;  // of the tree of tile totals, for columns
  static constexpr int strip_columns = 32;    // the most of a shared chain, whose rows are aligned
  static constexpr int serial_rows = 32;  // a tile with room for this many gives each row a thread
  static constexpr int cached_scratch_bytes = 96 << 20;  // strips narrow to keep scratch under this

  // Of both.
  static constexpr int radix_bits = 5;         // of the tree of tile totals, for rows
  static constexpr int unshared_chains = 512;  // from this many chains on, none needs a look-back
  static constexpr bool nontemporal_loads = false;
  static constexpr int max_blocks = 1 << 22;  // HIP counts the threads of a launch in 32 bits

  // Of the kernels without tiles, for small problems.
  static constexpr int line_threads = 128;
  static constexpr int line_loads = 8;   // that a thread has in flight
  static constexpr int short_line = 48;  // the longest row that gets one thread; columns 3 times
  static constexpr int small_scan = 1 << 22;   // the most elements in such columns; rows have fewer
  static constexpr int segment_threads = 256;  // a power of two
  static constexpr int segment_items = 4;
  static constexpr int short_segmented_line = 1 << 18;  // at worst, one block scans it all

  // Of the calls that take a user's functions.
  static constexpr int call_tiles = 256;  // a short range is spread over this many
  static constexpr int body_bytes = 44;   // of a thread's calls of a `parallel_scan` body
};

}  // namespace ksscan::impl::vendor
