// The vendor layer of the compiler at hand.
#pragma once

#if defined(__HIP__)
#include "../impl_hip/vendor.hpp"
#else
#include "../impl_cuda/vendor.hpp"
#endif

namespace ksscan::impl::gpu {

template <class Agent>
inline constexpr int min_blocks_of = vendor::min_blocks_bound<Agent::threads, Agent::min_blocks>;

__device__ __forceinline__ int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ __forceinline__ int lane_index() { return thread_index() & (vendor::wave_size() - 1); }
__device__ __forceinline__ int wave_index() {
  return static_cast<int>(threadIdx.x / vendor::wave_size());
}

}  // namespace ksscan::impl::gpu
