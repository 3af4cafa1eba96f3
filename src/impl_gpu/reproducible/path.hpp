// The tuned path of `reproducible` sums for CUDA and HIP.
#pragma once

#include <optional>

#include "../../problem/path_plan.hpp"
#include "../kernel.hpp"
#include "../line_kernel.hpp"
#include "../vendor.hpp"
#include "agent.hpp"
#include "strip_agent.hpp"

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

  // Empty for a few strided lines, which the generic path cuts into more pieces, and for too many
  // tiles.
  template <class P>
  std::optional<PlanType> plan(const P& problem) const {
    using Agent = gpu::ReproducibleAgent<Tuning, P>;
    if constexpr (!gpu::SingleLine<P>) {
      if (Lines<P>::suits(problem))
        return PlanType{{name, "fixed bracketing, a thread per line", 1}};
      if (has_columns(problem.shape, problem.sink.memory.layout)) return plan_strips(problem);
      const auto strips = Agent::suits(problem.shape.length) ? std::nullopt : plan_strips(problem);
      if (strips) return strips;
    }
    const gpu::Tiling tiling = Agent::tiling_of(problem);
    if (tiling.tiles == 0) return std::nullopt;
    const char* const kernel = tiling.split() ? "fixed bracketing, rows in chained tiles"
                                              : "fixed bracketing, tiles of whole rows";
    return PlanType{{name, kernel, 1, Agent::scratch_bytes(tiling)}, tiling};
  }

  template <class P>
  void run(const P& problem, const PlanType& plan, Scratch scratch) const {
    if constexpr (!gpu::SingleLine<P>) {
      using Strips = gpu::ReproducibleStripAgent<Tuning, P>;
      if (plan.tiling.tiles == 0) {
        const Lines<P> kernel{problem};
        return gpu::launch_grid<typename P::Owner>(queue, kernel.blocks(), kernel, scratch);
      }
      if (plan.tiling.wide) return gpu::launch<Strips>(problem, plan.tiling, queue, scratch);
    }
    gpu::launch<gpu::ReproducibleAgent<Tuning, P>>(problem, plan.tiling, queue, scratch);
  }

 private:
  template <class P>
  using Lines = gpu::LineKernel<Tuning, P, true>;

  template <class P>
  static std::optional<PlanType> plan_strips(const P& problem) {
    using Agent = gpu::ReproducibleStripAgent<Tuning, P>;
    const gpu::Tiling tiling = Agent::tiling_of(problem);
    // A few short chains of columns still take less time than the generic path's launches.
    const int enough = Tuning::unshared_chains * (tiling.strided ? 3 : 4) / 8;
    const bool too_few = tiling.chains < enough ? !tiling.strided || tiling.parts.value() > 8
                                                : tiling.lines < gpu::min_piece_lines;
    const bool has_leaves = tiling.span.value() >= Agent::leaf && tiling.length < Agent::max_length;
    if (tiling.tiles == 0 || (tiling.split() && (too_few || !has_leaves))) return std::nullopt;
    return PlanType{{name, "fixed bracketing, tiles of many lines", 1, Agent::scratch_bytes(tiling),
                     tiling.passes()},
                    tiling};
  }
};

}  // namespace ksscan::impl
