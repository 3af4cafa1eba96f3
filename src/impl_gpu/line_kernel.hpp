// A thread for each line, straight from global memory. Small problems with short lines take it, as
// they would wait longer for the steps of one tile. So does a batch of more tiles than an int can
// number, whose lines are short too.
#pragma once

#include "../problem/level_carries.hpp"
#include "make_tiling.hpp"
#include "thread_items.hpp"

namespace ksscan::impl::gpu {

// It adds as `reproducible` does if `bracketed`, and else from left to right.
template <class Tuning, class P, bool bracketed = false>
struct LineKernel {
  using Acc = typename P::Acc;

  static constexpr const char* name = "a thread per line";
  static constexpr int threads = Tuning::line_threads;
  static constexpr int min_blocks = 1;

  P problem;

  // Along rows, each lane's store is to a sector of its own, unless they are shorter than that.
  static bool suits(const P& given) {
    const Shape& shape = given.shape;
    const bool columns = has_columns(shape, given.source.memory.layout) &&
                         has_columns(shape, given.sink.memory.layout);
    const Index cost =
        columns ? 1 : std::clamp<Index>(shape.length * sizeof(typename P::Out) / 4, 1, 8);
    return shape.length <= (columns ? 3 : 1) * Tuning::short_line &&
           shape.lines * shape.length <= Tuning::small_scan / cost;
  }

  Index blocks() const {
    return std::min<Index>(divide_up<Index>(problem.shape.lines, threads), Tuning::max_blocks);
  }

  __device__ __forceinline__ void operator()() const {
    for (Index line = Index{blockIdx.x} * threads + thread_index(); line < problem.shape.lines;
         line += Index{gridDim.x} * threads) {
      const Line<P> elements(problem, line);
      const Acc seed = problem.seed(line);
      Acc last = seed;
      if constexpr (bracketed) {
        bracketing::LevelCarries<Acc> carries;
        last = carries.scan(elements, 0, problem.shape.length, seed, true);
      } else {
        last = elements.template scan<has_small_items<P> ? Tuning::line_loads : 1>(
            0, problem.shape.length, convert<typename ThreadItems<P>::Running>(seed), true);
      }
      if (problem.sink.wants_total()) problem.sink.finish(problem.shape, line, seed, last);
    }
  }
};

}  // namespace ksscan::impl::gpu
