// LogAddExp of a block, by transposing groups of its lines for the library's vectors.
#pragma once

#include <algorithm>
#include <cmath>

#include "lanes.hpp"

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
  constexpr Index width = log_sum_lanes, height = log_sum_rows;
  constexpr bool is_plain = OneOf<P, ArrayProblem<T, LogAddExp, typename P::Owner>>;
  const auto steps = std::get<LogSumSteps<T>>(best_target().log_sum_steps);
  T x[(height + 1) * width] = {};
  T* const own = x + width;  // after the results of the row before
  for (Index first = 0; first < block.lines; first += width, states += width) {
    const auto lines = static_cast<int>(std::min(width, block.lines - first));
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
      const bool transposes =
          is_plain && can_transpose<T>(part.in, lines, rows) && std::abs(part.out.step) == 1;
      if constexpr (is_plain) {
        if (transposes) transpose(problem.source.memory.data, part.in, own, width, lines, rows);
      }
      for (Index row = 0; row < rows && !transposes; ++row) {
        for (int k = 0; k < lines; ++k) own[row * width + k] = read(problem.source, part, k, row);
      }
      prefetch_ahead(problem.source, part, 0, lines, 0, rows);
      steps(lanes, own, rows, pass != LogSumPass::fold);
      if (pass == LogSumPass::fold) continue;
      if constexpr (is_plain) {
        if (transposes)
          transpose(out.data, part.out, problem.sink.exclusive ? x : own, width, lines, rows);
      }
      for (Index row = 0; row < rows && !transposes; ++row) {
        for (Index k = 0, at = row * width; k < lines; ++k, ++at)
          out.store(part.out(k, row), encoded(problem, x[at], own[at], part.index(k, row)));
      }
    }
    for (int k = 0; k < lines; ++k)
      states[k] = pass == LogSumPass::last_scan ? lanes.result[k]
                                                : lanes.reference[k] + std::log1p(lanes.rest[k]);
  }
}

}  // namespace ksscan::impl::host
