// Scans of every line of a View along one axis. Each call is
//
//   name([exec,] in [, out], options...)
//
// and works in place without `out`. They are static so that each file's calls follow its own
// floating-point flags.
#pragma once

#include "operators.hpp"
#include "options.hpp"
#include "run/host_call.hpp"

namespace ksscan {

/// out(i) = in(0) + ... + in(i)
KSSCAN_IMPL_HOST_CALL(inclusive_sum, inclusive, scan_views, args..., Plus{})

/// out(i) = 0 + in(0) + ... + in(i - 1)
KSSCAN_IMPL_HOST_CALL(exclusive_sum, exclusive, scan_views, args..., Plus{})

/// out(i) = in(0) * ... * in(i)
KSSCAN_IMPL_HOST_CALL(inclusive_product, inclusive, scan_views, args..., Multiplies{})

/// out(i) = 1 * in(0) * ... * in(i - 1)
KSSCAN_IMPL_HOST_CALL(exclusive_product, exclusive, scan_views, args..., Multiplies{})

/// The running minimum, in(i) included.
KSSCAN_IMPL_HOST_CALL(inclusive_min, inclusive, scan_views, args..., Minimum{})

/// The running minimum before in(i), starting from infinity or the largest integer.
KSSCAN_IMPL_HOST_CALL(exclusive_min, exclusive, scan_views, args..., Minimum{})

/// The running maximum, in(i) included.
KSSCAN_IMPL_HOST_CALL(inclusive_max, inclusive, scan_views, args..., Maximum{})

/// The running maximum before in(i), starting from -infinity or the smallest integer.
KSSCAN_IMPL_HOST_CALL(exclusive_max, exclusive, scan_views, args..., Maximum{})

/// inclusive_scan([exec,] in [, out], op, options...), for any associative `op`.
KSSCAN_IMPL_HOST_CALL(inclusive_scan, inclusive, scan_views, args..., impl::UserOperator{})

/// exclusive_scan([exec,] in [, out], op, options...). An operator of your own needs `init`.
KSSCAN_IMPL_HOST_CALL(exclusive_scan, exclusive, scan_views, args..., impl::UserOperator{})

/// A sum with both ends: `out` is one longer than `in` along the axis. In place, the last slot
/// is never read.
KSSCAN_IMPL_HOST_CALL(offsets, offsets, scan_views, args..., Plus{})

}  // namespace ksscan
