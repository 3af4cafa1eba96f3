// Scans among any set of a wave's lanes.
#pragma once

#include "../impl_gpu/wave_scan.hpp"
#include "partial.hpp"

namespace ksscan::impl {

using vendor::LaneMask;
using vendor::wave_size;

// The lanes [0, count), for a count from 1 to the wave size.
__device__ __forceinline__ LaneMask first_lanes(int count) {
  return (LaneMask{2} << (count - 1)) - 1;
}

// The lane of a set that a scan reaches last, or `fallback` if the set is empty.
__device__ __forceinline__ int last_lane(LaneMask lanes, bool reverse, int fallback) {
  if (lanes == 0) return fallback;
  if (reverse) return Kokkos::Experimental::countr_zero_builtin(lanes);
  return gpu::max_wave_size - 1 - Kokkos::Experimental::countl_zero_builtin(lanes);
}

// The lanes of `mask`, as the group of a scan in registers.
struct MaskedLanes {
  LaneMask mask;

  // Sklansky's network needs no count of the active lanes. Before the step for `half`, each lane
  // has its result within its aligned run of `half` lanes. So a run's total is in its last active
  // lane, and the lanes of the following run fetch it from there.
  template <bool inclusive, bool totals, class T, class Op>
  __device__ __forceinline__ Scanned<partial_t<Op, T>> scan(T value, const Op& op,
                                                            bool reverse) const {
    const int lane = vendor::lane_id();
#pragma unroll
    for (int half = 1; half < gpu::max_wave_size; half *= 2) {
      if (half >= wave_size()) continue;
      const bool follows = ((lane & half) != 0) != reverse;
      const LaneMask other_run = first_lanes(half) << ((lane ^ half) & -half);
      const int source = last_lane(follows ? mask & other_run : 0, reverse, lane);
      const T earlier = vendor::shuffle_from(mask, value, source);
      if (source != lane) value = combine(op, earlier, value);
    }

    Scanned<partial_t<Op, T>> scanned{none<Op, T>(), some<Op>(value), none<Op, T>()};
    if constexpr (!inclusive) {
      const LaneMask passed = reverse ? ~first_lanes(lane + 1) : first_lanes(lane + 1) >> 1;
      const int source = last_lane(mask & passed, reverse, lane);
      const T earlier = vendor::shuffle_from(mask, value, source);
      if (source != lane) scanned.before = some<Op>(earlier);
    }
    if constexpr (totals) {
      scanned.total = some<Op>(vendor::shuffle_from(mask, value, last_lane(mask, reverse, lane)));
    }
    return scanned;
  }

  __device__ __forceinline__ void acquire() const {}
};

}  // namespace ksscan::impl
