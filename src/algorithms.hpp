// The work around a scan: grouping, removing, expanding and reducing. Their `n` is a count, a pair
// of begin and end, or a RangePolicy, and a rank-1 View may stand for a function of the index.
#pragma once

#include "algorithms/count_offsets.hpp"
#include "algorithms/expand.hpp"
#include "algorithms/fill_holes.hpp"
#include "algorithms/group_by.hpp"
#include "algorithms/reduce.hpp"
#include "algorithms/reduce_by_key.hpp"
#include "algorithms/runs.hpp"
#include "scan.hpp"

// Defines the public function `name(args...)`. It runs `entry` on the `count` positional arguments,
// and then on all of them. It reports a fault instead if the constraints of `entry` refuse those,
// or if `other_fault` is one.
#define KSSCAN_IMPL_ALGORITHM(name, entry, count, other_fault, constraint)                        \
  template <class... Args>                                                                        \
    requires(constraint)                                                                          \
  static void name(const Args&... args) {                                                         \
    const auto run = [](const auto&... all) -> decltype(impl::entry(all...)) {                    \
      impl::entry(all...);                                                                        \
    };                                                                                            \
    using Split = impl::Positional<std::make_integer_sequence<int, count>, Args...>;              \
    KSSCAN_IMPL_UNLESS_FAULTY(                                                                    \
        #name,                                                                                    \
        Split::template suit<decltype(run)> ? impl::other_fault : impl::Fault::entry##_arguments, \
        Split::call(run, {"ksscan::" #name}, args...))                                            \
  }

namespace ksscan {

/// group_by([exec,] n, key, starts, order, options...)
///
/// A stable sort: `order(starts(b))` to `order(starts(b + 1) - 1)` are the indices with key b. A
/// negative key drops its item, and `total` counts the rest. `emit(slot, i)` may stand for `order`.
KSSCAN_IMPL_ALGORITHM(group_by, group_by, 4, counting_fault<Args...>, true)

/// fill_holes([exec,] n, keep, move, options...)
///
/// With m survivors, calls `move(to, from)` to give the kth hole below m the kth survivor from m
/// on. Each `keep(i)` has run by then, once. `total` gets m.
KSSCAN_IMPL_ALGORITHM(fill_holes, fill_holes, 3, counting_fault<Args...>, true)

/// offsets([exec,] n, count_of, out, options...), where `count_of(i)` runs once.
KSSCAN_IMPL_ALGORITHM(offsets, count_offsets, 3, count_offsets_fault<Args...>(),
                      impl::StartsWithRange<Args...>)

/// expand([exec,] offsets, emit, options...)
///
/// Calls `emit(slot, row, k)` for the kth slot of each row, or writes each slot's row to a View.
KSSCAN_IMPL_ALGORITHM(expand, expand, 2, Arguments<Args...>::fault(), true)

/// runs([exec,] n, key, starts, options...)
///
/// Writes the first index of each run of equal keys, and then n. `total` gets the number of runs.
/// `emit(run, first)` may stand for `starts`.
KSSCAN_IMPL_ALGORITHM(runs, runs, 3, counting_fault<Args...>, true)

/// reduce([exec,] values, sums, op, options...)
///
/// The totals that a scan with the same options would give, for each line or each of `segments`.
KSSCAN_IMPL_ALGORITHM(reduce, reduce, 3, reduce_fault<Args...>(), true)

/// reduce_by_key([exec,] n, key, load, emit, op, options...)
///
/// Calls `emit(run, first, value)` with the result over each run of equal keys.
KSSCAN_IMPL_ALGORITHM(reduce_by_key, reduce_by_key, 5, ByKeyCall<Args...>::fault(), true)

}  // namespace ksscan
