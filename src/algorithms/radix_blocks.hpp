// A pass of the radix sort on CUDA and HIP. A block counts a part of several tiles, but scatters
// one. It sorts that in shared memory, so that its stores coalesce, and the blocks beside it
// complete their sectors.
#pragma once

#include "radix_sort.hpp"

namespace ksscan::impl {

template <class Pass>
struct RadixBlocks : Pass {
  using Entry = typename Pass::Entry;
  using Pass::from, Pass::to, Pass::bits, Pass::bins, Pass::starts, Pass::digit, Pass::tile;

  static constexpr int threads = pass_threads;  // each has one value of the digit
  static constexpr int items = radix_tile / threads;

  __device__ __forceinline__ void operator()(Wave wave) const {
    if (wave.part % (Wave::size() / 32) > 0) return;  // a block works once
    this->scatters ? scatter(gpu::thread_index(), blockIdx.x) : count_digits(gpu::thread_index());
  }

  // Each wave has a stretch of the tile, and its lanes take turns in that. No branch separates the
  // loads of a whole tile, so they start together. Calls see(index, key) in the first pass.
  __device__ __forceinline__ void load(Entry (&entries)[items], Index number,
                                       const auto& see) const {
    const int stretch = tile / threads * Wave::size();
    const int place = gpu::wave_index() * stretch + Wave::lane();
    const Index first = number * tile + place;
    const auto each = [&](const auto& get, int count) {
#pragma unroll
      for (int k = 0; k < items; ++k)
        entries[k] = k * Wave::size() < count ? get(first + k * Wave::size()) : -1;
    };
    const auto key_at = [&](Index i) { return this->key(i); };
    const auto count =
        static_cast<int>(Kokkos::clamp<Index>(this->length() - number * tile, 0, tile));
    const int own = Kokkos::min(count - place, stretch);
    if (from != nullptr) return each([&](Index i) { return from[i]; }, own);
    count == radix_tile ? each(key_at, radix_tile) : each(key_at, own);
    Index shifted = first << this->key_bits;
#pragma unroll
    for (int k = 0; k < items; ++k, shifted += Index{Wave::size()} << this->key_bits) {
      see(first + k * Wave::size(), entries[k]);
      entries[k] |= shifted;
    }
  }

  __device__ __forceinline__ void count_digits(int thread) const {
    __shared__ unsigned histogram[threads];
    const bool owns = thread < 1 << bits;
    Index bad = -1;
    histogram[thread] = 0;
    for (int step = 0; step < this->tiles; ++step) {
      const Index number = Index{blockIdx.x} * this->tiles + step;
      Entry entries[items];
      load(entries, number, [&](Index i, Index key) { bad = key >= bins ? i : bad; });
      if (owns) this->earlier[(number << bits) + thread] = histogram[thread];
      __syncthreads();
#pragma unroll
      for (int k = 0; k < items; ++k) {
        if (entries[k] >= 0) atomicAdd(&histogram[digit(entries[k])], 1U);
      }
      __syncthreads();
    }
    if (owns && this->summed) this->counts[thread * gridDim.x + blockIdx.x] = histogram[thread];
    else if (owns) this->earlier[(blockIdx.x << bits) + thread] = histogram[thread];
    const Index cleared = from != nullptr && to == nullptr ? bins : 0;
    for (Index bin = blockIdx.x * threads + thread; bin < cleared; bin += gridDim.x * threads)
      starts[bin] = 0;
    // This comes last, as on CUDA a lane that aborts spoils registers that its wave shares.
    if (bad >= 0) this->check(bad, this->key(bad));
  }

  __device__ __forceinline__ void scatter(int thread, unsigned number) const {
    __shared__ Entry sorted[radix_tile];
    __shared__ int histograms[threads / 32][threads];  // by wave and digit
    __shared__ Index moves[threads];  // by digit, from a place in `sorted` to its slot
    const int waves = threads / Wave::size();
    int* const histogram = histograms[gpu::wave_index()];

    Entry entries[items];
    int ranks[items];
    const int value = thread & ((1 << bits) - 1);
    const std::uint64_t in_earlier_parts = this->counts[value * this->parts + number / this->tiles];
    const unsigned in_earlier_tiles = this->earlier[(Index{number} << bits) + value];
    std::uint64_t total = this->counts[this->parts << bits];
    load(entries, number, [](Index /*i*/, Index /*key*/) {});
    moves[thread] = static_cast<Index>(in_earlier_parts + in_earlier_tiles);
    if (!this->summed) total = sum_counts(value, number, moves[thread]);
    if (from == nullptr && to == nullptr && number == 0 && thread < bins)
      starts(thread, moves[thread]);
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
    moves[thread] -= place;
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

    if (!this->begin_scatter(number + thread == 0, static_cast<Index>(total))) return;
    const auto each = [&](const auto& write) {
#pragma unroll 4
      for (int j = thread; j < present; j += threads) write(moves[digit(sorted[j])] + j, sorted[j]);
    };
    if (to != nullptr) each([&](Index at, Entry entry) { to[at] = entry; });
    else each([&](Index at, Entry entry) { this->write(at, entry); });
    if (from != nullptr && to == nullptr) count_keys(sorted, thread, present);
  }

  // Finds the slot of the tile's first entry with that digit, and returns the number of entries.
  __device__ __forceinline__ int sum_counts(int value, unsigned number, Index& slot) const {
    int in_earlier = 0, in_all = 0, lower = 0;
    for (unsigned first = 0; first < gridDim.x; first += 16) {
#pragma unroll
      for (unsigned j = 0, k = first; j < 16; ++j, ++k) {
        const int count = this->earlier[(Kokkos::min(k, gridDim.x - 1) << bits) + value];
        in_earlier += k < number ? count : 0;
        in_all += k < gridDim.x ? count : 0;
      }
    }
    if (gpu::thread_index() != value) in_all = 0;
    const int total = vendor::block_exclusive_scan<threads>(in_all, Plus{}, lower);
    slot = lower + in_earlier;
    return total;
  }

  // How many of the wave's earlier entries have the same digit. A ballot for each bit finds the
  // lanes.
  template <int most_bits>
  __device__ __forceinline__ void rank_in_wave(const Entry* entries, int* ranks,
                                               int* histogram) const {
#pragma unroll
    for (int k = 0; k < items; ++k) {
      if (k * threads >= tile) continue;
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
      const Index key = this->key_of(sorted[end - 1]);
      const Index next = end < present ? this->key_of(sorted[end]) : -1;
      if (key == next) continue;
      Kokkos::atomic_add(&starts[key], static_cast<Start>(end));
      if (next >= 0) Kokkos::atomic_sub(&starts[next], static_cast<Start>(end));
    }
  }
};

}  // namespace ksscan::impl
