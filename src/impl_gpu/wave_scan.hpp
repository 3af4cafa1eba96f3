// The two steps of a block-wide scan: within each wave, and over the waves' totals.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstddef>

#include "../problem/algebra.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// The loops of a wave scan are bounded by this constant, so that they unroll.
inline constexpr int max_wave_size = 8 * sizeof(vendor::LaneMask);

// Kogge-Stone inclusive scans over at most `width` consecutive lanes, one for each of `values`.
// `lane` counts from the first of those. A caller that passes 0 keeps its values.
template <class T, std::size_t count, class Join>
__device__ __forceinline__ void wave_inclusive_scan(vendor::LaneMask lanes, int lane, int width,
                                                    Kokkos::Array<T, count>& values,
                                                    const Join& join) {
#pragma unroll
  for (int distance = 1; distance < max_wave_size; distance *= 2) {
    if (distance >= width) continue;
#pragma unroll
    for (std::size_t k = 0; k < count; ++k) {
      const T earlier = vendor::shuffle_up(lanes, values[k], distance);
      if (lane >= distance) values[k] = join(earlier, values[k]);
    }
  }
}

// Returns the fold of `count` waves' totals. On the way it calls use_prefix(the fold of those
// before `wave`), unless there are none.
template <class T, class Op, class Use>
__device__ __forceinline__ T fold_wave_totals(const T* totals, int count, bool reverse, int wave,
                                              const Op& op, const Use& use_prefix) {
  T total = totals[reverse ? count - 1 : 0];
  for (int k = 1; k < count; ++k) {
    const int next = reverse ? count - 1 - k : k;
    if (next == wave) use_prefix(total);
    total = combine(op, total, totals[next]);
  }
  return total;
}

}  // namespace ksscan::impl::gpu
