// The tuned path for Serial, OpenMP and Threads.
#pragma once

#include <Kokkos_Core.hpp>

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

// The kernel for a problem that the vector kernels do not take.
template <class P>
using scalar_kernel_t = std::conditional_t<Selects<P>, Selection<P>, Loops<P>>;

}  // namespace host

class HostPath {
 public:
  static constexpr const char* name = "host";

  // Needs no initialised Kokkos.
  HostPath() : workers_(host::openmp_workers()) {}

  explicit HostPath(host::Workers workers, host::Streaming streaming = {})
      : workers_(workers), streaming_(streaming) {}

  template <class Exec>
    requires Kokkos::is_execution_space_v<Exec>
  explicit HostPath([[maybe_unused]] const Exec& exec) {
#if defined(KOKKOS_ENABLE_OPENMP)
    if constexpr (OneOf<Exec, Kokkos::OpenMP>) workers_ = host::openmp_workers(exec.concurrency());
#elif defined(KOKKOS_ENABLE_THREADS)
    if constexpr (OneOf<Exec, Kokkos::Threads>)
      workers_ = host::threads_workers(exec.concurrency());
#endif
  }

  const host::Workers& workers() const { return workers_; }

  template <class P>
  PathPlan plan(const P& problem) const;

  template <class P>
  void run(const P& problem, Scratch scratch) const;

 private:
  host::Workers workers_;
  host::Streaming streaming_ = host::Streaming::where_faster;
};

template <class P>
PathPlan HostPath::plan(const P& problem) const {
  host::TileLimits limits = host::scalar_kernel_t<P>::limits(problem);
  bool simd = false;
  if constexpr (host::has_simd<P>) simd = simd_grain(host::simd_problem(problem).scan(), limits);
  const host::Tiling tiling = make_tiling(problem.shape, limits, workers_.count);
  const char* const whole = simd ? "whole lines, SIMD" : "whole lines, plain loops";
  const char* const chained = simd ? "chained tiles, SIMD" : "chained tiles, plain loops";
  return {name, tiling.chained() ? chained : whole, 1, tiling.scratch_bytes()};
}

template <class P>
void HostPath::run(const P& problem, Scratch scratch) const {
  static_assert(scratch_alignment % host::carry_alignment == 0);
  host::TileLimits limits = host::scalar_kernel_t<P>::limits(problem);
  if constexpr (host::has_simd<P>) {
    const auto described = host::simd_problem(problem);
    if (const host::SimdScan scan = described.scan(); simd_grain(scan, limits)) {
      return run_simd(scan, limits, make_tiling(problem.shape, limits, workers_.count), workers_,
                      streaming_, scratch.data);
    }
  }
  const host::Tiling tiling = make_tiling(problem.shape, limits, workers_.count);
  if constexpr (is_scaled<typename P::Acc> && Addressable<decltype(problem.sink.memory)>) {
    // Whole lines are multiplied as a serial loop would, which needs no scaling.
    using Serial = host::Loops<P, typename P::Acc::Rounded>;
    if (!tiling.chained()) return run_tiles(tiling, Serial(problem), workers_, scratch.data);
  }
  run_tiles(tiling, host::scalar_kernel_t<P>(problem), workers_, scratch.data);
}

}  // namespace ksscan::impl
