// Scalar loops along lines and segments, straight from memory.
#pragma once

#include <utility>

#include "../schedule/heads.hpp"
#include "strips.hpp"

namespace ksscan::impl::host {

// Calls loop(block, true) with constant steps if the block has the usual ones and the scan is
// inclusive, as a short line would notice those tests. Otherwise it calls loop(block, false).
template <class P>
[[gnu::always_inline]] inline auto with_usual_case(const P& problem, LoopBlock block,
                                                   bool may_be_usual, const auto& loop) {
  if constexpr (in_arrays<P>) {
    const bool unit_factors = !has_factors<P> || block.factors.step == 1;
    if (may_be_usual && block.in.step == 1 && block.out.step == 1 && unit_factors &&
        !problem.sink.exclusive) {
      block.in.step = block.out.step = block.factors.step = 1;
      return loop(block, true);
    }
  }
  return loop(block, false);
}

// One line waits for its operator's latency at each element, so several go at once.
template <class Running>
inline constexpr int strip_lines = sizeof(Running) <= 16 ? narrow_strip : 1;

template <class P, class Running>
[[gnu::noinline]] void scan_serially(const P& __restrict problem, Destination<P> out,
                                     const LoopBlock& block, bool seeded,
                                     Running* __restrict states) {
  Index line = 0;
  // A core overlaps shorter lines by itself, and stores faster to one cache line at a time.
  constexpr Index least = OneOf<typename P::Op, Plus> ? 256 : 32;
  if (strip_lines<Running> > 1 && (block.rows >= least || block.in.pitch == 1)) {
    line =
        scan_strips<gathers<P, Running>>(problem, problem.source, out, block, block, 0, seeded,
                                         states, std::make_index_sequence<strip_lines<Running>>());
  }
  const auto scan = [&](const LoopBlock& own, bool /*usual*/) __attribute__((always_inline)) {
    scan_strips<false>(problem, problem.source, out, own, block, line, seeded, states,
                       std::index_sequence<0>());
  };
  with_usual_case(problem, block, strip_lines<Running> > 1, scan);
}

// Scans whole segments of one line from `first` on, up to one of `too_long` elements, and returns
// the one after them. `whole` is all of that line, and `problem` is one `by_segment`.
template <class Running, class P>
[[gnu::noinline]] Index scan_short_segments(const P& __restrict problem, const LoopBlock& whole,
                                            const SegmentWalk& __restrict walk, Index first,
                                            Index number, Index step, Index too_long) {
  using Acc = typename P::Acc;
  const Index* const bounds = walk.bounds();
  const Index end = walk.end_whole();
  const auto scan = [&](const LoopBlock& line, bool usual) __attribute__((always_inline)) {
    const bool wants_total = !usual && problem.sink.wants_total();
    for (Index k = first; k < end; ++k, number += step) {
      Index row = bounds[k];
      const Index stop = bounds[k + 1];
      if (stop - row >= too_long) return k;
      if (row == stop) {
        if (wants_total) problem.finish_empty(number);
        continue;
      }
      auto running = convert<Running>(usual ? problem.source.common_seed : problem.seed(number));
      const auto store = [&](const Running& after) __attribute__((always_inline)) {
        problem.sink.memory.store(line.out(0, row), encoded(problem, running, after, row));
        running = after;
        ++row;
      };
      if (!problem.seeded()) store(convert<Running>(read(problem.source, line, 0, row)));
      while (row < stop)
        store(impl::extended(problem.op, running, read(problem.source, line, 0, row)));
      if (wants_total) problem.finish(number, convert<Acc>(running));
    }
    return std::max(first, end);
  };
  const bool has_ends = problem.source.seeds_vary() || problem.sink.wants_total();
  return with_usual_case(problem, whole, !has_ends, scan);
}

}  // namespace ksscan::impl::host
