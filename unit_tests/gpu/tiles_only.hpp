// An execution space on which small problems take tiles too. Its sums are the library's kernels.
#pragma once

#include "support/views.hpp"

namespace ksscan::test {

struct TilesOnly : Exec {};

struct TilesOnlyPath : impl::GpuPath {
  TilesOnlyPath(impl::gpu::Queue given) : impl::GpuPath{given} {}

  template <class P>
  PlanType plan(const P& problem) const {
    return plan_tiles(problem);
  }
};

}  // namespace ksscan::test

template <>
struct ksscan::impl::Backend<ksscan::test::TilesOnly> : GpuBackend<vendor::Tuning> {
  using Tuned = test::TilesOnlyPath;
};
