// The tuned path of `reproducible` sums for Serial, OpenMP and Threads.
#pragma once

#include "../../problem/path_plan.hpp"
#include "../loops.hpp"
#include "../workers.hpp"
#include "column_sweep.hpp"
#include "row_sweep.hpp"
#include "tiles.hpp"

namespace ksscan::impl {

struct HostReproduciblePath {
  static constexpr const char* name = "host";

  host::Workers workers;
  host::Streaming streaming = host::Streaming::where_faster;

  // Segments go to the generic path, as do lines that need a vector kernel where there is none.
  template <class P>
    requires OneOf<typename P::Acc, float, double>
  static bool takes(const P& problem) {
    return across(problem) || host::RowSweep(problem, host::Streaming::never).available();
  }

  template <class P>
  PathPlan plan(const P& problem) const {
    PathPlan path_plan{
        name, across(problem) ? "fixed bracketing, across lines" : "fixed bracketing, SIMD", 1};
    with_tiles(problem, [&](const auto& tiles) {
      path_plan.scratch_bytes = tiles.tiling(workers.count).scratch_bytes();
    });
    return path_plan;
  }

  template <class P>
  void run(const P& problem, Scratch scratch) const {
    with_tiles(problem, [&](const auto& tiles) {
      run_tiles(tiles.tiling(workers.count), tiles, workers, scratch.data);
    });
  }

 private:
  template <class P>
  static bool across(const P& problem) {
    constexpr Index worth_a_vector = 3;
    return problem.shape.extent[0] >= worth_a_vector &&
           host::interleaved(problem.shape, problem.sink.memory.layout);
  }

  template <class P, class Use>
  void with_tiles(const P& problem, const Use& use) const {
    if constexpr (Addressable<decltype(problem.source.memory)>) {  // others have one line
      if (across(problem))
        return use(host::ReproducibleTiles(problem.shape, host::ColumnSweep(problem)));
    }
    use(host::ReproducibleTiles(problem.shape, host::RowSweep(problem, streaming)));
  }
};

}  // namespace ksscan::impl
