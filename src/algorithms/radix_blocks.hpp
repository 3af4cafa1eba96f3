// A pass of the radix sort on CUDA and HIP. A block ranks each tile of its part and sorts it in
// shared memory, so that its stores coalesce.
#pragma once

#include "radix_sort.hpp"

namespace ksscan::impl {

template <class Pass>
struct RadixBlocks : Pass {
  using Entry = std::uint64_t;
  using Pass::from, Pass::to, Pass::counts, Pass::bits, Pass::bins, Pass::starts, Pass::digit,
      Pass::dropped;

  static constexpr int min_blocks = 3;  // on an H200 up to 1.3 times as fast as 4, which spills
  static constexpr int threads = pass_threads;  // each has one value of the digit
  static constexpr int items = 12;
  static constexpr int tile = threads * items;

  static Index blocks(Index work, Index processors) {
    return std::min(work / tile + 1, processors * min_blocks);
  }

  __device__ __forceinline__ void operator()() const {
    const Range own = Thread{blockIdx.x, gridDim.x}.share(this->length(), tile);
    const auto thread = static_cast<int>(threadIdx.x);
    if (!this->scatters) count_digits(own, thread);
    else if (this->begin_scatter(blockIdx.x + thread == 0, gridDim.x)) scatter(own, thread);
  }

  // Each wave has a stretch of the tile, and its lanes take turns in that. No branch separates the
  // loads of a whole tile, so they start together.
  __device__ __forceinline__ void load(Entry (&entries)[items], Index first, Index end,
                                       DataError& bad) const {
    const bool whole = end - first >= tile;
    first += (static_cast<int>(threadIdx.x) - Wave::lane()) * items + Wave::lane();
    const auto each = [&](const auto& get, Index count) {
#pragma unroll
      for (int k = 0; k < items; ++k)
        entries[k] = k * Wave::size() < count ? get(first + k * Wave::size()) : dropped;
    };
    const auto key_at = [&](Index i) { return static_cast<Entry>(this->key(i)); };
    if (from != nullptr) return each([&](Index i) { return from[i]; }, end - first);
    whole ? each(key_at, tile) : each(key_at, end - first);
#pragma unroll
    for (int k = 0; k < items; ++k) {
      const Index i = first + k * Wave::size();
      if (const auto key = static_cast<Index>(entries[k]); key >= bins) bad = {1, true, i, key};
      entries[k] = this->entry_of(i, entries[k]);
    }
  }

  __device__ __forceinline__ void count_digits(Range own, int thread) const {
    __shared__ unsigned histogram[threads];
    DataError bad;
    histogram[thread] = 0;
    __syncthreads();
    for (Index first = own.begin; first < own.end; first += tile) {
      Entry entries[items];
      load(entries, first, own.end, bad);
#pragma unroll
      for (int k = 0; k < items; ++k) {
        if (entries[k] != dropped) atomicAdd(&histogram[digit(entries[k])], 1U);
      }
    }
    __syncthreads();
    if (thread < 1 << bits) counts[thread * gridDim.x + blockIdx.x] = histogram[thread];
    const Index cleared = from != nullptr && to == nullptr ? bins : 0;
    for (Index bin = blockIdx.x * threads + thread; bin < cleared; bin += gridDim.x * threads)
      starts[bin] = 0;
    // This comes last, as on CUDA a lane that aborts spoils registers that its wave shares.
    if (bad.found) this->check(bad.place, bad.value);
  }

  __device__ __forceinline__ void scatter(Range own, int thread) const {
    __shared__ Entry sorted[tile];
    __shared__ int histograms[threads / 32][threads];  // by wave and digit
    __shared__ Index moves[threads];  // by digit, from a place in `sorted` to its slot
    __shared__ int sums[threads / 32];
    const int waves = threads / Wave::size();
    const int wave = thread / Wave::size();
    auto slot =
        static_cast<Index>(thread < 1 << bits ? counts[thread * gridDim.x + blockIdx.x] : 0);
    if (from == nullptr && to == nullptr && blockIdx.x == 0 && thread < bins) starts(thread, slot);

    for (Index first = own.begin; first < own.end; first += tile) {
      Entry entries[items];
      int ranks[items];
      DataError unused;
      load(entries, first, own.end, unused);
      for (int w = 0; w < waves; ++w) histograms[w][thread] = 0;
      __syncthreads();
#pragma unroll
      for (int k = 0; k < items; ++k) ranks[k] = rank_in_wave(entries[k], histograms[wave]);
      __syncthreads();

      // A scan of the counts gives the place in `sorted` of each digit and wave.
      int count = 0;
      for (int w = 0; w < waves; ++w) count += histograms[w][thread];
      int place = Wave::scan(Plus{}, count) - count;
      if (Wave::lane() == Wave::size() - 1) sums[wave] = place + count;
      __syncthreads();
      int present = 0;
      for (int w = 0; w < waves; present += sums[w++]) place += w == wave ? present : 0;
      moves[thread] = slot - place;
      slot += count;
      for (int w = 0; w < waves; ++w) {
        const int in_wave = histograms[w][thread];
        histograms[w][thread] = place;
        place += in_wave;
      }
      __syncthreads();
#pragma unroll
      for (int k = 0; k < items; ++k) {
        if (entries[k] != dropped)
          sorted[histograms[wave][digit(entries[k])] + ranks[k]] = entries[k];
      }
      __syncthreads();
#pragma unroll 4
      for (int j = thread; j < present; j += threads) {
        this->write(moves[digit(sorted[j])] + j, sorted[j]);
        if (from != nullptr && to == nullptr) count_key(sorted, j, present);
      }
    }
  }

  // How many of the wave's entries so far have this digit. A ballot for each bit finds the lanes.
  __device__ __forceinline__ int rank_in_wave(Entry entry, int* histogram) const {
    const int own = digit(entry);
    auto peers = vendor::ballot(vendor::all_lanes, entry != dropped);
#pragma unroll
    for (int bit = 0; bit < 8; ++bit) {
      if (bit >= bits) continue;
      const bool set = (own & 1 << bit) != 0;
      const auto with_bit = vendor::ballot(vendor::all_lanes, set);
      peers &= set ? with_bit : ~with_bit;
    }
    const int below = vendor::count_lanes(peers & ~(vendor::all_lanes << Wave::lane()));
    const int before = histogram[own];
    vendor::sync_lanes(vendor::all_lanes);
    if (entry != dropped && below == 0) histogram[own] = before + vendor::count_lanes(peers);
    vendor::sync_lanes(vendor::all_lanes);
    return before + below;
  }

  // After the last of several digits a tile is in the order of its keys. Each run of them adds its
  // length to the count of its bin, as its end less its begin.
  __device__ __forceinline__ void count_key(const Entry* sorted, int j, int present) const {
    const auto key = [&](int at) { return static_cast<Index>(sorted[at] >> this->index_bits); };
    const int begin = j > 0 && key(j - 1) != key(j) ? j : 0;
    const int end = j + 1 == present || key(j + 1) != key(j) ? j + 1 : 0;
    if (begin + end > 0)
      Kokkos::atomic_add(&starts[key(j)], static_cast<decltype(starts(0))>(end - begin));
  }
};

}  // namespace ksscan::impl
