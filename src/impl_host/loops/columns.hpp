// The loop across lines that lie side by side, which compilers vectorise for most operators.
#pragma once

#include <algorithm>

#include "../memory/thread_buffer.hpp"
#include "block.hpp"

// On x86 it is compiled for AVX2 whatever the flags of the user's file are. FMA would let the
// compiler fuse a product with a sum, and so change the bits of the user's own arithmetic.
#if defined(__x86_64__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__) && \
    !defined(__SYCL_DEVICE_ONLY__)
#define KSSCAN_IMPL_VECTORISED __attribute__((target("avx2"), flatten, noinline))
#define KSSCAN_IMPL_CAN_VECTORISE __builtin_cpu_supports("avx2")
#else
#define KSSCAN_IMPL_VECTORISED __attribute__((flatten, noinline))
#define KSSCAN_IMPL_CAN_VECTORISE true
#endif

// Precedes a loop whose iterations are independent, even in place.
#if defined(__clang__) || defined(__NVCC__)
#define KSSCAN_IMPL_INDEPENDENT
#else
#define KSSCAN_IMPL_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace ksscan::impl::host {

template <class P, class Running>
concept HasColumnLoop =
    in_arrays<P> && sizeof(Running) <= 8 && std::is_trivially_copyable_v<Running>;

inline bool suits_column_loop(const LoopBlock& block) {
  return block.lines >= 16 && block.in.pitch == 1 && block.out.pitch == 1 &&
         KSSCAN_IMPL_CAN_VECTORISE;
}

// Scans a block from `states`, a row at a time.
template <class P, class Running>
KSSCAN_IMPL_VECTORISED void scan_columns(const P& __restrict problem, Destination<P> out,
                                         const LoopBlock& __restrict block,
                                         Running* __restrict states) {
  const auto& source = problem.source;
  const auto scan_row = [&](Index row, const auto*... factors) __attribute__((always_inline)) {
    const Index from = block.in(0, row);
    const Index to = block.out(0, row);
    const Index i = block.index(0, row);
    // A short burst of prefetches overlaps with the arithmetic after it.
    const Index burst = block.prefetches() ? 8 * per_cache_line<P> : block.lines;
    for (Index first = 0; first < block.lines; first += burst) {
      const Index end = std::min(first + burst, block.lines);
      for (Index k = first; k < end && block.prefetches(); k += per_cache_line<P>)
        prefetch_ahead(problem, block, k, row);
      KSSCAN_IMPL_INDEPENDENT
      for (Index k = first; k < end; ++k) {
        const Running before = states[k];
        const Running after = impl::extended(
            problem.op, before, source.decode(source.memory.load(from + k), i, factors[k]...));
        states[k] = after;
        out.store(to + k, encoded(problem, before, after, i));
      }
    }
  };
  if constexpr (has_factors<P>) {
    using Factor = typename decltype(source.factors)::Item;
    const ThreadBuffer<Factor> gathered;
    for (Index row = 0; row < block.rows; ++row) {
      const Factor* factors = source.factors.data + block.factors(0, row);
      if (block.factors.pitch != 1) {
        for (Index k = 0; k < block.lines; ++k) gathered[k] = factors[k * block.factors.pitch];
        factors = gathered;
      }
      scan_row(row, factors);
    }
  } else {
    for (Index row = 0; row < block.rows; ++row) scan_row(row);
  }
}

}  // namespace ksscan::impl::host
