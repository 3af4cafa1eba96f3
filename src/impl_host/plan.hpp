// How a scan runs on the host.
#pragma once

#include <optional>

#include "../problem/path_plan.hpp"
#include "lockstep/plan.hpp"
#include "simd.hpp"
#include "tiling.hpp"

namespace ksscan::impl::host {

// With neither `kernels` nor `lockstep`, it runs in plain loops.
struct HostPlan : TiledPlan<Tiling> {
  TileLimits limits{};
  std::optional<SimdKernels> kernels{};
  std::optional<LockstepPlan> lockstep{};
};

// Sets the tiling, the scratch and the description, once the kernel is chosen.
void complete_plan(const Shape& shape, int threads, HostPlan& plan);

}  // namespace ksscan::impl::host
