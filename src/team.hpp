// The calls of scan.hpp, recurrence.hpp and transform.hpp inside a kernel, over rank-1 Views:
//
//   name(team, arguments..., options...)
//   name(vector_lanes(team), arguments..., options...)
//
// Everyone who shares the work makes the call, with the same arguments. It waits for them all
// before it reads and after it writes, and gives each the `total`.
#pragma once

#include "in_kernel/line_call.hpp"
#include "operators.hpp"
#include "options.hpp"

namespace ksscan {

/// In place of `team`: the vector lanes of the calling thread scan a line of their own.
template <impl::TeamHandle Team>
KOKKOS_INLINE_FUNCTION impl::VectorLanes<Team> vector_lanes(const Team& team) {
  return {team};
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void inclusive_sum(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("inclusive_sum", inclusive, team, args..., Plus{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void exclusive_sum(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("exclusive_sum", exclusive, team, args..., Plus{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void inclusive_product(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("inclusive_product", inclusive, team, args..., Multiplies{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void exclusive_product(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("exclusive_product", exclusive, team, args..., Multiplies{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void inclusive_min(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("inclusive_min", inclusive, team, args..., Minimum{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void exclusive_min(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("exclusive_min", exclusive, team, args..., Minimum{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void inclusive_max(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("inclusive_max", inclusive, team, args..., Maximum{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void exclusive_max(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("exclusive_max", exclusive, team, args..., Maximum{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void inclusive_scan(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("inclusive_scan", inclusive, team, args..., impl::UserOperator{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void exclusive_scan(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("exclusive_scan", exclusive, team, args..., impl::UserOperator{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void offsets(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("offsets", offsets, team, args..., Plus{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void recurrence(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("recurrence", recurrence, team, args..., impl::Recur{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void transform_inclusive_scan(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("transform_inclusive_scan", transform_inclusive, team, args...)
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void transform_exclusive_scan(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("transform_exclusive_scan", transform_exclusive, team, args...)
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void compact(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("compact", compact, team, args..., Plus{})
}

template <impl::KernelHandle Handle, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void select_indices(const Handle& team, const Args&... args) {
  KSSCAN_IMPL_LINE_CALL("select_indices", select, team, args..., Plus{})
}

}  // namespace ksscan
