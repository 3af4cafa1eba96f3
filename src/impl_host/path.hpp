// The tuned path for Serial, OpenMP and Threads. It needs no initialised Kokkos.
#pragma once

#include <type_traits>

#include "../problem/path_plan.hpp"
#include "../problem/problem.hpp"
#include "lockstep/tiles.hpp"
#include "loops.hpp"
#include "plan.hpp"
#include "selection.hpp"
#include "simd_complex.hpp"
#include "simd_problem.hpp"
#include "tiling.hpp"
#include "workers.hpp"

namespace ksscan::impl {
namespace host {

// The TileKernel for a problem that no vector kernel takes.
template <class P, Order order>
using scalar_kernel_t =
    std::conditional_t<Emits<decltype(P::sink.memory)>, Selection<P>, Loops<P, order>>;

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
concept Tileable = OneOf<P, BodyLine> || fits_the_buffer<carry_t<typename P::Op, typename P::Acc>>;

template <class P, Order order>
concept InLockstep =
    Sweepable<P> && (order == Order::any || Addressable<decltype(P::source.memory)>);

// Takes the first of these that suits the problem: the library's SIMD kernels, lockstep, plain
// loops.
template <Order order, class P>
HostPlan plan_scan(const P& problem, int threads) {
  HostPlan plan{{{.path = "host", .launches = 1}}, scalar_kernel_t<P, order>::limits(problem)};
  if constexpr (order == Order::any && has_simd<P>) {
    plan_simd(host::simd_problem(problem).scan(), threads, plan);
  } else if constexpr (order == Order::any && is_complex_sum<P>) {
    const SimdComplexSum<P> parts(problem);
    if (parts.suits()) plan_simd(parts.scan(), threads, plan);
    if (plan.kernels) {
      complete_plan(parts.scan().shape, threads, plan);
      return plan;
    }
  }
  if constexpr (InLockstep<P, order>) {
    if (!plan.kernels) {
      plan.lockstep = plan_lockstep(LockstepTiles<P, order>::describe(problem),
                                    plan.limits.carry_size, order == Order::any, threads);
    }
  }
  complete_plan(problem.shape, threads, plan);
  return plan;
}

template <Order order, class P>
void run_scan(const P& problem, const HostPlan& plan, const Workers& workers,
              [[maybe_unused]] Streaming streaming, Scratch scratch) {
  static_assert(scratch_alignment % carry_alignment == 0);
  if constexpr (order == Order::any && has_simd<P>) {
    if (plan.kernels) {
      return run_simd(host::simd_problem(problem).scan(), plan, workers, streaming, scratch.data);
    }
  } else if constexpr (order == Order::any && is_complex_sum<P>) {
    if (plan.kernels)
      return run_simd(SimdComplexSum<P>(problem).scan(), plan, workers, streaming, scratch.data);
  }
  const scalar_kernel_t<P, order> scalar(problem, plan.limits);
  if constexpr (InLockstep<P, order>) {
    if (plan.lockstep) {
      const LockstepTiles<P, order> tiles(problem, *plan.lockstep, scalar, streaming);
      return run_tiles(plan.tiling, tiles, workers, scratch.data);
    }
  }
  run_tiles(plan.tiling, scalar, workers, scratch.data);
}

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
  return host::plan_scan<host::Order::any>(problem, workers.count);
}

template <class P>
void HostPath::run(const P& problem, const PlanType& plan, Scratch scratch) const {
  host::run_scan<host::Order::any>(problem, plan, workers, streaming, scratch);
}

// The same for `sequential`.
struct HostSequentialPath {
  using PlanType = host::HostPlan;

  static constexpr const char* name = "host";
  template <class P>
  static constexpr bool holds = host::Tileable<P> && !Emits<decltype(P::sink.memory)>;

  host::Workers workers;
  host::Streaming streaming = host::Streaming::where_faster;

  template <class P>
  PlanType plan(const P& problem) const {
    return host::plan_scan<host::Order::sequential>(problem, workers.count);
  }

  template <class P>
  void run(const P& problem, const PlanType& plan, Scratch scratch) const {
    host::run_scan<host::Order::sequential>(problem, plan, workers, streaming, scratch);
  }
};

}  // namespace ksscan::impl
