// Tuning values for AMD GPUs. None was measured on one: docs/amd.md has the command for that.
//
// The sources are the tables that AMD measured for rocPRIM 4.2.0 (ROCm 7.2), in its folder
// rocprim/device/detail/config. Each entry is for one architecture and value type.
//   scan       device_scan.hpp: threads x items of each thread
//   transform  device_transform_pointer.hpp: the cache hint of loads. rocPRIM's scan tunes no hint,
//              and this is its kernel that reads and writes each element once, as a scan does.
//
// Values that cite nothing follow from the size of LDS and the number of compute units, or are
// those of Hopper.
#pragma once

#include <Kokkos_Macros.hpp>

#include "../impl_vendor/tuning.hpp"

namespace ksscan::impl::vendor {

// MI200 and earlier: 64 KiB of LDS for each of about 110 compute units.
struct Gfx90aTuning : HopperTuning {
  // LDS holds two blocks, each with about the tile of scan, gfx942, float: 256 x 24 words.
  static constexpr bool rows_in_registers = true;
  static constexpr int row_min_blocks = 1;  // HIP reads this as waves per SIMD
  static constexpr int line_min_blocks = 1;

  // The other kernel has a tile of the same size.
  static constexpr bool waits_in_registers = true;
  static constexpr int light_threads = threads;  // scan, gfx942, every type: 256
  static constexpr int bytes_per_thread = 108;
  static constexpr int load_bytes = bytes_per_thread;
  static constexpr int min_blocks = 2;
  static constexpr int extra_word_blocks = 0;
  static constexpr int small_loads = 4;  // each takes two scalar registers for its mask
  static constexpr int prefetch_tiles = 0;
  static constexpr bool nontemporal_loads = false;  // transform, gfx90a, float: load_default
};

// MI300: 64 KiB of LDS for each of up to 304 compute units.
struct Gfx942Tuning : Gfx90aTuning {
  static constexpr bool nontemporal_loads = true;  // transform, gfx942, every type
  static constexpr int unshared_chains = 1024;
};

// MI350: 160 KiB of LDS for each of 256 compute units. Neither table has gfx950.
struct Gfx950Tuning : Gfx942Tuning {
  static constexpr int min_blocks = 3;  // LDS has room for five
};

// RDNA: 128 KiB of LDS for each of up to 48 work-group processors, and 64 KiB for a block.
struct RdnaTuning : Gfx90aTuning {
  static constexpr int row_threads = 256;  // the same tile, in half the registers for each lane
  static constexpr int row_bytes_per_thread = 108;
  static constexpr bool waits_in_registers = false;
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

}  // namespace ksscan::impl::vendor
