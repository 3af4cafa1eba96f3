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

KSSCAN_IMPL_LINE_CALL(inclusive_sum, inclusive, args..., Plus{})
KSSCAN_IMPL_LINE_CALL(exclusive_sum, exclusive, args..., Plus{})
KSSCAN_IMPL_LINE_CALL(inclusive_product, inclusive, args..., Multiplies{})
KSSCAN_IMPL_LINE_CALL(exclusive_product, exclusive, args..., Multiplies{})
KSSCAN_IMPL_LINE_CALL(inclusive_min, inclusive, args..., Minimum{})
KSSCAN_IMPL_LINE_CALL(exclusive_min, exclusive, args..., Minimum{})
KSSCAN_IMPL_LINE_CALL(inclusive_max, inclusive, args..., Maximum{})
KSSCAN_IMPL_LINE_CALL(exclusive_max, exclusive, args..., Maximum{})
KSSCAN_IMPL_LINE_CALL(inclusive_scan, inclusive, args..., impl::UserOperator{})
KSSCAN_IMPL_LINE_CALL(exclusive_scan, exclusive, args..., impl::UserOperator{})
KSSCAN_IMPL_LINE_CALL(offsets, offsets, args..., Plus{})
KSSCAN_IMPL_LINE_CALL(recurrence, recurrence, args..., impl::Recur{})
KSSCAN_IMPL_LINE_CALL(transform_inclusive_scan, transform_inclusive, args...)
KSSCAN_IMPL_LINE_CALL(transform_exclusive_scan, transform_exclusive, args...)
KSSCAN_IMPL_LINE_CALL(compact, compact, args..., Plus{})
KSSCAN_IMPL_LINE_CALL(select_indices, select, args..., Plus{})

}  // namespace ksscan
