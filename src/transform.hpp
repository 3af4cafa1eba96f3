// Scans whose elements come from a function of the index. Their `n` is a count, a pair of begin and
// end, or a RangePolicy.
#pragma once

#include "operators.hpp"
#include "options.hpp"
#include "run/host_call.hpp"
#include "run/indexed_calls.hpp"

namespace ksscan {

/// transform_inclusive_scan([exec,] n, load, store, op, options...)
///
/// `load(i)` gives element i and may run twice, both times before `store(i, value)`, which runs
/// once.
KSSCAN_IMPL_HOST_CALL(transform_inclusive_scan, transform_inclusive, scan_transformed, args...)

/// The same, with `value` the result before element i.
KSSCAN_IMPL_HOST_CALL(transform_exclusive_scan, transform_exclusive, scan_transformed, args...)

/// compact([exec,] n, predicate, emit, options...)
///
/// Calls `emit(slot, i)` for each i for which `predicate(i)` holds, with slots counted in the order
/// of i. The predicate runs once for each index. `total` gets the count.
KSSCAN_IMPL_HOST_CALL(compact, compact, scan_selection, args..., Plus{})

/// select_indices([exec,] n, predicate, out, options...)
///
/// Writes, in order, each i for which `predicate(i)` holds, as far as `out` has room. `total` gets
/// the full count.
KSSCAN_IMPL_HOST_CALL(select_indices, select, scan_selection, args..., Plus{})

}  // namespace ksscan
