// The loop that scans a strip of lines together. `problem` is restrict wherever it is used, so that
// its fields stay in registers across stores.
#pragma once

#include <utility>

#include "block.hpp"

// Precedes a loop across lines. A compiler would unroll that first, and then fail to vectorise it,
// or give a user's `a < b ? a : b` a branch that the data make unpredictable.
#if defined(__NVCC__)
#define KSSCAN_IMPL_SIMD
#elif defined(_OPENMP) && !defined(__clang__)  // which would warn where it cannot vectorise
#define KSSCAN_IMPL_SIMD _Pragma("omp simd")
#else
#define KSSCAN_IMPL_SIMD _Pragma("GCC unroll 1")
#endif

namespace ksscan::impl::host {

// Whether compilers vectorise a loop across lines for most operators.
template <class P, class Running>
inline constexpr bool vectorises =
    in_arrays<P> && std::is_trivially_copyable_v<Running> &&
    std::max({sizeof(Running), sizeof(typename P::In), sizeof(typename P::Out)}) <= 8;

// Whether that pays even if the lines lie apart.
template <class P, class Running>
inline constexpr bool gathers = in_arrays<P> && OneOf<Running, float, double> &&
                                !BuiltIn<typename P::Op> && !is_affine<typename P::Acc>;

inline constexpr int wide_strip = 16;
inline constexpr int narrow_strip = 4;

// Scans a block from `line` on, in strips while it has whole ones, and returns the line after them.
// Unless `seeded`, a line starts from its first element. `home` is the block that it prefetches
// for.
template <bool in_lanes, class P, class Running, std::size_t... lanes>
[[gnu::always_inline]] inline Index scan_strips(const P& problem, const decltype(P::source)& source,
                                                const Destination<P>& out, const LoopBlock block,
                                                const LoopBlock& home, Index line, bool seeded,
                                                Running* states,
                                                std::index_sequence<lanes...> /*each_k*/) {
  constexpr int width = sizeof...(lanes);
  const Index end = block.lines - (block.lines - line) % width;
  const auto scan_strip = [&](Index first, Index row, Index stop) __attribute__((always_inline)) {
    Running running[] = {states[first + lanes]...};
    const auto step = [&](int k, bool starts) __attribute__((always_inline)) {
      const auto x = read(source, block, first + k, row);
      const auto after = starts ? convert<Running>(x) : impl::extended(problem.op, running[k], x);
      out.store(block.out(first + k, row),
                encoded(problem, running[k], after, block.index(first + k, row)));
      running[k] = after;
    };
    const auto scan_row = [&](bool starts) __attribute__((always_inline)) {
      if constexpr (in_lanes) {
        KSSCAN_IMPL_SIMD
        for (int k = 0; k < width; ++k) step(k, starts);
      } else {
        (step(lanes, starts), ...);
      }
      ++row;
    };
    if (!BuiltInNumeric<typename P::Op, typename P::Acc> && !seeded && row == 0) scan_row(true);
    while (row < stop) scan_row(false);
    ((states[first + lanes] = running[lanes]), ...);
  };
  if constexpr (width == 1) {
    for (; line < end; ++line) scan_strip(line, 0, block.rows);
  } else {
    // A short burst of prefetches overlaps with the arithmetic after it.
    const Index rows = home.prefetches() ? std::min<Index>(block.rows, 32) : block.rows;
    const Index lines = home.prefetches() ? std::max<Index>(512 / width / rows, 1) * width : end;
    for (; line < end; line += lines) {
      const Index stop = std::min(line + lines, end);
      for (Index row = 0; row < block.rows; row += rows) {
        prefetch_ahead(problem.source, home, line, stop - line, row, rows);
        for (Index first = line; first < stop; first += width)
          scan_strip(first, row, std::min(row + rows, block.rows));
      }
    }
  }
  return end;
}

}  // namespace ksscan::impl::host
