// Scalar loops along lines, straight from memory. `problem` is restrict throughout, so that its
// fields stay in registers across stores.
#pragma once

#include <utility>

#include "../schedule/heads.hpp"
#include "block.hpp"

namespace ksscan::impl::host {

// One line waits for its operator's latency at each element, so several go at once.
template <class Running>
inline constexpr int serial_lines = sizeof(Running) <= 16 ? 4 : 1;

// A core overlaps shorter lines by itself, and stores faster to one cache line at a time.
template <class Op>
inline constexpr Index min_rows_together = OneOf<Op, Plus> ? 256 : 48;

// Scans `count` lines from each of line + k * count on, together. Each k then reads one stretch of
// memory, which a core prefetches by itself. Unless `seeded`, a line starts from its first element.
template <class P, class Running, std::size_t... lanes>
[[gnu::always_inline]] inline void scan_together(const P& problem, const Destination<P>& out,
                                                 const LoopBlock block, Index line, Index count,
                                                 bool seeded, Running* states,
                                                 std::index_sequence<lanes...> /*each_k*/) {
  constexpr int width = sizeof...(lanes);
  const bool prefetches = width > 1 && block.prefetches();
  for (const Index last = line + count; line < last; ++line) {
    Running running[] = {states[line + lanes * count]...};
    const auto step = [&](int k, Index row, bool starts) __attribute__((always_inline)) {
      const Index own = line + k * count;
      const auto x = read(problem, block, own, row);
      const auto after = starts ? convert<Running>(x) : impl::extended(problem.op, running[k], x);
      out.store(block.out(own, row), encoded(problem, running[k], after, block.index(own, row)));
      running[k] = after;
    };
    Index row = !BuiltInNumeric<typename P::Op, typename P::Acc> && !seeded ? 1 : 0;
    if (row == 1) (step(lanes, 0, true), ...);
    while (row < block.rows) {
      if (prefetches) (prefetch_ahead(problem, block, line + lanes * count, row), ...);
      const Index end = prefetches ? std::min(row + per_cache_line<P>, block.rows) : block.rows;
      do {
        if constexpr (width > 1 && vectorises<P, Running>) {
          KSSCAN_IMPL_SIMD
          for (int k = 0; k < width; ++k) step(k, row, false);
        } else {
          (step(lanes, row, false), ...);
        }
      } while (++row < end);
    }
    ((states[line + lanes * count] = running[lanes]), ...);
  }
}

template <class P, class Running>
[[gnu::noinline]] void scan_serially(const P& __restrict problem, Destination<P> out,
                                     const LoopBlock& block, bool seeded,
                                     Running* __restrict states) {
  constexpr Index width = serial_lines<Running>;
  const bool pays = block.rows >= min_rows_together<typename P::Op> || block.prefetches();
  const Index count = width > 1 && pays ? block.lines / width : 0;
  const std::make_index_sequence<width> all;
  if constexpr (width > 1) scan_together(problem, out, block, 0, count, seeded, states, all);
  const Index first = count * width;
  const std::index_sequence<0> one;
  // The usual case has a loop of its own, as a short line would notice these tests.
  if constexpr (in_arrays<P> && width > 1) {
    const bool unit_factors = !has_factors<P> || block.factors.step == 1;
    if (block.in.step == 1 && block.out.step == 1 && unit_factors && !problem.sink.exclusive) {
      LoopBlock unit = block;
      unit.in.step = unit.out.step = unit.factors.step = 1;
      return scan_together(problem, out, unit, first, block.lines - first, seeded, states, one);
    }
  }
  scan_together(problem, out, block, first, block.lines - first, seeded, states, one);
}

// Scans whole segments of one line from `first` on, up to one of `too_long` elements, and returns
// the one after them. `line` is all of that line, and `problem` is one `by_segment`.
template <class Running, class P>
[[gnu::noinline]] Index scan_short_segments(const P& __restrict problem, const LoopBlock line,
                                            const SegmentWalk& __restrict walk, Index first,
                                            Index number, Index step, Index too_long) {
  using Acc = typename P::Acc;
  const Index* const bounds = walk.bounds();
  const Index end = walk.end_whole();
  const auto scan = [&](auto has_ends) __attribute__((always_inline)) {
    const bool wants_total = has_ends && problem.sink.wants_total();
    for (Index k = first; k < end; ++k, number += step) {
      Index row = bounds[k];
      const Index stop = bounds[k + 1];
      if (stop - row >= too_long) return k;
      if (row == stop) {
        if (wants_total) problem.finish_empty(number);
        continue;
      }
      auto running = convert<Running>(has_ends ? problem.seed(number) : problem.source.common_seed);
      const auto store = [&](const Running& after) __attribute__((always_inline)) {
        problem.sink.memory.store(line.out(0, row), encoded(problem, running, after, row));
        running = after;
        ++row;
      };
      if (!problem.seeded()) store(convert<Running>(read(problem, line, 0, row)));
      while (row < stop) store(impl::extended(problem.op, running, read(problem, line, 0, row)));
      if (wants_total) problem.finish(number, convert<Acc>(running));
    }
    return std::max(first, end);
  };
  if (problem.source.seeds_vary() || problem.sink.wants_total()) return scan(std::true_type());
  return scan(std::false_type());
}

}  // namespace ksscan::impl::host
