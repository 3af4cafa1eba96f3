// The barriers and groups of the in-kernel scans, for CUDA and HIP. off_gpu.hpp has the same names.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "gpu_block.hpp"
#include "gpu_line.hpp"
#include "gpu_wave.hpp"
#include "handles.hpp"
#include "portable.hpp"

namespace ksscan::impl {

template <class Handle>
KOKKOS_FORCEINLINE_FUNCTION void synchronize(const Handle& /*handle*/) {
  if constexpr (TeamHandle<Handle>) __syncthreads();
  else vendor::sync_lanes(VectorGroup().mask);
}

template <class Handle>
KOKKOS_FORCEINLINE_FUNCTION bool is_leader(const Handle& /*handle*/) {
  return threadIdx.x == 0 && (!TeamHandle<Handle> || threadIdx.y == 0);
}

template <class Handle, class Line, class Op, class P>
KOKKOS_FORCEINLINE_FUNCTION P scan_line(const Handle& /*handle*/, const Line& line, const Op& op,
                                        const P& seed) {
  const std::conditional_t<TeamHandle<Handle>, TeamGroup, VectorGroup> group;
  if constexpr (HoldsNumbers<decltype(line.in)> && HoldsNumbers<decltype(line.out)>) {
    if (const PacketSteps<Line> packets{line}; packets.fit())
      return scan_tiles(group, packets, op, seed);
  }
  return scan_tiles(group, ElementSteps<Line>{line}, op, seed);
}

template <class Shape>
using RawBlock = GpuBlock<Shape, false>;

template <class Shape, class Team>
KOKKOS_FORCEINLINE_FUNCTION GpuBlock<Shape, true> team_block(const Team& /*team*/,
                                                             auto*... storage) {
  return GpuBlock<Shape, true>(storage...);
}

struct WaveLanes : MaskedLanes {
  KOKKOS_FORCEINLINE_FUNCTION static int size() { return wave_size(); }
  KOKKOS_FORCEINLINE_FUNCTION static int lane() { return vendor::lane_id(); }
  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t active() { return vendor::active_lanes(); }

  KOKKOS_FORCEINLINE_FUNCTION static WaveLanes of(std::uint64_t lanes) {
    return {{static_cast<LaneMask>(lanes) & first_lanes(wave_size())}};
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t ballot(bool vote) const {
    return vendor::ballot(mask, vote);
  }
};

}  // namespace ksscan::impl
