// Compiles a loop of the user's file for the wider vectors of x86, whatever that file's flags are.
#pragma once

#include "sweep.hpp"

#if defined(__x86_64__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__) && \
    !defined(__SYCL_DEVICE_ONLY__)
#define KSSCAN_IMPL_FOR_AVX2 __attribute__((target("avx2"), flatten, noinline))
#define KSSCAN_IMPL_FOR_FMA __attribute__((target("avx2,fma"), flatten, noinline))
#define KSSCAN_IMPL_FOR_AVX512 \
  __attribute__((target("avx2,avx512f,avx512bw,avx512dq,avx512vl"), flatten, noinline))
#else
#define KSSCAN_IMPL_FOR_AVX2 __attribute__((flatten, noinline))
#endif

// These precede a loop over a group's lanes. GCC must not unroll the first kind before it is
// vectorised. The second runs seldom, and unrolling it would only cost the user's compile time.
#if defined(__clang__) || defined(__NVCC__)
#define KSSCAN_IMPL_EACH_LANE
#define KSSCAN_IMPL_ROLLED
#else
#define KSSCAN_IMPL_EACH_LANE _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#define KSSCAN_IMPL_ROLLED _Pragma("GCC unroll 1")
#endif

namespace ksscan::impl::host {

template <class Loop, class... Args>
KSSCAN_IMPL_FOR_AVX2 void run_narrow(const Loop& __restrict loop, Args... args) {
  loop(args...);
}

#if defined(KSSCAN_IMPL_FOR_AVX512)
template <class Loop, class... Args>
KSSCAN_IMPL_FOR_FMA void run_fused(const Loop& __restrict loop, Args... args) {
  loop(args...);
}

template <class Loop, class... Args>
KSSCAN_IMPL_FOR_AVX512 void run_wide(const Loop& __restrict loop, Args... args) {
  loop(args...);
}
#endif

// Calls loop(args...), which must be always_inline. FMA and AVX-512 let the compiler fuse a product
// with a sum, so a loop that must keep the bits of the user's own gets neither.
template <bool may_fuse, class Loop, class... Args>
[[gnu::always_inline]] inline void run_vectorised([[maybe_unused]] VectorIsa isa, const Loop& loop,
                                                  Args... args) {
#if defined(KSSCAN_IMPL_FOR_AVX512)
  if constexpr (may_fuse) {
    if (isa == VectorIsa::avx512) host::run_wide(loop, args...);
    else host::run_fused(loop, args...);
  } else {
    host::run_narrow(loop, args...);
  }
#else
  host::run_narrow(loop, args...);
#endif
}

// The same for a loop that also runs where there is no sweep.
template <class Loop, class... Args>
[[gnu::always_inline]] inline void run_on_any_cpu([[maybe_unused]] VectorIsa isa, const Loop& loop,
                                                  Args... args) {
#if defined(KSSCAN_IMPL_FOR_AVX512)
  if (isa != VectorIsa::baseline) return host::run_narrow(loop, args...);
#endif
  loop(args...);
}

}  // namespace ksscan::impl::host
