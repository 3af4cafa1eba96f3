// The tuned path for Serial, OpenMP and Threads. It needs no initialised Kokkos.
#pragma once

#include <atomic>

#include "../problem/path_plan.hpp"
#include "loops/kernel.hpp"
#include "segments.hpp"
#include "selection.hpp"
#include "simd/problem.hpp"

namespace ksscan::impl {
namespace host {

// A problem that brings its own kernel, as the body of a `parallel_scan` does.
struct BodyLine {
  const TileKernel& kernel;
  KernelTraits traits;
  Index length;

  static bool empty() { return false; }  // the kernel writes the total of an empty range too
};

struct HostPlan : TiledPlan<Tiling> {
  KernelTraits traits{};
  bool simd = false;
};

inline HostPlan make_plan(const char* kernel, const Shape& shape, const KernelTraits& traits,
                          const Heads* heads, int threads) {
  const Tiling tiling = make_tiling(shape, traits, heads, threads);
  return {{{"host", kernel, 1, tiling.scratch_bytes()}, tiling}, traits};
}

// Plans and runs a problem, which has heads if it is `segmented`.
template <Order order, class P, bool segmented = false>
struct Scan {
  using Op = typename P::Op;

  static constexpr bool selects = Emits<decltype(P::sink.memory)>;
  static constexpr bool has_simd = !selects && order != Order::sequential && SuitsSimd<P>;
  static constexpr bool has_loops =
      !has_simd || (order == Order::any && !segmented && in_arrays<P> && !Narrow<typename P::Out>);
  using Loops = LoopKernel<P, has_simd ? Order::sequential : order, segmented>;

  static constexpr bool is_possible =
      fits_the_buffer<total_t<P>> &&
      (order == Order::any || (order == Order::reproducible ? has_simd : !selects));

  static inline std::atomic<float> measured_nanoseconds = 0;

  // The one choice of a kernel.
  static HostPlan plan(const P& problem, int threads, const Heads* heads = nullptr) {
    const auto with = [&](const char* kernel, KernelTraits traits, bool simd = false) {
      constexpr bool is_users =
          calls_function<decltype(P::source.memory)> || !(BuiltIn<Op> || OneOf<Op, Recur>);
      if (is_users && !selects) traits.measured_nanoseconds = &measured_nanoseconds;
      HostPlan plan = make_plan(kernel, problem.shape, traits, heads, threads);
      plan.simd = simd;
      return plan;
    };
    if constexpr (selects) {
      return with("selection", SelectionKernel<P>::traits(problem));
    } else if constexpr (!has_simd) {
      return with("loops", Loops::traits(problem, heads));
    } else {
      const SimdProblem::Facts facts = TypedSimdProblem<P>::describe(problem, heads, order);
      if constexpr (has_loops) {
        if (is_too_short(facts)) return with("loops", Loops::traits(problem, heads));
      }
      return with("SIMD", simd_traits(facts), true);
    }
  }

  static void run(const P& problem, Launch launch, [[maybe_unused]] bool simd,
                  [[maybe_unused]] Streaming streaming) {
    static_assert(scratch_alignment % thread_buffer_alignment == 0);
    if constexpr (selects) {
      run_tiles(launch, SelectionKernel<P>(problem));
    } else {
      bool in_place = false;
      if constexpr (in_arrays<P>)
        in_place = static_cast<const void*>(problem.source.memory.data) == problem.sink.memory.data;
      const Index bytes = launch.traits.in_bytes + (in_place ? 0 : launch.traits.out_bytes);
      const Index elements = problem.shape.length * problem.shape.lines;
      launch.traffic = choose_traffic(streaming, bytes * elements, in_place, launch.workers.count);
      [[maybe_unused]] const auto as_dense = [&](const auto& array) {
        const Index first = std::min(array.layout.step, Index{0}) * (problem.shape.length - 1) +
                            array.layout.origin;
        return runs_of(array.data, {first, 1}, 1, launch.tiling.small ? elements : 0);
      };
      if constexpr (in_arrays<P>) launch.inputs[0] = as_dense(problem.source.memory);
      if constexpr (has_factors<P>) launch.inputs[1] = as_dense(problem.source.factors);
      const auto& by_line = [&]() -> decltype(auto) {
        if constexpr (segmented)
          return by_segment(problem, std::max<Index>(launch.heads->count, 1));
        else return problem;
      }();
      if constexpr (has_simd) {
        const TypedSimdProblem<P> erased(problem, by_line, launch.heads, order);
        if (simd) return run_simd(erased, launch);
      }
      if constexpr (has_loops) run_tiles(launch, Loops(problem, by_line, launch));
    }
  }
};

template <Order order, class P>
inline constexpr bool takes = Scan<order, P>::is_possible;
template <Order order, class P, class Found>
inline constexpr bool takes<order, Segmented<P, Found>> = takes<order, P>;
template <Order order>
inline constexpr bool takes<order, BodyLine> = true;

}  // namespace host

template <host::Order order>
struct OrderedHostPath {
  using PlanType = host::HostPlan;

  static constexpr const char* name = "host";
  // Under `reproducible`, segments keep their mask and take the generic path.
  static constexpr bool walks_segments = order != host::Order::reproducible;
  template <class P>
  static constexpr bool holds = host::takes<order, P>;

  host::Workers workers;
  host::Streaming streaming = host::Streaming::beyond_caches;

  // These are not inline, so that the library's instantiations serve.
  template <class P>
  PlanType plan(const P& problem) const;
  template <class P>
  void run(const P& problem, const PlanType& plan, Scratch scratch) const;
};

template <host::Order order>
template <class P>
host::HostPlan OrderedHostPath<order>::plan(const P& problem) const {
  if constexpr (OneOf<P, host::BodyLine>) {
    return make_plan("the body's loops", {.length = problem.length}, problem.traits, nullptr,
                     workers.count);
  } else if constexpr (requires { problem.heads.count; }) {
    return host::Scan<order, decltype(P::lines), true>::plan(problem.lines, workers.count,
                                                             &problem.heads);
  } else {
    return host::Scan<order, P>::plan(problem, workers.count);
  }
}

template <host::Order order>
template <class P>
void OrderedHostPath<order>::run(const P& problem, const PlanType& plan, Scratch scratch) const {
  host::Launch launch{plan.tiling, plan.traits, workers, scratch.data};
  if constexpr (OneOf<P, host::BodyLine>) {
    run_tiles(launch, problem.kernel);
  } else if constexpr (requires { problem.heads.count; }) {
    launch.heads = &problem.heads;
    host::Scan<order, decltype(P::lines), true>::run(problem.lines, launch, plan.simd, streaming);
  } else {
    host::Scan<order, P>::run(problem, launch, plan.simd, streaming);
  }
}

using HostPath = OrderedHostPath<host::Order::any>;
using HostSequentialPath = OrderedHostPath<host::Order::sequential>;
using HostReproduciblePath = OrderedHostPath<host::Order::reproducible>;

}  // namespace ksscan::impl
