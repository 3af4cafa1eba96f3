// The two steps of a block-wide scan: within each wave, and over the waves' totals.
#pragma once

#include <Kokkos_Core.hpp>

#include "../problem/algebra.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// The loops of a wave scan are bounded by this constant, so that they unroll.
inline constexpr int max_wave_size = 8 * sizeof(vendor::LaneMask);

// The inclusive scan over a wave's first lanes, which are the `active` ones, and at most `width`.
// The whole wave calls it. On AMD it moves values by DPP, which needs no trip to LDS.
template <int unrolled = 6, class T, class Op>
__device__ __forceinline__ T scan_wave(const Op& op, T value, bool active,
                                       int width = vendor::wave_size()) {
#pragma unroll unrolled
  for (int reach = 1; reach < (unrolled > 1 ? max_wave_size : width); reach *= 2) {
    if (reach >= width) continue;
    const T earlier = vendor::earlier_fold(value, reach);
    if (active && vendor::has_earlier_fold(lane_index(), reach))
      value = combine(op, earlier, value);
  }
  return value;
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
