// Tuning values for NVIDIA GPUs.
#pragma once

#include <Kokkos_Macros.hpp>

#include "../impl_vendor/tuning.hpp"

namespace ksscan::impl::vendor {

struct Tuning : HopperTuning {
#if defined(KOKKOS_ARCH_TURING75)
  static constexpr int bytes_per_thread = 68;  // a block has only 64 KiB of shared memory
#endif
};

}  // namespace ksscan::impl::vendor
