// The tuned path for Serial, OpenMP and Threads. It needs no initialised Kokkos.
#pragma once

#include <type_traits>

#include "../problem/path_plan.hpp"
#include "../problem/problem.hpp"
#include "loops.hpp"
#include "selection.hpp"
#include "simd_problem.hpp"
#include "tiling.hpp"
#include "workers.hpp"

namespace ksscan::impl {
namespace host {

// The TileKernel for a problem that the SIMD kernels do not take.
template <class P>
using scalar_kernel_t = std::conditional_t<Emits<decltype(P::sink.memory)>, Selection<P>, Loops<P>>;

// A problem that brings its own TileKernel, as the body of a `parallel_scan` does.
struct BodyLine {
  const TileKernel& kernel;
  Index length;
  std::size_t carry_size;

  static bool empty() { return false; }  // the kernel writes the total of an empty range too
};

// Whether each thread's buffer holds a few values of this type.
template <class T>
inline constexpr bool fits_the_buffer =
    sizeof(T) <= carry_buffer_bytes / 4 && alignof(T) <= carry_alignment;

template <class P>
concept Tileable =
    OneOf<P, BodyLine> || (fits_the_buffer<carry_t<typename P::Op, typename P::Acc>> &&
                           !LoadsFactors<decltype(P::source)>);

}  // namespace host

struct HostPath {
  using PlanType = host::HostPlan;

  static constexpr const char* name = "host";
  template <class P>
  static constexpr bool holds = host::Tileable<P>;

  host::Workers workers;
  host::Streaming streaming = host::Streaming::where_faster;

  template <class P>
  PlanType plan(const P& problem) const;

  template <class P>
  void run(const P& problem, const PlanType& plan, Scratch scratch) const;

  PlanType plan(const host::BodyLine& line) const {
    const host::Tiling tiling = host::make_body_tiling(line.length, line.carry_size, workers.count);
    const char* const kernel =
        tiling.chained() ? "chained tiles, the body's loops" : "one final pass";
    return {{{name, kernel, 1, tiling.scratch_bytes()}, tiling}, {}};
  }

  void run(const host::BodyLine& line, const PlanType& plan, Scratch scratch) const {
    run_tiles(plan.tiling, line.kernel, workers, scratch.data);
  }
};

template <class P>
HostPath::PlanType HostPath::plan(const P& problem) const {
  PlanType plan{{{.path = name, .launches = 1}}, host::scalar_kernel_t<P>::limits(problem)};
  if constexpr (host::has_simd<P>) {
    if (!is_flagged<typename P::Acc> || problem.shape.lines == 1)
      plan_simd(host::simd_problem(problem).scan(), plan);
  }
  plan.tiling = make_tiling(problem.shape, plan.limits, workers.count);
  plan.scratch_bytes = plan.tiling.scratch_bytes();
  const char* const whole = plan.kernels ? "whole lines, SIMD" : "whole lines, plain loops";
  const char* const chained = plan.kernels ? "chained tiles, SIMD" : "chained tiles, plain loops";
  plan.kernel = plan.tiling.chained() ? chained : whole;
  return plan;
}

template <class P>
void HostPath::run(const P& problem, const PlanType& plan, Scratch scratch) const {
  static_assert(scratch_alignment % host::carry_alignment == 0);
  if constexpr (host::has_simd<P>) {
    if (plan.kernels) {
      return run_simd(host::simd_problem(problem).scan(), plan, workers, streaming, scratch.data);
    }
  }
  const auto run_with = [&](const host::TileKernel& kernel) {
    run_tiles(plan.tiling, kernel, workers, scratch.data);
  };
  if constexpr (is_scaled<typename P::Acc> && Addressable<decltype(problem.sink.memory)>) {
    // Whole lines are multiplied as a serial loop would, which needs no scaling.
    using Serial = host::Loops<P, typename P::Acc::Rounded>;
    if (!plan.tiling.chained()) return run_with(Serial(problem, plan.limits));
  }
  run_with(host::scalar_kernel_t<P>(problem, plan.limits));
}

}  // namespace ksscan::impl
