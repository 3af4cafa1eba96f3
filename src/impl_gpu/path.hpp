// The tuned path for CUDA and HIP. It needs a device and a stream, and nothing of Kokkos's runtime.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>

#include "../problem/line.hpp"
#include "../problem/path_plan.hpp"
#include "kernel.hpp"
#include "scan_agent.hpp"
#include "vendor.hpp"

namespace ksscan::impl {

template <class Tuning>
struct TunedGpuPath {
  static constexpr const char* name = vendor::name;

  template <class P>
  static constexpr bool holds = sizeof(P) <= gpu::max_problem_bytes;

  int device;
  vendor::Stream stream;

  template <class P>
  PathPlan plan(const P& problem) const;

  template <class P>
  void run(const P& problem, Scratch scratch) const;
};

using GpuPath = TunedGpuPath<vendor::Tuning>;

namespace gpu {

inline const char* describe_kernel(const Tiling& tiling, bool vendor_scan) {
  const auto text = [](const char* tiles, const char* scan) {
    return tiles + (", " + std::string(scan));
  };
  const auto texts = [&](const char* tiles) {
    return std::array{text(tiles, "guarded block scan"), text(tiles, vendor::block_scan_name)};
  };
  static const std::array all{texts("tiles of whole rows"), texts("rows in chained tiles"),
                              texts("tiles of whole columns"), texts("columns in chained tiles")};
  const bool columns = tiling.kind != Tiling::Kind::rows;
  return all[(columns ? 2 : 0) + (tiling.split() ? 1 : 0)][vendor_scan ? 1 : 0].c_str();
}

template <class P>
concept SingleLine = !Addressable<decltype(P::source.memory)> || is_flagged<typename P::Acc>;

// The generic path's thread per line, for a batch of more tiles than an int can number. Its launch
// is ksscan's own so that the library holds it for its sums, and the C interface has it too.
template <class P>
static __global__ void scan_lines(const P problem) {
  const Index threads = Index{gridDim.x} * blockDim.x;
  for (Index line = Index{blockIdx.x} * blockDim.x + threadIdx.x; line < problem.shape.lines;
       line += threads) {
    const auto seed = convert<carry_t<typename P::Op, typename P::Acc>>(problem.seed(line));
    Line<P>(problem, line).scan(0, problem.shape.length, seed);
  }
}

// Calls use(std::type_identity<Work>()) with the kernel for a problem. Where an element costs many
// instructions for its bytes, rows go faster in smaller blocks. Columns need the large ones' tiles.
template <class Tuning, class P, class Use>
auto with_kernel(const P& problem, const Use& use) {
  constexpr std::type_identity<ScanAgent<Tuning, P, Tuning::threads>> large;
  constexpr std::type_identity<
      ScanAgent<Tuning, P, std::min(Tuning::light_threads, Tuning::threads)>>
      small;
  if constexpr (SingleLine<P>) {
    return use(small);
  } else if constexpr (sizeof(typename P::In) == 2 && sizeof(typename P::Out) == 2) {
    return has_columns(problem.shape, problem.sink.memory.layout) ? use(large) : use(small);
  } else {
    return use(large);
  }
}

}  // namespace gpu

template <class Tuning>
template <class P>
PathPlan TunedGpuPath<Tuning>::plan(const P& problem) const {
  return gpu::with_kernel<Tuning>(problem, [&]<class Agent>(std::type_identity<Agent>) {
    const gpu::Tiling tiling = Agent::tiling_of(problem);
    if (tiling.tiles == 0) {
      if (problem.shape.lines == 1) throw LaunchError("the line has more than 2^30 tiles");
      return PathPlan{"generic", "a thread per line", 1};
    }
    return PathPlan{name,
                    gpu::describe_kernel(tiling, BuiltInNumeric<typename P::Op, typename P::Acc>),
                    1, Agent::scratch_bytes(tiling)};
  });
}

template <class Tuning>
template <class P>
void TunedGpuPath<Tuning>::run(const P& problem, Scratch scratch) const {
  gpu::with_kernel<Tuning>(problem, [&]<class Agent>(std::type_identity<Agent>) {
    const gpu::Tiling tiling = Agent::tiling_of(problem);
    if (tiling.tiles > 0) {
      gpu::launch(Agent::make(problem, tiling, scratch), device, stream, scratch);
    } else if constexpr (!gpu::SingleLine<P>) {
      gpu::begin_launch<P>(device, stream);
      vendor::launch(reinterpret_cast<const void*>(gpu::scan_lines<P>), gpu::max_blocks<Tuning>,
                     256, 0, false, stream, const_cast<P*>(&problem));
    }
  });
}

}  // namespace ksscan::impl
