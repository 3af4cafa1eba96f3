// The tuned path for CUDA and HIP. It needs a device and a stream, and nothing of Kokkos's runtime.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>

#include "../problem/path_plan.hpp"
#include "body_agent.hpp"
#include "kernel.hpp"
#include "line_kernel.hpp"
#include "row_agent.hpp"
#include "segment_kernel.hpp"
#include "select_agent.hpp"
#include "vendor.hpp"

namespace ksscan::impl {

namespace gpu {

// A Tuning with which the path folds each line from left to right.
template <class Tuning>
struct InOrder : Tuning {};
template <class Tuning>
inline constexpr bool is_in_order = is_instance<Tuning, InOrder>;

// Whether tiles of these values fit in 64 KiB of shared memory, and may be moved as bytes. A value
// with a copy constructor but no destructor owns nothing, and Kokkos moves it as bytes too.
template <class P, class In = typename P::In, class Acc = typename P::Acc,
          class Out = typename P::Out>
inline constexpr bool fits_a_tile =
    std::max({sizeof(In), sizeof(Acc), sizeof(Out)}) <= 272 &&
    2 * (sizeof(In) + SegmentBytes<P>::value) + sizeof(Acc) + (OneOf<In, Out> ? 0 : sizeof(Out)) <=
        832 &&
    std::max({alignof(In), alignof(Acc), alignof(Out)}) <= 64 &&
    std::is_trivially_destructible_v<In> && std::is_trivially_destructible_v<Acc> &&
    std::is_trivially_destructible_v<Out>;

inline const char* describe_kernel(const Tiling& tiling, bool vendor_scan) {
  const auto texts = [](const std::string& tiles) {
    return std::array{tiles + ", guarded block scan", tiles + ", " + vendor::block_scan_name};
  };
  static const std::array all{texts("tiles of whole rows"), texts("rows in chained tiles"),
                              texts("tiles of whole columns"), texts("columns in chained tiles")};
  if (tiling.passes()) return "tiles that pass their carries on";
  if (tiling.serial())
    return tiling.split() ? "a thread per line, in chained tiles" : "a thread per line, in tiles";
  return all[(tiling.strided ? 2 : 0) + (tiling.split() ? 1 : 0)][vendor_scan ? 1 : 0].c_str();
}

// The kernel without tiles that a small problem may take, if it has one.
template <class Tuning, class P>
using SmallKernel =
    std::conditional_t<HasOffsets<P>, SegmentKernel<Tuning, P>, LineKernel<Tuning, P>>;
template <class Tuning, class P>
inline constexpr bool has_small_kernel =
    HasOffsets<P> ? has_small_items<P> && !is_in_order<Tuning> : !SingleLine<P>;

// Calls use(std::type_identity<Agent>()) with the Agent for a problem. Rows whose elements cost
// many instructions for their bytes are faster in small blocks. Strided lines need the large
// blocks' tiles.
template <class Tuning, class P, class Use>
auto with_agent(const P& problem, const Use& use) {
  constexpr int light = std::min(Tuning::light_threads, Tuning::threads);
  constexpr bool costly = (sizeof(typename P::In) == 2 && sizeof(typename P::Out) == 2) ||
                          is_flagged<typename P::Acc> || is_scaled<typename P::Acc>;
  using Large = ScanAgent<Tuning, P, Tuning::threads, Scans::any>;
  using Small = ScanAgent<Tuning, P, light, Scans::rows>;
  constexpr bool in_registers = Tuning::rows_in_registers && HasRowAgent<P> && !is_in_order<Tuning>;
  if constexpr (in_registers) {
    using Rows = RowAgent<Tuning, P, Scans::own_rows>;
    using Lines = RowAgent<Tuning, P, Scans::shared_rows>;
    if (Rows::suits(problem)) {
      return Rows::tiling_of(problem).shared ? use(std::type_identity<Lines>())
                                             : use(std::type_identity<Rows>());
    }
  }
  if constexpr (Emits<decltype(P::sink.memory)>) {
    return use(std::type_identity<SelectAgent<Tuning, P>>());
  } else if constexpr (CallsBody<decltype(P::source.memory)>) {
    return use(std::type_identity<BodyAgent<Tuning, P>>());
  } else if constexpr (SingleLine<P>) {
    return use(std::type_identity<Small>());
  } else if constexpr (is_in_order<Tuning>) {
    return use(std::type_identity<ScanAgent<Tuning, P, Tuning::threads, Scans::in_order>>());
  } else if constexpr (LoadsFactors<decltype(P::source)>) {
    return use(std::type_identity<ScanAgent<Tuning, P, light, Scans::any>>());
  } else if constexpr (costly && !in_registers) {
    const bool strided =
        neighbours(problem.shape, problem.source.memory.layout, problem.sink.memory.layout) > 1;
    return strided ? use(std::type_identity<Large>()) : use(std::type_identity<Small>());
  } else {
    return use(std::type_identity<Large>());
  }
}

}  // namespace gpu

template <class Tuning>
struct TunedGpuPath {
  using PlanType = TiledPlan<gpu::Tiling>;

  static constexpr const char* name = vendor::name;
  static constexpr bool finds_heads = true;
  template <class P>
  static constexpr bool holds = !(gpu::is_in_order<Tuning> && gpu::SingleLine<P>) &&
                                sizeof(P) <= gpu::max_problem_bytes && gpu::fits_a_tile<P>;

  gpu::Queue queue;

  template <class P>
  PlanType plan(const P& problem) const;
  template <class P>
  void run(const P& problem, const PlanType& plan, Scratch scratch) const;

  template <class P>
  static PlanType plan_tiles(const P& problem) {
    return gpu::with_agent<Tuning>(
        problem, [&]<class Agent>(std::type_identity<Agent>) -> PlanType {
          const gpu::Tiling tiling = Agent::tiling_of(problem);
          if (tiling.tiles == 0) {
            if (problem.shape.lines == 1 || HasOffsets<P>)
              throw LaunchError("the scan has more than 2^30 tiles");
            return {{name, "a thread per line", 1}};
          }
          const char* kernel =
              gpu::describe_kernel(tiling, BuiltInNumeric<typename P::Op, typename P::Acc>);
          if (Emits<decltype(P::sink.memory)>) kernel = "tiles of the predicate's bits";
          return {{name, kernel, 1, Agent::scratch_bytes(tiling), tiling.passes()}, tiling};
        });
  }
};

using GpuPath = TunedGpuPath<vendor::Tuning>;

template <class Tuning>
template <class P>
TiledPlan<gpu::Tiling> TunedGpuPath<Tuning>::plan(const P& problem) const {
  using Small = gpu::SmallKernel<Tuning, P>;
  if constexpr (gpu::has_small_kernel<Tuning, P>) {
    if (Small::suits(problem)) return {{name, Small::name, 1}};
  }
  return plan_tiles(problem);
}

template <class Tuning>
template <class P>
void TunedGpuPath<Tuning>::run(const P& problem, const PlanType& plan, Scratch scratch) const {
  if (plan.tiling.tiles > 0) {
    gpu::with_agent<Tuning>(problem, [&]<class Agent>(std::type_identity<Agent>) {
      gpu::launch<Agent>(problem, plan.tiling, queue, scratch);
    });
  } else if constexpr (gpu::has_small_kernel<Tuning, P>) {
    const gpu::SmallKernel<Tuning, P> kernel{problem};
    gpu::launch_grid<typename P::Owner>(queue, kernel.blocks(), kernel, scratch);
  }
}

}  // namespace ksscan::impl
