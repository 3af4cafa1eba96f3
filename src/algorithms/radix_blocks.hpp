// A pass of the radix sort on CUDA and HIP. A block ranks each tile of its part and sorts it in
// shared memory, so that its stores coalesce.
#pragma once

#include "radix_sort.hpp"

namespace ksscan::impl {

template <class Pass>
struct RadixBlocks : Pass {
  using Entry = typename Pass::Entry;
  using Pass::from, Pass::to, Pass::bits, Pass::bins, Pass::starts, Pass::digit, Pass::key_of;

  static constexpr int threads = pass_threads;  // each has one value of the digit
  static constexpr int items = radix_tile / threads;
  static constexpr int tile = radix_tile;

  __device__ __forceinline__ void operator()(Wave /*wave*/) const {
    const Range own = Thread{blockIdx.x, gridDim.x}.share(this->length(), tile);
    const auto thread = static_cast<int>(threadIdx.x);
    auto* const counts = reinterpret_cast<unsigned*>(this->counts) + thread;
    if (!this->scatters) return count_digits(own, thread, counts);

    // The counts are 32-bit here, and by block. Each block sums them itself, which saves a launch.
    Index earlier = 0;
    Index all = 0;
#pragma unroll 16
    for (unsigned block = 0; block < (thread < 1 << bits ? gridDim.x : 0); ++block) {
      if (block == blockIdx.x) earlier = all;
      all += counts[block << bits];
    }
    Index slot = 0;
    const Index total = vendor::block_exclusive_scan<threads>(all, Plus{}, slot);
    if (!this->begin_scatter(blockIdx.x + thread == 0, total)) return;
    if (from == nullptr && to == nullptr && blockIdx.x == 0 && thread < bins) starts(thread, slot);
    for (Index first = own.begin, next = slot + earlier; first < own.end; first += tile)
      next += scatter({first, own.end}, thread, next);
  }

  // Each wave has a stretch of the tile, and its lanes take turns in that. No branch separates the
  // loads of a whole tile, so they start together. Calls see(index, key) in the first pass.
  __device__ __forceinline__ void load(Entry (&entries)[items], Range rest, const auto& see) const {
    const int place = (static_cast<int>(threadIdx.x) - Wave::lane()) * items + Wave::lane();
    const Index first = rest.begin + place;
    const auto each = [&](const auto& get, int count) {
#pragma unroll
      for (int k = 0; k < items; ++k)
        entries[k] = k * Wave::size() < count ? get(first + k * Wave::size()) : -1;
    };
    const auto key_at = [&](Index i) { return this->key(i); };
    const auto count = static_cast<int>(Kokkos::min<Index>(rest.length(), tile));
    if (from != nullptr) return each([&](Index i) { return from[i]; }, count - place);
    count == tile ? each(key_at, tile) : each(key_at, count - place);
    Index shifted = first << this->key_bits;
#pragma unroll
    for (int k = 0; k < items; ++k, shifted += Index{Wave::size()} << this->key_bits) {
      see(first + k * Wave::size(), entries[k]);
      entries[k] |= shifted;
    }
  }

  __device__ __forceinline__ void count_digits(Range own, int thread, unsigned* counts) const {
    __shared__ unsigned histogram[threads];
    DataError bad;
    histogram[thread] = 0;
    __syncthreads();
    for (Index first = own.begin; first < own.end; first += tile) {
      Entry entries[items];
      load(entries, {first, own.end}, [&](Index i, Index key) {
        if (key >= bins) bad = {1, true, i, key};
      });
#pragma unroll
      for (int k = 0; k < items; ++k) {
        if (entries[k] >= 0) atomicAdd(&histogram[digit(entries[k])], 1U);
      }
    }
    __syncthreads();
    if (thread < 1 << bits) counts[blockIdx.x << bits] = histogram[thread];
    const Index cleared = from != nullptr && to == nullptr ? bins : 0;
    for (Index bin = blockIdx.x * threads + thread; bin < cleared; bin += gridDim.x * threads)
      starts[bin] = 0;
    // This comes last, as on CUDA a lane that aborts spoils registers that its wave shares.
    if (bad.found) this->check(bad.place, bad.value);
  }

  // Scatters the first tile of `rest`. The thread's digit starts at `slot`; returns its count.
  __device__ __forceinline__ int scatter(Range rest, int thread, Index slot) const {
    __shared__ Entry sorted[tile];
    __shared__ int histograms[threads / 32][threads];  // by wave and digit
    __shared__ Index moves[threads];  // by digit, from a place in `sorted` to its slot
    const int waves = threads / Wave::size();
    int* const histogram = histograms[threadIdx.x / Wave::size()];

    Entry entries[items];
    int ranks[items];
    load(entries, rest, [](Index /*i*/, Index /*key*/) {});
    for (int w = 0; w < waves; ++w) histogram[w * Wave::size() + Wave::lane()] = 0;
    Wave::sync();
    if (bits > 4) rank_in_wave<8>(entries, ranks, histogram);
    else rank_in_wave<4>(entries, ranks, histogram);
    __syncthreads();

    // A scan of the counts gives the place in `sorted` of each digit and wave.
    int count = 0;
    int place = 0;
    for (int w = 0; w < waves; ++w) count += histograms[w][thread];
    const int present = vendor::block_exclusive_scan<threads>(count, Plus{}, place);
    moves[thread] = slot - place;
    for (int w = 0; w < waves; ++w) {
      const int in_wave = histograms[w][thread];
      histograms[w][thread] = place;
      place += in_wave;
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < items; ++k) {
      const int start = histogram[digit(entries[k])];
      if (entries[k] >= 0) sorted[start + ranks[k]] = entries[k];
    }
    __syncthreads();

    const auto each = [&](const auto& write) {
#pragma unroll 4
      for (int j = thread; j < present; j += threads) write(moves[digit(sorted[j])] + j, sorted[j]);
    };
    if (to != nullptr) each([&](Index at, Entry entry) { to[at] = entry; });
    else each([&](Index at, Entry entry) { this->write(at, entry); });
    if (from != nullptr && to == nullptr) count_keys(sorted, thread, present);
    return count;
  }

  // How many of the wave's earlier entries have the same digit. A ballot for each bit finds the
  // lanes.
  template <int most_bits>
  __device__ __forceinline__ void rank_in_wave(const Entry* entries, int* ranks,
                                               int* histogram) const {
#pragma unroll
    for (int k = 0; k < items; ++k) {
      const int own = digit(entries[k]);
      const auto peers = vendor::match<most_bits>(own) & Wave::ballot(entries[k] >= 0);
      ranks[k] = histogram[own] + vendor::count_lanes(peers & ~(vendor::all_lanes << Wave::lane()));
      Wave::sync();
      if (peers >> Wave::lane() == 1) histogram[own] = ranks[k] + 1;
      Wave::sync();
    }
  }

  // After the last of several digits a tile is in the order of its keys. Each run of them adds its
  // length to the count of its bin, as its end less its begin.
  __device__ __forceinline__ void count_keys(const Entry* sorted, int thread, int present) const {
    using Start = decltype(starts(0));
    for (int end = thread + 1; end <= present; end += threads) {
      const Index key = key_of(sorted[end - 1]);
      const Index next = end < present ? key_of(sorted[end]) : -1;
      if (key == next) continue;
      Kokkos::atomic_add(&starts[key], static_cast<Start>(end));
      if (next >= 0) Kokkos::atomic_sub(&starts[next], static_cast<Start>(end));
    }
  }
};

template <class Pass>
inline constexpr int blocks_of<RadixBlocks<Pass>> = radix_blocks;

}  // namespace ksscan::impl
