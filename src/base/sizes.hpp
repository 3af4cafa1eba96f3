// The index type, and integer rounding. This needs no Kokkos, so the SIMD kernels use it too.
#pragma once

#include <cstdint>

namespace ksscan::impl {

using Index = std::int64_t;

#if defined(__CUDACC__)  // HIP lets a kernel call any constexpr function
#define KSSCAN_IMPL_CONSTEXPR __host__ __device__ constexpr
#else
#define KSSCAN_IMPL_CONSTEXPR constexpr
#endif

// Keeps a GPU's loop as it is. Clang would vectorise a sum of bytes, which only costs registers.
#if defined(__HIP_DEVICE_COMPILE__)
#define KSSCAN_IMPL_SCALAR_LOOP _Pragma("clang loop unroll(disable) vectorize(disable)")
#elif defined(__CUDA_ARCH__)
#define KSSCAN_IMPL_SCALAR_LOOP _Pragma("unroll 1")
#else
#define KSSCAN_IMPL_SCALAR_LOOP
#endif

template <class T>
KSSCAN_IMPL_CONSTEXPR T divide_up(T count, T unit) {
  return (count + unit - 1) / unit;
}

template <class T>
KSSCAN_IMPL_CONSTEXPR T round_up(T count, T unit) {
  return divide_up(count, unit) * unit;
}

}  // namespace ksscan::impl
