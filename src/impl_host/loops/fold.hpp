// The totals of a block's lines.
#pragma once

#include <algorithm>

#include "strips.hpp"

namespace ksscan::impl::host {

// Extends `run` from its first element in plain arithmetic. It returns false where that would take
// the operator's own care for exponents.
template <class Total, class Read>
[[gnu::always_inline]] inline bool try_fold_plainly(Total& run, Index count, const Read& read) {
  if constexpr (is_scaled<Total>) {
    auto least = Total::square_of(run.mantissa), most = least;
    for (Index k = 1; k < count; ++k) {
      least = std::min(Total::square_of(run.mantissa), least);
      most = std::max(Total::square_of(run.mantissa), most);
      run.mantissa *= read(k).mantissa;
    }
    return run.try_squares(least, most);
  } else {
    auto least = larger_part(run.scale);
    for (Index k = 1; k < count; ++k) {
      const Total map = read(k);
      run = {run.scale * map.scale, map.scale * run.offset + map.offset};
      least = std::min(larger_part(run.scale), least);
    }
    return is_normal(least) && is_normal(run.scale);
  }
}

// Lines are folded in runs, which do not wait for each other.
template <class P>
[[gnu::noinline]] void fold_lines(const P& __restrict problem, const LoopBlock& __restrict block,
                                  total_t<P>* __restrict totals) {
  using Total = total_t<P>;
  constexpr bool tries =
      Addressable<decltype(P::source.memory)> && (is_scaled<Total> || is_affine<Total>);
  // A longer product of floats would often underflow.
  constexpr Index run_rows = is_scaled<Total> ? 64 : 32;
  for (Index row = 0; row < block.rows; row += run_rows) {
    const Index count = std::min(run_rows, block.rows - row);
    prefetch_ahead(problem.source, block, 0, block.lines, row, count);
    if constexpr (gathers<P, Total>) {
      for (Index i = row; i < row + count && row > 0; ++i) {
        KSSCAN_IMPL_SIMD
        for (Index k = 0; k < block.lines; ++k)
          totals[k] = impl::extended(problem.op, totals[k], read(problem.source, block, k, i));
      }
      if (row > 0) continue;
    }
    for (Index line = 0; line < block.lines; ++line) {
      const auto element = [&](Index k) __attribute__((always_inline)) {
        return convert<Total>(read(problem.source, block, line, row + k));
      };
      const Total first = element(0);
      Total run = first;
      bool folded = false;
      if constexpr (tries) folded = try_fold_plainly(run, count, element);
      if (!folded) run = first;
      for (Index k = 1; k < count && !folded; ++k) run = combine(problem.op, run, element(k));
      if (row == 0) construct(totals + line, run);
      else totals[line] = combine(problem.op, totals[line], run);
    }
  }
}

}  // namespace ksscan::impl::host
