// Who runs one part of a pass: a thread or, on CUDA and HIP, a wave. A kernel is written once, for
// the lanes of a wave, and a thread is a wave of one lane.
#pragma once

#include "../impl_host/memory/streaming.hpp"
#include "arguments.hpp"

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#include "../impl_gpu/kernel.hpp"
#endif

namespace ksscan::impl {

// A pass on a GPU has blocks of so many threads, and so many of them to a multiprocessor.
inline constexpr int pass_threads = 256;
inline constexpr int block_parts = pass_threads / 32;  // a wave of 64 lanes takes two in turn
inline constexpr int pass_blocks = 6;  // on an H200, `reduce` is up to 1.1 times as fast as with 4
inline constexpr int pass_rounds = 8;  // there, `expand` is up to 1.17 times as fast as with 1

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
  KOKKOS_FORCEINLINE_FUNCTION static auto fold(const auto& /*op*/, auto value) { return value; }

  // Prefetches some way past element i of a View. From `end` on, another thread may be writing.
  KOKKOS_FORCEINLINE_FUNCTION static void prefetch([[maybe_unused]] const auto& function, Index i,
                                                   Index end) {
    if (i + 4096 >= end) return;
    if constexpr (Dense<std::decay_t<decltype(function)>>) {
      KOKKOS_IF_ON_HOST((host::prefetch(&function[i + 4096], 0);))
    }
  }
};

template <class Kernel, int blocks>
struct ByWave;  // in a build for CUDA or HIP

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
// All lanes make each call together.
struct Wave : Thread {
  static constexpr bool is_wave = true;

  __device__ __forceinline__ bool leads() const { return part == 0 && lane() == 0; }
  __device__ __forceinline__ static int size() { return vendor::wave_size(); }
  __device__ __forceinline__ static int lane() { return gpu::lane_index(); }
  __device__ __forceinline__ static vendor::LaneMask ballot(bool vote) {
    return vendor::ballot(vendor::all_lanes, vote);
  }
  __device__ __forceinline__ static int count(bool on) { return vendor::count_lanes(ballot(on)); }

  // On an H100, this makes `reduce` of short rows up to 1.3 times as fast.
  template <class F>
  __device__ __forceinline__ static void prefetch(const F& function, Index i, Index end) {
    if constexpr (Dense<F>) {
      if (i < end - 160) vendor::prefetch_sector(&function[i + 160]);
    }
  }

  // The wave's own shared memory, with so many values for each lane. `sync` orders its accesses.
  template <class T, int each>
  __device__ __forceinline__ static T* shared() {
    __shared__ __attribute__((aligned(16))) T values[pass_threads * each];
    return values + (gpu::thread_index() - lane()) * each;
  }
  __device__ __forceinline__ static void sync() { vendor::sync_lanes(vendor::all_lanes); }

  // Counts an arrival at the kth counter in a path's scratch, after the lane's earlier stores, and
  // returns their number. The launch's tag above the count makes that start at 0.
  __device__ __forceinline__ static unsigned arrive(const Scratch& scratch, Index k) {
    auto* const word = gpu::tagged_words(scratch) + k;
    atomicMax(word, vendor::Word{scratch.epoch * gpu::launch_tags} << 32);
    __threadfence();
    return static_cast<unsigned>(atomicAdd(word, 1)) + 1;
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
  __device__ __forceinline__ static auto fold(const auto& op, const auto& value) {
    return from(size() - 1, scan(op, value));
  }
};

// Calls kernel(Wave) on each wave of a launch.
template <class Kernel, int blocks>
struct ByWave {
  static constexpr int threads = pass_threads;
  static constexpr int min_blocks = blocks;

  Kernel kernel;

  // The shuffle tells the compiler that a wave's lanes have one part, which saves registers.
  __device__ __forceinline__ void operator()() const {
    const unsigned turns = Wave::size() / 32;
    const unsigned own = blockIdx.x * block_parts + Wave::from(0, gpu::wave_index()) * turns;
    for (unsigned k = 0; k < turns; ++k) kernel(Wave{{own + k, gridDim.x * block_parts}});
  }
};
#endif

// The same for the threads of a Kokkos::parallel_for. No store can change a copy's members.
template <class Kernel>
struct ByThread {
  Kernel kernel;
  Index parts;

  KOKKOS_FUNCTION void operator()(Index part) const { Kernel{kernel}(Thread{part, parts}); }
};

}  // namespace ksscan::impl
