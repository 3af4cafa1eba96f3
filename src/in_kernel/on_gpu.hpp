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

template <TeamHandle Team>
KOKKOS_FORCEINLINE_FUNCTION void synchronize(const Team& /*team*/) {
  __syncthreads();
}

template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void synchronize(const VectorLanes<Team>& /*lanes*/) {
  vendor::sync_lanes(VectorGroup().mask);
}

template <class Handle>
KOKKOS_FORCEINLINE_FUNCTION bool is_leader(const Handle& /*handle*/) {
  return threadIdx.x == 0 && (!TeamHandle<Handle> || threadIdx.y == 0);
}

template <class Handle, class Line, class Op, class P>
KOKKOS_FORCEINLINE_FUNCTION P scan_line(const Handle& /*handle*/, const Line& line, const Op& op,
                                        const P& seed) {
  return scan_on_gpu(std::conditional_t<TeamHandle<Handle>, TeamGroup, VectorGroup>(), line, op,
                     seed);
}

template <class Shape>
using RawBlock = GpuBlock<Shape, false>;

template <class Shape>
KOKKOS_FORCEINLINE_FUNCTION RawBlock<Shape> raw_block(
    typename Shape::Storage& storage = private_storage<Shape>()) {
  return RawBlock<Shape>(&storage);
}

template <class Shape, class Team>
using TeamBlock = GpuBlock<Shape, true>;

template <class Shape, class Team>
KOKKOS_FORCEINLINE_FUNCTION TeamBlock<Shape, Team> team_block(
    const Team& /*team*/, typename Shape::Storage& storage = private_storage<Shape>()) {
  return TeamBlock<Shape, Team>(&storage);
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
