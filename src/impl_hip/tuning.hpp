// Tuning values for AMD GPUs. None was measured with ksscan: docs/amd.md has the command for that.
//
// The sources are the tables that AMD measured for rocPRIM 4.2.0 (ROCm 7.2), in its folder
// rocprim/device/detail/config. Each entry is for one architecture and value type.
//   scan       device_scan.hpp: threads x items of each thread
//   transform  device_transform_pointer.hpp: the cache hint of loads. rocPRIM's scan tunes no hint,
//              and this is its kernel that reads and writes each element once, as a scan does.
//
// rocPRIM has one tile in a block's LDS, and ksscan two. Values that cite nothing have no
// counterpart in rocPRIM, and follow from the size of LDS and the number of compute units.
#pragma once

#include <Kokkos_Macros.hpp>

namespace ksscan::impl::vendor {

// MI200 and earlier: 64 KiB of LDS for each of about 110 compute units.
struct Gfx90aTuning {
  static constexpr int threads = 128;  // scan, gfx90a, float and double: 128 x 14 and 128 x 10
  // For rows of elements that cost little traffic. 16-bit reals are summed as floats, so the same.
  static constexpr int light_threads = threads;
  // A thread's share of a tile: an odd number of words, against bank conflicts.
  static constexpr int bytes_per_thread = 52;       // scan, gfx90a, float: 14 words
  static constexpr bool nontemporal_loads = false;  // transform, gfx90a, float: load_default
  static constexpr int extra_16_bit_words = 0;      // more for a thread in light blocks; even
  static constexpr int min_blocks = 3;  // HIP reads this as waves per SIMD; caps the registers
  static constexpr int extra_word_blocks = 0;  // added to that for 4-byte elements
  static constexpr int radix_bits = 5;  // of the tree of tile totals; a wave reads a whole level
  static constexpr int prefetch_tiles = 0;     // how far ahead rows are prefetched, if at all
  static constexpr int unshared_chains = 512;  // from this many chains on, none needs a look-back
};

// MI300: 64 KiB of LDS for each of up to 304 compute units.
struct Gfx942Tuning : Gfx90aTuning {
  static constexpr int threads = 256;  // scan, gfx942, every type
  static constexpr int light_threads = threads;
  // scan, gfx942, float: 24 words. Two such tiles would leave no LDS for a second block to load
  // while the first scans, so the two share that size.
  static constexpr int bytes_per_thread = 44;
  static constexpr bool nontemporal_loads = true;  // transform, gfx942, every type
  static constexpr int unshared_chains = 1024;
};

// MI350: 160 KiB of LDS for each of 256 compute units. Neither table has gfx950.
struct Gfx950Tuning : Gfx942Tuning {
  static constexpr int bytes_per_thread = 92;  // scan, gfx942, float: 24 words; three blocks fit
};

// RDNA: 128 KiB of LDS for each of up to 48 work-group processors, and 64 KiB for a block.
struct RdnaTuning : Gfx90aTuning {
  static constexpr int threads = 256;  // scan, gfx1100 and gfx1201, float and double
  static constexpr int light_threads = threads;
  // scan, gfx1100: 4 words of float, and 32 of double, of which two tiles would not fit. One value
  // serves all types here, so this is the geometric mean.
  static constexpr int bytes_per_thread = 44;
  static constexpr bool nontemporal_loads = true;  // transform, gfx1100, float and double
  static constexpr int min_blocks = 6;             // with waves of 32, a block has two on each SIMD
  static constexpr int unshared_chains = 256;
};

// Host and device code must agree, so the architecture is Kokkos's and not the compiler's.
#if defined(KOKKOS_ARCH_AMD_GFX906) || defined(KOKKOS_ARCH_AMD_GFX908) || \
    defined(KOKKOS_ARCH_AMD_GFX90A)
struct Tuning : Gfx90aTuning {};
#elif defined(KOKKOS_ARCH_AMD_GFX940) || defined(KOKKOS_ARCH_AMD_GFX942) || \
    defined(KOKKOS_ARCH_AMD_GFX942_APU)
struct Tuning : Gfx942Tuning {};
#elif defined(KOKKOS_ARCH_AMD_GFX950)
struct Tuning : Gfx950Tuning {};
#else
struct Tuning : RdnaTuning {};
#endif

using BodyTuning = Tuning;  // for a `parallel_scan` of wide values

}  // namespace ksscan::impl::vendor
