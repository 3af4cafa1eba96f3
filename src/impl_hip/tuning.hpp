// Tuning values for AMD GPUs. Every one is reasoned, not measured: docs/amd.md has the command that
// measures them.
#pragma once

#include <Kokkos_Macros.hpp>

namespace ksscan::impl::vendor {

// MI200, and its elders: 64 KiB of LDS for each of about 110 compute units. Reasoned, not measured.
struct Gfx90aTuning {
  static constexpr int threads = 256;        // a wave for each SIMD
  static constexpr int light_threads = 256;  // for rows of elements that cost little traffic
  // A thread's share of a tile, of which a block holds two. An odd number of words, and the most
  // with which three blocks fit, so that one can load while others scan and store.
  static constexpr int bytes_per_thread = 36;
  static constexpr int extra_16_bit_words = 0;  // more for a thread in light blocks; even
  static constexpr int min_blocks = 3;     // HIP reads this as waves per SIMD; caps the registers
  static constexpr int radix_bits = 5;     // of the tree of tile totals; a wave reads a whole level
  static constexpr int solo_chains = 512;  // this many fill the device with a block each
  static constexpr int strip_bytes = 128;  // the width of such a chain: a cache line
  static constexpr bool nontemporal_loads = false;
};

// MI300 and later: the same compute unit, up to 304 times. Reasoned, not measured.
struct Gfx942Tuning : Gfx90aTuning {
  static constexpr int solo_chains = 1024;
};

// RDNA: 128 KiB of LDS for each of up to 48 work-group processors. Reasoned, not measured.
struct RdnaTuning : Gfx90aTuning {
  static constexpr int bytes_per_thread = 52;  // four blocks fit
  static constexpr int min_blocks = 6;         // with waves of 32, a block has two on each SIMD
  static constexpr int solo_chains = 256;
};

// Host and device code must agree, so the architecture is Kokkos's and not the compiler's.
#if defined(KOKKOS_ARCH_AMD_GFX906) || defined(KOKKOS_ARCH_AMD_GFX908) || \
    defined(KOKKOS_ARCH_AMD_GFX90A)
struct Tuning : Gfx90aTuning {};
#elif defined(KOKKOS_ARCH_AMD_GFX940) || defined(KOKKOS_ARCH_AMD_GFX942) || \
    defined(KOKKOS_ARCH_AMD_GFX942_APU) || defined(KOKKOS_ARCH_AMD_GFX950)
struct Tuning : Gfx942Tuning {};
#else
struct Tuning : RdnaTuning {};
#endif

}  // namespace ksscan::impl::vendor
