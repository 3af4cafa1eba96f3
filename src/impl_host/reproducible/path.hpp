// The tuned path of `reproducible` sums for Serial, OpenMP and Threads.
#pragma once

#include <optional>
#include <type_traits>

#include "../../problem/path_plan.hpp"
#include "../loops.hpp"
#include "../workers.hpp"
#include "column_sweep.hpp"
#include "lockstep.hpp"
#include "row_sweep.hpp"
#include "tiles.hpp"

namespace ksscan::impl {

struct HostReproduciblePath {
  struct PlanType : TiledPlan<host::Tiling> {
    std::optional<host::VectorIsa> lockstep{};
  };

  static constexpr const char* name = "host";
  template <class P>
  static constexpr bool holds = OneOf<typename P::Acc, float, double>;  // so no segments

  host::Workers workers;
  host::Streaming streaming = host::Streaming::where_faster;

  // Empty if the lines need a SIMD kernel that this build or CPU lacks.
  template <class P>
  std::optional<PlanType> plan(const P& problem) const {
    const auto plan_with = [&]<class Sweep>(std::type_identity<Sweep>, const char* kernel) {
      const auto tiling =
          host::ReproducibleTiles<Sweep>::tiling(problem.shape, across(problem), workers.count);
      return PlanType{{{name, kernel, 1, tiling.scratch_bytes()}, tiling}};
    };
    if constexpr (in_arrays<P>) {
      // A line that fills the vectors by itself needs no transposing. Its kernel also converts
      // half in one instruction, which compilers do not use in lockstep.
      constexpr Index shortest = OneOf<Half, typename P::In, typename P::Out> ? 80 : 256;
      const bool fills = !across(problem) && problem.shape.length >= shortest;
      const auto lanes = fills
                             ? std::nullopt
                             : host::plan_lockstep(host::ReproducibleLockstep<P>::describe(problem),
                                                   1, false, workers.count);
      if (lanes)
        return PlanType{{{name, "fixed bracketing, lockstep", 1, 0}, lanes->tiling}, lanes->isa};
    }
    if (fills_lanes(problem)) {
      return plan_with(std::type_identity<host::ColumnSweep<P>>(),
                       "fixed bracketing, across lines");
    }
    if (!host::RowSweep<P>::available()) return std::nullopt;
    return plan_with(std::type_identity<host::RowSweep<P>>(), "fixed bracketing, SIMD");
  }

  template <class P>
  void run(const P& problem, const PlanType& plan, Scratch scratch) const {
    const auto run_with = [&](const auto& sweep) {
      run_tiles(plan.tiling, host::ReproducibleTiles(problem.shape, across(problem), sweep),
                workers, scratch.data);
    };
    if constexpr (in_arrays<P>) {
      if (plan.lockstep) {
        return run_tiles(plan.tiling,
                         host::ReproducibleLockstep(problem, *plan.lockstep, streaming), workers,
                         nullptr);
      }
    }
    if constexpr (Addressable<decltype(problem.source.memory)>) {  // others have one line
      if (fills_lanes(problem)) return run_with(host::ColumnSweep(problem));
    }
    run_with(host::RowSweep(problem, streaming));
  }

 private:
  template <class P>
  static constexpr bool in_arrays = host::Sweepable<P> && Addressable<decltype(P::source.memory)>;

  template <class P>
  static bool across(const P& problem) {
    return host::interleaved(problem.shape, problem.sink.memory.layout);
  }

  // Whether enough lines are neighbours in memory to fill vectors with one element of each. Fewer
  // are gathered for the kernels of contiguous lines, where there are such.
  template <class P>
  static bool fills_lanes(const P& problem) {
    const Index min_lines = host::RowSweep<P>::available() ? 11 : 3;
    return across(problem) && problem.shape.extent[0] >= min_lines;
  }
};

}  // namespace ksscan::impl
