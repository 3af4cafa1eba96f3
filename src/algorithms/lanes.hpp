// Who runs one part of a pass: a thread or, on CUDA and HIP, a wave. A kernel is written once, for
// the lanes of a wave, and a thread is a wave of one lane.
#pragma once

#include "../arguments/ranges.hpp"

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#include "../impl_gpu/vendor.hpp"
#endif

namespace ksscan::impl {

// A pass on a GPU has blocks of so many threads, and so many of them to a multiprocessor.
inline constexpr int pass_threads = 256;
inline constexpr int pass_blocks = 6;  // on an H200, `reduce` is about 1.3 times as fast as with 4

struct Thread {
  static constexpr bool is_wave = false;

  Index part;
  Index parts;

  // This part's share of so much work, in whole units.
  KOKKOS_FORCEINLINE_FUNCTION Range share(Index work, Index unit = 1) const {
    const Index each = divide_up(work, parts * unit) * unit;
    return {Kokkos::min(part * each, work), Kokkos::min(part * each + each, work)};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool leads() const { return part == 0; }  // in the whole pass
  KOKKOS_FORCEINLINE_FUNCTION static int size() { return 1; }
  KOKKOS_FORCEINLINE_FUNCTION static int lane() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION static int count(bool vote) { return vote ? 1 : 0; }
};

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
// All lanes make each call together.
struct Wave : Thread {
  static constexpr bool is_wave = true;

  __device__ __forceinline__ bool leads() const { return part == 0 && lane() == 0; }
  __device__ __forceinline__ static int size() { return vendor::wave_size(); }
  __device__ __forceinline__ static int lane() { return static_cast<int>(threadIdx.x % size()); }
  __device__ __forceinline__ static int count(bool vote) {
    return vendor::count_lanes(vendor::ballot(vendor::all_lanes, vote));
  }

  template <class T>
  __device__ __forceinline__ static T from(int source, const T& value) {
    return vendor::shuffle_from(vendor::all_lanes, value, source);
  }

  // Folds the lane's value onto those of so many `earlier` lanes, whose reach is one less each.
  template <class T, class Op>
  __device__ __forceinline__ static T scan(const Op& op, T value, int earlier = lane()) {
    for (int distance = 1; distance < size(); distance *= 2) {
      const T before = vendor::shuffle_up(vendor::all_lanes, value, distance);
      if (earlier >= distance) value = combine(op, before, value);
    }
    return value;
  }

  // Spreads items evenly over the lanes. Each lane owns those from the `end` of the lane before, or
  // from `begin`, up to its own. Calls visit(item, its owner, whether it exists).
  __device__ __forceinline__ static void spread(int begin, int end, const auto& visit) {
    const int last_end = from(size() - 1, end);
    for (int item = begin - begin % size() + lane(); item - lane() < last_end; item += size()) {
      int owner = 0;
      for (int step = size() / 2; step > 0; step /= 2)
        owner += from(owner + step - 1, end) <= item ? step : 0;
      visit(item, owner, item >= begin && item < last_end);
    }
  }
};

template <class Kernel, int bound = vendor::min_blocks_bound<pass_threads, Kernel::min_blocks>>
static __global__ __launch_bounds__(pass_threads, bound) void run_pass(
    KSSCAN_IMPL_KERNEL_ARGUMENT Kernel kernel) {
  vendor::await_earlier_work();
  kernel();
}

// Calls kernel() on each thread of so many blocks.
template <class Queue, class Kernel>
static void launch_blocks(const Queue& queue, Index blocks, Kernel kernel) {
  const auto* const function = reinterpret_cast<const void*>(run_pass<Kernel>);
  vendor::use_device(queue.device);
  vendor::prepare_atomics(queue.stream);
  static const auto prepared = vendor::prepare(function, queue.device, pass_threads, 0);
  vendor::launch(function, static_cast<unsigned>(blocks), pass_threads, 0, prepared.early,
                 queue.stream, &kernel);
}
#endif

// Calls a kernel for each part: from a Kokkos::parallel_for, or from the waves of a launch.
template <class Kernel>
struct ByPart {
  static constexpr int min_blocks = pass_blocks;

  Kernel kernel;
  Index parts;

  KOKKOS_FUNCTION void operator()(Index part) const { kernel(Thread{part, parts}); }

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  __device__ __forceinline__ void operator()() const {
    const int waves = pass_threads / Wave::size();
    Index part = Index{blockIdx.x} * waves + threadIdx.x / Wave::size();
    for (; part < parts; part += Index{gridDim.x} * waves) kernel(Wave{{part, parts}});
  }
#endif
};

}  // namespace ksscan::impl
