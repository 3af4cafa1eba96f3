// The tuned path of `reproducible` sums for CUDA and HIP.
#pragma once

#include <optional>

#include "../../problem/path_plan.hpp"
#include "../kernel.hpp"
#include "../vendor.hpp"
#include "agent.hpp"

namespace ksscan::impl {

template <class Tuning>
struct TunedGpuReproduciblePath {
  using PlanType = TiledPlan<gpu::Tiling>;

  static constexpr const char* name = vendor::name;
  template <class P>
  static constexpr bool holds = OneOf<typename P::Acc, float, double> &&  // so no segments
                                sizeof(typename P::In) <= 8 && sizeof(typename P::Out) <= 8 &&
                                sizeof(P) <= gpu::max_problem_bytes;

  gpu::Queue queue;

  // Empty for strided lines, which suit the generic path's thread per line, and for too many tiles.
  template <class P>
  std::optional<PlanType> plan(const P& problem) const {
    using Agent = gpu::ReproducibleAgent<Tuning, P>;
    if (gpu::has_columns(problem.shape, problem.sink.memory.layout)) return std::nullopt;
    const gpu::Tiling tiling = Agent::tiling_of(problem);
    if (tiling.tiles == 0) return std::nullopt;
    const char* const kernel = tiling.split() ? "fixed bracketing, rows in chained tiles"
                                              : "fixed bracketing, tiles of whole rows";
    return PlanType{{name, kernel, 1, Agent::scratch_bytes(tiling)}, tiling};
  }

  template <class P>
  void run(const P& problem, const PlanType& plan, Scratch scratch) const {
    gpu::launch(gpu::ReproducibleAgent<Tuning, P>::make(problem, plan.tiling, scratch), queue,
                scratch);
  }
};

}  // namespace ksscan::impl
