// The tuned path of `reproducible` sums for CUDA and HIP.
#pragma once

#include "../../problem/path_plan.hpp"
#include "../kernel.hpp"
#include "../vendor.hpp"
#include "agent.hpp"

namespace ksscan::impl {

template <class Tuning>
struct TunedGpuReproduciblePath {
  static constexpr const char* name = vendor::name;

  int device;
  vendor::Stream stream;

  // Segments go to the generic path, as do lines side by side, which suit its thread per line, and
  // whatever the kernel cannot hold.
  template <class P>
    requires OneOf<typename P::Acc, float, double> &&
             (sizeof(typename P::In) <= 8 && sizeof(typename P::Out) <= 8 &&
              sizeof(P) <= gpu::max_problem_bytes)
  static bool takes(const P& problem) {
    return !gpu::has_columns(problem.shape, problem.sink.memory.layout) &&
           gpu::ReproducibleAgent<Tuning, P>::tiling_of(problem).tiles > 0;
  }

  template <class P>
  PathPlan plan(const P& problem) const {
    using Agent = gpu::ReproducibleAgent<Tuning, P>;
    const gpu::Tiling tiling = Agent::tiling_of(problem);
    return {name,
            tiling.split() ? "fixed bracketing, rows in chained tiles"
                           : "fixed bracketing, tiles of whole rows",
            1, Agent::scratch_bytes(tiling)};
  }

  template <class P>
  void run(const P& problem, Scratch scratch) const {
    gpu::launch(gpu::ReproducibleAgent<Tuning, P>::make(problem, scratch), device, stream, scratch);
  }
};

}  // namespace ksscan::impl
