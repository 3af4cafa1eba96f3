#include "plan.hpp"

namespace ksscan::impl::host {

void complete_plan(const Shape& shape, int threads, HostPlan& plan) {
  plan.tiling = plan.lockstep ? plan.lockstep->tiling : make_tiling(shape, plan.limits, threads);
  plan.scratch_bytes = plan.tiling.scratch_bytes();
  const bool chained = plan.tiling.chained();
  if (plan.kernels) plan.kernel = chained ? "chained tiles, SIMD" : "whole lines, SIMD";
  else if (plan.lockstep)
    plan.kernel = chained ? "chained tiles, lockstep" : "whole lines, lockstep";
  else plan.kernel = chained ? "chained tiles, plain loops" : "whole lines, plain loops";
}

}  // namespace ksscan::impl::host
