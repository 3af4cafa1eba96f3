// Scans of one value per thread, across a one-dimensional block.
#pragma once

#include "../problem/algebra.hpp"
#include "../problem/shortcuts.hpp"
#include "vendor.hpp"
#include "wave_scan.hpp"

namespace ksscan::impl::gpu {

// A block-wide inclusive scan that calls the operator only on the values of the first `count`
// threads. The vendors' scans may call it on uninitialised data. A barrier must separate two scans.
template <int threads, class T, class Op>
__device__ __forceinline__ T guarded_inclusive_scan(T value, int count, const Op& op) {
  __shared__ Uninitialized<T, threads / 32> wave_totals;
  const int lane = lane_index();
  const int wave = wave_index();
  const bool active = thread_index() < count;

  Kokkos::Array<T, 1> own{{value}};
  wave_inclusive_scan(
      vendor::all_lanes, active ? lane : 0, vendor::wave_size(), own,
      [&](const T& earlier, const T& later) { return combine(op, earlier, later); });
  value = own[0];
  if (lane == vendor::wave_size() - 1) wave_totals[wave] = value;
  __syncthreads();
  if (!active || wave == 0) return value;
  return combine(op, fold_wave_totals(&wave_totals[0], wave, false, wave, op, [](const T&) {}),
                 value);
}

// The vendor's scan if `any_operands` may be passed to the operator, and else the guarded one.
template <int threads, bool any_operands, class T, class Op>
__device__ __forceinline__ T block_inclusive_scan(const T& value, [[maybe_unused]] int count,
                                                  const Op& op) {
  if constexpr (any_operands)
    return vendor::block_inclusive_scan<threads>(value, impl::cheaper<T>(op));
  else return guarded_inclusive_scan<threads>(value, count, op);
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

// Scans a value from every thread. Sets the exclusive `prefix` of every thread but the first, and
// returns the total. There must be a barrier since the last call.
template <int threads, class T, class Op>
__device__ __forceinline__ T scan_block(const Op& op, const T& value, T& prefix) {
  auto& results = block_slots<threads, T>();
  results[thread_index()] =
      gpu::block_inclusive_scan<threads, BuiltInNumeric<Op, T>>(value, threads, op);
  __syncthreads();
  if (thread_index() > 0) prefix = results[thread_index() - 1];
  return results[threads - 1];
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

// Scans down each column of a tile, from one value for each group of rows. The columns are laid
// end to end, so that a single block scan does them all.
template <int threads, class T, class Op>
class ColumnScan {
 public:
  // The whole block calls this, with a barrier since the last scan was read. Threads beyond
  // `columns` or `groups` have no value. Columns start `pitch` slots apart; if that is a power of
  // two, all are bracketed alike. Unused slots between columns are flagged as segment heads, so the
  // operator is never called on them.
  __device__ __forceinline__ ColumnScan(const Op& op, ThreadCoord coord, int width, int pitch,
                                        int columns, int groups, const Flagged<T>& value)
      : first_(coord.column * pitch), groups_(groups) {
    const int count = (columns - 1) * pitch + groups;
    Flagged<T> mine{value.value, value.head || coord.group == 0};
    if (width > 1) {
      mine.head |= coord.group >= groups;
      __shared__ bool heads[threads];
      if (coord.column < columns && coord.group < pitch) {
        slots()[first_ + coord.group] = mine.value;
        heads[first_ + coord.group] = mine.head != 0;
      }
      __syncthreads();
      if (thread_index() < count) mine = {slots()[thread_index()], heads[thread_index()]};
    }
    using Operator = std::conditional_t<BuiltInNumeric<Op, T>, Op, const Op&>;
    mine = gpu::block_inclusive_scan<threads, BuiltInNumeric<Op, T>>(mine, count,
                                                                     SegmentedOp<Operator>{op});
    slots()[thread_index()] = mine.value;
    __syncthreads();
  }

  // The inclusive result of a group in the thread's column, counted from the last head.
  __device__ __forceinline__ T up_to(int group) const { return slots()[first_ + group]; }
  __device__ __forceinline__ T total() const { return up_to(groups_ - 1); }

 private:
  __device__ __forceinline__ static Uninitialized<T, threads>& slots() {
    return block_slots<threads, T>();
  }

  int first_;
  int groups_;
};

}  // namespace ksscan::impl::gpu
