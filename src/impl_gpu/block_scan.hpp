// Scans of one value per thread, across a one-dimensional block.
#pragma once

#include "../problem/shortcuts.hpp"
#include "wave_scan.hpp"

namespace ksscan::impl::gpu {

// Scans the values of the first `count` threads, and sets the exclusive `prefix` of all but the
// first. Returns the total if all threads have a value. A barrier must separate two scans.
//
// The vendors' scans may call the operator on uninitialised data, and so need `any_operands`. Then
// `prefix` must come in as the neutral value.
template <int threads, bool any_operands, class T, class Op>
__device__ __forceinline__ T scan_block(const Op& op, const T& value, [[maybe_unused]] int count,
                                        T& prefix) {
  if constexpr (any_operands) {
    return vendor::block_exclusive_scan<threads>(value, impl::cheaper<T>(op), prefix);
  } else {
    __shared__ Uninitialized<T, threads / 32> totals;
    const int lanes = vendor::wave_size();
    const bool active = thread_index() < count;
    const T inclusive = scan_wave(op, value, active);
    if (thread_index() == Kokkos::min(thread_index() | (lanes - 1), count - 1))
      totals[wave_index()] = inclusive;
    prefix = vendor::shuffle_up(vendor::all_lanes, inclusive, 1);
    __syncthreads();
    T before = value;
    const T total = fold_wave_totals(&totals[0], divide_up<unsigned>(count, lanes), false,
                                     wave_index(), op, [&](const T& waves) { before = waves; });
    if (active && wave_index() > 0)
      prefix = lane_index() > 0 ? combine(op, before, prefix) : before;
    return total;
  }
}

// A thread's column of a tile, and its group of rows. Consecutive threads take consecutive columns.
struct ThreadCoord {
  int column;
  int group;
};

// Shared memory for a value from each thread.
template <int threads, class T>
__device__ __forceinline__ Uninitialized<T, threads>& block_slots() {
  __shared__ Uninitialized<T, threads> storage;
  return storage;
}

// Scans down each column of a tile of a few groups, which each thread does for itself. Sets the
// exclusive `prefix` of every group but the first, and returns the column's total. The whole block
// calls this, with a barrier since the last call.
template <int threads, class T, class Op>
__device__ __forceinline__ T scan_groups(const Op& op, ThreadCoord coord, int width, int groups,
                                         bool active, const T& value, T& prefix) {
  if (groups == 1) return value;
  auto& totals = block_slots<threads, T>();
  totals[thread_index()] = value;
  __syncthreads();
  T total = totals[coord.column];
#pragma unroll 1
  for (int group = 1; active && group < groups; ++group) {
    if (group == coord.group) prefix = total;
    total = combine(op, total, totals[group * width + coord.column]);
  }
  return total;
}

// The same for many groups, whose scan restarts at each head. A single column gets no total.
//
// The columns are laid end to end, so that one block scan does them all. They start `pitch` slots
// apart; if that is a power of two, all are bracketed alike. Threads beyond `columns` or `groups`
// have no value. Their slots are flagged as heads, so the operator is never called on them.
template <int threads, class T, class Op>
__device__ __forceinline__ T scan_columns(const Op& op, ThreadCoord coord, int width, int pitch,
                                          int columns, int groups, Flagged<T> mine, T& prefix) {
  auto& slots = block_slots<threads, T>();
  const int first = coord.column * pitch;
  const int count = (columns - 1) * pitch + groups;
  if (width > 1) {
    __shared__ bool heads[threads];
    if (coord.column < columns && coord.group < pitch) {
      slots[first + coord.group] = mine.value;
      heads[first + coord.group] = mine.head || coord.group == 0 || coord.group >= groups;
    }
    __syncthreads();
    if (thread_index() < count) mine = {slots[thread_index()], heads[thread_index()]};
  }
  const SegmentedOp<std::conditional_t<BuiltInNumeric<Op, T>, Op, const Op&>> segmented{op};
  Flagged<T> before{seed_value<Op, T, false>(), 0};
  scan_block<threads, BuiltInNumeric<Op, T>>(segmented, mine, count, before);
  if (width == 1) return prefix = before.value;

  if (thread_index() < count) slots[thread_index()] = segmented(before, mine).value;
  __syncthreads();
  if (coord.column >= columns || coord.group >= groups) return prefix;
  if (coord.group > 0) prefix = slots[first + coord.group - 1];
  return slots[first + groups - 1];
}

}  // namespace ksscan::impl::gpu
