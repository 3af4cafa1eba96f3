// The barriers and groups of the in-kernel scans, for code that is not compiled for CUDA or HIP.
// on_gpu.hpp has the same names.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "handles.hpp"
#include "portable.hpp"

namespace ksscan::impl {

struct DoNothing {
  KOKKOS_INLINE_FUNCTION void operator()(int /*lane*/) const {}
};

// A barrier among the lanes that share a line. Kokkos has no call for it, but ends a loop over the
// lanes with one, on back ends such as SYCL where they are separate threads.
template <class Team>
KOKKOS_INLINE_FUNCTION void synchronize(const VectorLanes<Team>& lanes) {
  Kokkos::parallel_for(Kokkos::ThreadVectorRange(lanes.team, 0), DoNothing{});
}

template <TeamHandle Team>
KOKKOS_INLINE_FUNCTION void synchronize(const Team& team) {
  if (team.team_size() > 1) team.team_barrier();
  else synchronize(VectorLanes<Team>{team});
}

// Whether the caller is the one that writes a line's total.
template <class Handle>
KOKKOS_INLINE_FUNCTION bool is_leader([[maybe_unused]] const Handle& handle) {
  if constexpr (TeamHandle<Handle>) return handle.team_rank() == 0;
  else return true;
}

template <class Handle, class Line, class Op, class P>
KOKKOS_INLINE_FUNCTION P scan_line(const Handle& handle, const Line& line, const Op& op,
                                   const P& seed) {
  if constexpr (TeamHandle<Handle>) return scan_portably(handle, line, op, seed);
  else return scan_in_order(handle, line, op, seed);
}

// A wave is one lane.
struct WaveLanes {
  std::uint64_t mask = 1;

  KOKKOS_INLINE_FUNCTION static int size() { return 1; }
  KOKKOS_INLINE_FUNCTION static int lane() { return 0; }
  KOKKOS_INLINE_FUNCTION static std::uint64_t active() { return 1; }
  KOKKOS_INLINE_FUNCTION static WaveLanes of(std::uint64_t lanes) { return {lanes & 1}; }
  KOKKOS_INLINE_FUNCTION std::uint64_t ballot(bool vote) const { return vote ? mask : 0; }

  template <bool inclusive, bool totals, class T, class Op>
  KOKKOS_INLINE_FUNCTION Scanned<partial_t<Op, T>> scan(const T& value, const Op& /*op*/,
                                                        bool /*reverse*/) const {
    return {none<Op, T>(), some<Op>(value), some<Op>(value)};
  }

  template <class Function, class T>
  KOKKOS_INLINE_FUNCTION T call_prefix(Function& callback, const T& total) const {
    return convert<T>(callback(total));
  }

  KOKKOS_INLINE_FUNCTION void acquire() const {}
};

// A block without a team is one thread. Larger ones appear here only in the host pass of a GPU
// kernel, which never runs.
template <class Shape>
struct RawBlock : WaveLanes {
  KOKKOS_INLINE_FUNCTION explicit RawBlock(typename Shape::Storage* /*storage*/ = nullptr) {
    if (Shape::threads > 1) Kokkos::abort("ksscan::BlockScan: off a GPU, use BlockScan::of(team)");
  }
};

template <class Shape, class Team>
KOKKOS_INLINE_FUNCTION PortableBlock<Team> team_block(
    const Team& team, typename Shape::Storage* /*storage*/ = nullptr) {
  return {team};
}

}  // namespace ksscan::impl
