// The tuned path for CUDA and HIP. It needs a device and a stream, and nothing of Kokkos's runtime.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>

#include "../problem/line.hpp"
#include "../problem/path_plan.hpp"
#include "body_agent.hpp"
#include "kernel.hpp"
#include "row_agent.hpp"
#include "select_agent.hpp"
#include "vendor.hpp"

namespace ksscan::impl {

namespace gpu {

// A Tuning with which the path folds each line from left to right.
template <class Tuning>
struct InOrder : Tuning {};
template <class Tuning>
inline constexpr bool is_in_order = false;
template <class Tuning>
inline constexpr bool is_in_order<InOrder<Tuning>> = true;

// Whether tiles of these values fit in 64 KiB of shared memory, and may be moved as bytes. A value
// with a copy constructor but no destructor owns nothing, and Kokkos moves it as bytes too.
template <class In, class Acc, class Out>
inline constexpr bool fits_a_tile =
    std::max({sizeof(In), sizeof(Acc), sizeof(Out)}) <= 272 &&
    2 * sizeof(In) + sizeof(Acc) + (OneOf<In, Out> ? 0 : sizeof(Out)) <= 832 &&
    std::max({alignof(In), alignof(Acc), alignof(Out)}) <= 64 &&
    std::is_trivially_destructible_v<In> && std::is_trivially_destructible_v<Acc> &&
    std::is_trivially_destructible_v<Out>;

}  // namespace gpu

template <class Tuning>
struct TunedGpuPath {
  using PlanType = TiledPlan<gpu::Tiling>;

  static constexpr const char* name = vendor::name;
  static constexpr bool takes_unmarked = true;
  template <class P>
  static constexpr bool holds =
      !(gpu::is_in_order<Tuning> && gpu::SingleLine<P>) && sizeof(P) <= gpu::max_problem_bytes &&
      gpu::fits_a_tile<typename P::In, typename P::Acc, typename P::Out>;

  gpu::Queue queue;

  template <class P>
  PlanType plan(const P& problem) const;

  template <class P>
  void run(const P& problem, const PlanType& plan, Scratch scratch) const;
};

using GpuPath = TunedGpuPath<vendor::Tuning>;

namespace gpu {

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

// Scans each line with one thread, for a batch of more tiles than an int can number. GenericPath
// does the same, but needs an initialised Kokkos, which the C interface lacks.
template <class P, bool in_order>
static __global__ void scan_lines(const P problem) {
  const Index threads = Index{gridDim.x} * blockDim.x;
  for (Index line = Index{blockIdx.x} * blockDim.x + threadIdx.x; line < problem.shape.lines;
       line += threads) {
    using Acc = typename P::Acc;
    const auto seed = convert<std::conditional_t<in_order, Acc, carry_t<typename P::Op, Acc>>>(
        problem.seed(line));
    Line<P>(problem, line).scan(0, problem.shape.length, seed);
  }
}

// Calls use(std::type_identity<Agent>()) with the Agent for a problem. Rows whose elements cost
// many instructions for their bytes are faster in small blocks. Strided lines need the large
// blocks' tiles.
template <class Tuning, class P, class Use>
auto with_agent(const P& problem, const Use& use) {
  constexpr int light = std::min(Tuning::light_threads, Tuning::threads);
  constexpr bool costly =
      (sizeof(typename P::In) == 2 && sizeof(typename P::Out) == 2) || is_flagged<typename P::Acc>;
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
  } else if constexpr (is_small_body<P>) {
    return use(std::type_identity<BodyAgent<Tuning, P>>());
  } else if constexpr (CallsBody<decltype(P::source.memory)>) {
    using Body = vendor::BodyTuning;
    return use(std::type_identity<ScanAgent<Body, P, Body::threads, Scans::rows>>());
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
template <class P>
TiledPlan<gpu::Tiling> TunedGpuPath<Tuning>::plan(const P& problem) const {
  return gpu::with_agent<Tuning>(problem, [&]<class Agent>(std::type_identity<Agent>) -> PlanType {
    const gpu::Tiling tiling = Agent::tiling_of(problem);
    if (tiling.tiles == 0) {
      if (problem.shape.lines == 1) throw LaunchError("the line has more than 2^30 tiles");
      return {{"generic", "a thread per line", 1}};
    }
    const char* kernel =
        gpu::describe_kernel(tiling, BuiltInNumeric<typename P::Op, typename P::Acc>);
    if (Emits<decltype(P::sink.memory)>) kernel = "tiles of the predicate's bits";
    if (gpu::is_small_body<P>) kernel = "tiles of the body's calls";
    return {{name, kernel, 1, Agent::scratch_bytes(tiling), tiling.passes()}, tiling};
  });
}

template <class Tuning>
template <class P>
void TunedGpuPath<Tuning>::run(const P& problem, const PlanType& plan, Scratch scratch) const {
  if (plan.tiling.tiles > 0) {
    gpu::with_agent<Tuning>(problem, [&]<class Agent>(std::type_identity<Agent>) {
      gpu::launch(Agent{Agent::make(problem, plan.tiling, scratch)}, queue, scratch);
    });
  } else if constexpr (!gpu::SingleLine<P>) {
    gpu::begin_launch<P>(queue);
    vendor::launch(reinterpret_cast<const void*>(gpu::scan_lines<P, gpu::is_in_order<Tuning>>),
                   Tuning::max_blocks, 256, 0, false, queue.stream, const_cast<P*>(&problem));
  }
}

}  // namespace ksscan::impl
