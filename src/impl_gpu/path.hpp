// The tuned path for CUDA and HIP. It needs a device and a stream, and nothing of Kokkos's runtime.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>

#include "../core/route.hpp"
#include "engine.hpp"
#include "tile_scan.hpp"
#include "vendor.hpp"

namespace ksscan::impl {

template <class Tuning>
struct TunedGpuPath {
  static constexpr const char* name = vendor::name;

  int device;
  vendor::Stream stream;

  template <class P>
  Route plan(const P& problem) const;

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

// Calls use(std::type_identity<Work>()) with the kernel for a problem. Where an element costs many
// instructions for its bytes, rows go faster in smaller blocks. Columns need the large ones' tiles.
template <class Tuning, class P, class Use>
auto with_kernel(const P& problem, const Use& use) {
  constexpr std::type_identity<TileScan<Tuning, P, Tuning::threads>> large;
  constexpr std::type_identity<
      TileScan<Tuning, P, std::min(Tuning::light_threads, Tuning::threads)>>
      small;
  if constexpr (!Addressable<decltype(problem.source.memory)> || is_flagged<typename P::Acc>) {
    return use(small);  // there is only one line
  } else if constexpr (sizeof(typename P::In) == 2 && sizeof(typename P::Out) == 2) {
    return has_columns(problem.shape, problem.sink.memory.layout) ? use(large) : use(small);
  } else {
    return use(large);
  }
}

}  // namespace gpu

template <class Tuning>
template <class P>
Route TunedGpuPath<Tuning>::plan(const P& problem) const {
  return gpu::with_kernel<Tuning>(problem, [&]<class Work>(std::type_identity<Work>) {
    const gpu::Tiling tiling = Work::tiling_of(problem);
    return Route{name, gpu::describe_kernel(tiling, Tame<typename P::Op, typename P::Acc>), 1,
                 Work::scratch_bytes(tiling)};
  });
}

template <class Tuning>
template <class P>
void TunedGpuPath<Tuning>::run(const P& problem, Scratch scratch) const {
  gpu::with_kernel<Tuning>(problem, [&]<class Work>(std::type_identity<Work>) {
    gpu::launch(Work::make(problem, scratch), device, stream, scratch);
  });
}

}  // namespace ksscan::impl
