// The vendor layer of the compiler at hand.
#pragma once

#if defined(__HIP__)
#include "../impl_hip/vendor.hpp"
#else
#include "../impl_cuda/vendor.hpp"
#endif

namespace ksscan::impl::gpu {

__device__ __forceinline__ int thread_index() { return static_cast<int>(threadIdx.x); }

}  // namespace ksscan::impl::gpu
