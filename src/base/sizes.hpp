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

template <class T>
KSSCAN_IMPL_CONSTEXPR T divide_up(T count, T unit) {
  return (count + unit - 1) / unit;
}

template <class T>
KSSCAN_IMPL_CONSTEXPR T round_up(T count, T unit) {
  return divide_up(count, unit) * unit;
}

}  // namespace ksscan::impl
