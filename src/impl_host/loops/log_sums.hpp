// LogAddExp of a block, by transposing groups of its lines for the library's vectors.
#pragma once

#include <algorithm>
#include <cmath>

#include "../simd/blocks.hpp"
#include "block.hpp"

namespace ksscan::impl::host {

template <class P, Order order>
concept SumsLogs = order == Order::any && OneOf<typename P::Op, LogAddExp> &&
                   OneOf<typename P::Acc, float, double>;

enum class LogSumPass : unsigned char {
  fold,
  scan,
  last_scan  // leaves the last outputs as states, so that a total has their bits
};

template <class P>
[[gnu::noinline]] void sum_logs(const P& __restrict problem, Destination<P> out,
                                const LoopBlock& __restrict block, LogSumPass pass,
                                double* __restrict states) {
  using T = typename P::Acc;
  constexpr Index height = log_sum_rows;
  const auto steps = std::get<LogSumSteps<T>>(best_target().log_sum_steps);
  T x[(height + 1) * log_sum_lanes] = {};  // after the results of the row before
  for (Index first = 0; first < block.lines; first += log_sum_lanes, states += log_sum_lanes) {
    const auto lines = static_cast<int>(std::min<Index>(log_sum_lanes, block.lines - first));
    LogSumLanes<T> lanes{};
    for (int k = 0; k < lines; ++k) {
      const double state = pass == LogSumPass::fold ? lowest<double>() : states[k];
      lanes.result[k] = lanes.reference[k] = static_cast<T>(state);
      const double lost = state - lanes.reference[k];  // NaN for an infinity
      if (lost > 0 || lost < 0) lanes.rest[k] = std::expm1(std::clamp(lost, -0.5, 0.5));
    }
    for (Index begin = 0; begin < block.rows; begin += height) {
      const LoopBlock part = block.from(first, begin);
      const Index rows = std::min(height, part.rows);
      std::copy_n(lanes.result, log_sum_lanes, x);
      for (Index row = 0; row < rows; ++row) {
        for (int k = 0; k < lines; ++k)
          x[(row + 1) * log_sum_lanes + k] = read(problem, part, k, row);
      }
      const bool across = block.in.pitch == 1;
      for (Index row = 0; row < rows && block.prefetches(); row += across ? 1 : per_cache_line<P>) {
        for (int k = 0; k < lines; k += across ? per_cache_line<P> : 1)
          prefetch_ahead(problem, part, k, row);
      }
      steps(lanes, x + log_sum_lanes, rows, pass != LogSumPass::fold);
      for (Index row = 0; row < rows && pass != LogSumPass::fold; ++row) {
        const T *const before = x + row * log_sum_lanes, *const after = before + log_sum_lanes;
        for (int k = 0; k < lines; ++k) {
          out.store(part.out(k, row), encoded(problem, before[k], after[k], part.index(k, row)));
        }
      }
    }
    for (int k = 0; k < lines; ++k)
      states[k] = pass == LogSumPass::last_scan ? lanes.result[k]
                                                : lanes.reference[k] + std::log1p(lanes.rest[k]);
  }
}

}  // namespace ksscan::impl::host
