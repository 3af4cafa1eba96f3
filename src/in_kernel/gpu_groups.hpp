// The lanes that scan a line together on a GPU: those of a team, or of one of its threads. A group
// has `size` lanes. `width` of them are in the caller's wave, whose number is `wave`, and the
// caller is `lane` among those.
#pragma once

#include <Kokkos_Core.hpp>

#include "gpu_wave.hpp"
#include "partial.hpp"

namespace ksscan::impl {

// Kokkos puts vector lanes along x and a team's threads along y.
struct TeamGroup {
  static constexpr LaneMask mask = vendor::all_lanes;  // lanes that do not exist are not waited for
  static constexpr int first_lane = 0;

  int max_width = wave_size();  // an upper bound on `width`
  int size = blockDim.x * blockDim.y;
  int wave = (threadIdx.y * blockDim.x + threadIdx.x) / wave_size();
  int lane = (threadIdx.y * blockDim.x + threadIdx.x) % wave_size();
  int width = Kokkos::min(size - wave * wave_size(), max_width);

  // Scans the waves' totals. `scanned` comes in as if this wave were the only one. Successive tiles
  // alternate between two sets of slots, which saves a second barrier.
  template <class Op, class T, bool has_neutral>
  __device__ __forceinline__ void across_waves(const Op& op,
                                               Scanned<Partial<T, has_neutral>>& scanned,
                                               int busy_waves, bool odd_tile) const {
    if (size <= wave_size()) return;
    T* const totals = slots<T>() + (odd_tile ? max_waves : 0);
    if (lane == 0) totals[wave] = scanned.total.value;
    __syncthreads();
    scanned.total =
        some<Op>(gpu::fold_wave_totals(totals, busy_waves, false, wave, op, [&](const T& prefix) {
          scanned.before = some<Op>(prefix);
        }));
  }

 private:
  static constexpr int max_waves = 1024 / 32;

  template <class T>
  __device__ __forceinline__ static T* slots() {
    __shared__ Uninitialized<T, 2 * max_waves> shared;
    return &shared[0];
  }
};

// A vector length is a power of two, and at most the wave size.
struct VectorGroup {
  static constexpr int wave = 0;

  int size = blockDim.x;
  int width = size;
  int max_width = size;
  int lane = threadIdx.x;
  int first_lane = threadIdx.y * blockDim.x % wave_size();
  LaneMask mask = first_lanes(size) << first_lane;
};

}  // namespace ksscan::impl
