// The totals of a block's lines.
#pragma once

#include <algorithm>

#include "block.hpp"

namespace ksscan::impl::host {

// A line is folded in runs of this many elements. They do not wait for each other, so a core
// overlaps them.
inline constexpr int fold_rows = 16;

// Folds a whole run with less than the operator's own care for exponents, or returns false.
template <class Total, class Read>
[[gnu::always_inline]] inline bool try_fold_quickly(Total& total,
                                                    [[maybe_unused]] const Read& read) {
  if constexpr (is_scaled<Total>) {
    return total.template try_product<fold_rows>(read);
  } else if constexpr (OneOf<Total, Affine<float>, Affine<double>>) {
    auto least = std::abs(total.scale);
    for (int k = 1; k < fold_rows; ++k) {
      const Total map = read(k);
      total = {total.scale * map.scale, map.scale * total.offset + map.offset};
      least = std::min(least, std::abs(total.scale));
    }
    return is_normal(least) && is_normal(total.scale);
  }
  return false;
}

template <class P>
[[gnu::noinline]] void fold_lines(const P& __restrict problem, const LoopBlock& __restrict block,
                                  total_t<P>* __restrict totals) {
  using Total = total_t<P>;
  constexpr bool may_reread = Addressable<decltype(P::source.memory)>;
  for (Index row = 0; row < block.rows; row += fold_rows) {
    const Index count = std::min<Index>(fold_rows, block.rows - row);
    for (Index line = 0; line < block.lines && block.prefetches(); ++line) {
      for (Index k = 0; k < count; k += per_cache_line<P>)
        prefetch_ahead(problem, block, line, row + k);
    }
    if constexpr (vectorises<P, Total>) {
      for (Index i = row; i < row + count && row > 0; ++i) {
        KSSCAN_IMPL_SIMD
        for (Index k = 0; k < block.lines; ++k)
          totals[k] = impl::extended(problem.op, totals[k], read(problem, block, k, i));
      }
      if (row > 0) continue;
    }
    for (Index line = 0; line < block.lines; ++line) {
      const auto element = [&](Index k) __attribute__((always_inline)) {
        return convert<Total>(read(problem, block, line, row + k));
      };
      const Total first = element(0);
      Total run = first;
      if (!may_reread || count < fold_rows || !try_fold_quickly(run, element)) {
        run = first;
        for (Index k = 1; k < count; ++k) run = combine(problem.op, run, element(k));
      }
      if (row == 0) construct(totals + line, run);
      else totals[line] = combine(problem.op, totals[line], run);
    }
  }
}

}  // namespace ksscan::impl::host
