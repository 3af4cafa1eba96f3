// The threads of a GPU block as the group of a scan in registers.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>

#include "gpu_wave.hpp"
#include "partial.hpp"

namespace ksscan::impl {

template <class Shape>
__device__ __forceinline__ typename Shape::Storage& private_storage() {
  __shared__ typename Shape::Storage storage;
  return storage;
}

// A raw block has the given Shape. A Kokkos team may have any size, and the vector lanes of each of
// its threads (along x) all hold that thread's values.
template <class Shape, bool team>
class GpuBlock {
  using T = typename Shape::Value;

 public:
  __device__ __forceinline__ explicit GpuBlock(
      typename Shape::Storage* storage = &private_storage<Shape>())
      : storage_(storage) {}

  template <bool inclusive, bool totals, class Op>
  __device__ __forceinline__ Scanned<partial_t<Op, T>> scan(const T& value, const Op& op,
                                                            bool reverse) const {
    // The vendors' scans give an operator junk from idle lanes, and only go forwards.
    if constexpr (BuiltInNumeric<Op, T> && std::is_arithmetic_v<T> && !OneOf<T, bool>) {
      if (has_shape() && !reverse) return by_vendor<inclusive, Op>(value);
    }
    if constexpr (Shape::raking) {
      if (has_shape()) return by_raking(value, op, reverse);
    }
    return by_waves<inclusive>(value, op, reverse);
  }

  // The whole first wave runs the callback, as in CUB, so that it can do a cooperative look-back.
  template <class Function>
  __device__ __forceinline__ T call_prefix(Function& callback, const T& total) const {
    T* const prefix = reinterpret_cast<T*>(storage_->prefix);
    if (rank() < wave_size()) {
      const T answer = convert<T>(callback(total));
      if (rank() == 0) *prefix = answer;
    }
    __syncthreads();
    return *prefix;
  }

  __device__ __forceinline__ void acquire() const { __syncthreads(); }

 private:
  __device__ __forceinline__ static bool has_shape() {
    return !team || (blockDim.x == 1 && blockDim.y == Shape::threads);
  }

  __device__ __forceinline__ static int size() {
    return team ? blockDim.x * blockDim.y : Shape::threads;
  }

  __device__ __forceinline__ static int rank() {
    if (team) return threadIdx.y * blockDim.x + threadIdx.x;
    const int plane = Shape::z > 1 ? threadIdx.z : 0;
    const int row = Shape::y > 1 ? threadIdx.y : 0;
    return (plane * Shape::y + row) * Shape::x + threadIdx.x;
  }

  __device__ __forceinline__ T* slots() const { return reinterpret_cast<T*>(storage_->scan); }

  template <bool inclusive, class Op>
  __device__ __forceinline__ Scanned<Partial<T, true>> by_vendor(T value) const {
    using Scan =
        std::conditional_t<team, vendor::ShapedScan<T, 1, Shape::threads, 1, Shape::raking, Op>,
                           vendor::ShapedScan<T, Shape::x, Shape::y, Shape::z, Shape::raking, Op>>;
    static_assert(sizeof(typename Scan::Storage) <= sizeof(storage_->scan));
    auto& storage = *reinterpret_cast<typename Scan::Storage*>(storage_->scan);
    T total;
    value = Scan::template scan<inclusive>(storage, value, neutral<Op, T>(), total);
    return {{value}, {value}, {total}};
  }

  // Each wave scans its own values, and every thread folds the waves' totals.
  template <bool inclusive, class Op>
  __device__ __forceinline__ Scanned<partial_t<Op, T>> by_waves(const T& value, const Op& op,
                                                                bool reverse) const {
    const int wave = rank() / wave_size();
    const int waves = divide_up(size(), wave_size());
    LaneMask lanes = first_lanes(Kokkos::min(size() - wave * wave_size(), wave_size()));
    if constexpr (team) lanes = vendor::ballot(lanes, threadIdx.x == 0) << threadIdx.x;
    const auto own = MaskedLanes{lanes}.scan<inclusive, false>(value, op, reverse);
    if ((!team || threadIdx.x == 0) && vendor::lane_id() == last_lane(lanes, reverse, 0)) {
      slots()[wave] = own.through.value;
    }
    __syncthreads();

    auto before = none<Op, T>();
    const T total = gpu::fold_wave_totals(slots(), waves, reverse, wave, op,
                                          [&](const T& prefix) { before = some<Op>(prefix); });
    return {join(op, before, own.before), join(op, before, own.through), some<Op>(total)};
  }

  // The first wave scans all the values in shared memory, each lane a run of them. That calls the
  // operator less often, but the other waves wait.
  template <class Op>
  __device__ __forceinline__ Scanned<partial_t<Op, T>> by_raking(const T& value, const Op& op,
                                                                 bool reverse) const {
    constexpr int threads = Shape::threads;
    const int run = divide_up(threads, wave_size()) | 1;  // odd, against bank conflicts
    const int rakers = divide_up(threads, run);
    const int place = reverse ? threads - 1 - rank() : rank();
    slots()[place] = value;
    __syncthreads();

    if (rank() < rakers) {
      T* const values = slots() + rank() * run;
      const int count = Kokkos::min(threads - rank() * run, run);
      T fold = values[0];
      for (int k = 1; k < count; ++k) fold = combine(op, fold, values[k]);
      auto running = MaskedLanes{first_lanes(rakers)}.scan<false, false>(fold, op, false).before;
      for (int k = 0; k < count; ++k) {
        running = join(op, running, some<Op>(values[k]));
        values[k] = running.value;
      }
    }
    __syncthreads();
    return {place > 0 ? some<Op>(slots()[place - 1]) : none<Op, T>(), some<Op>(slots()[place]),
            some<Op>(slots()[threads - 1])};
  }

  typename Shape::Storage* storage_;
};

}  // namespace ksscan::impl
