// The tuned path of `reproducible` sums for Serial, OpenMP and Threads.
#pragma once

#include <optional>
#include <type_traits>

#include "../../problem/path_plan.hpp"
#include "../loops.hpp"
#include "../workers.hpp"
#include "column_sweep.hpp"
#include "row_sweep.hpp"
#include "tiles.hpp"

namespace ksscan::impl {

struct HostReproduciblePath {
  using PlanType = TiledPlan<host::Tiling>;

  static constexpr const char* name = "host";
  template <class P>
  static constexpr bool holds = OneOf<typename P::Acc, float, double>;  // so no segments

  host::Workers workers;
  host::Streaming streaming = host::Streaming::where_faster;

  // Empty if the lines need a SIMD kernel that this build or CPU lacks.
  template <class P>
  std::optional<PlanType> plan(const P& problem) const {
    const auto plan_with = [&]<class Sweep>(std::type_identity<Sweep>, const char* kernel) {
      const auto tiling = host::ReproducibleTiles<Sweep>::tiling(problem.shape, workers.count);
      return PlanType{{name, kernel, 1, tiling.scratch_bytes()}, tiling};
    };
    if (across(problem)) {
      return plan_with(std::type_identity<host::ColumnSweep<P>>(),
                       "fixed bracketing, across lines");
    }
    if (!host::RowSweep<P>::available()) return std::nullopt;
    return plan_with(std::type_identity<host::RowSweep<P>>(), "fixed bracketing, SIMD");
  }

  template <class P>
  void run(const P& problem, const PlanType& plan, Scratch scratch) const {
    const auto run_with = [&](const auto& sweep) {
      run_tiles(plan.tiling, host::ReproducibleTiles(problem.shape, sweep), workers, scratch.data);
    };
    if constexpr (Addressable<decltype(problem.source.memory)>) {  // others have one line
      if (across(problem)) return run_with(host::ColumnSweep(problem));
    }
    run_with(host::RowSweep(problem, streaming));
  }

 private:
  // Whether enough lines are neighbours in memory to fill vectors with one element of each.
  template <class P>
  static bool across(const P& problem) {
    constexpr Index min_lines = 3;
    return problem.shape.extent[0] >= min_lines &&
           host::interleaved(problem.shape, problem.sink.memory.layout);
  }
};

}  // namespace ksscan::impl
