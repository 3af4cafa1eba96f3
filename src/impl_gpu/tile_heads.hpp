// The segments of one tile. Its block finds their heads while the tile loads, and keeps them as
// bits in shared memory.
//
// Segments with seeds or totals of their own get one more array, with a slot for each element. A
// thread for each segment puts its seed at its head, the scan leaves each element's result, and
// that thread takes the last of them. So the scan never needs a segment's number.
#pragma once

#include <cstdint>

#include "../problem/segmented.hpp"
#include "tiling.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// The shared memory that a problem's segments take for each slot of a tile.
template <class P>
struct SegmentBytes {
  static constexpr int flag_bits = 0;
  static constexpr int value = 0;   // of a seed or total, with offsets
  static constexpr int seeds = 0;   // in each buffer
  static constexpr int totals = 0;  // once, if they cannot share the slots of seeds
};
template <class P>
  requires is_flagged<typename P::Acc>
struct SegmentBytes<P> {
  using Heads = decltype(P::source.segments.heads);

  static constexpr int value = ByKeys<Heads> ? 0 : sizeof(P::Acc::value);
  static constexpr int flag_bits = requires { requires Heads::for_each_line; } ? 8 : 1;
  static constexpr int seeds = Heads::ends == SegmentEnds::both ? value : 0;
  static constexpr int totals = Heads::ends == SegmentEnds::totals ? value : 0;
};

template <class P>
struct TileHeads {
  using T = decltype(P::Acc::value);
  using Heads = decltype(P::source.segments.heads);

  const P& problem;
  const Tiling& tiling;
  const Tile& tile;
  Index* range;  // the first and end of some segments that cover the tile. The flags follow.
  T* slots;

  __device__ __forceinline__ Slotted<T> position(Index line, Index i) const {
    const auto own = static_cast<int>(line - tile.line);
    const auto row = static_cast<int>(i - tile.first);
    const int bit = row + (for_each_line ? own * 8 * line_bytes() : 0);
    const std::uint32_t* const word = words() + (bit >> 5);
    return {{line, i, word[0] >> (bit & 31) | word[1] << 1 << (31 - (bit & 31))},
            slot(own, row),
            tiling.backwards ? -tiling.pitch : tiling.pitch};
  }

  // The first step for offsets. A wave searches for each end of the tile until few segments are
  // left. Neighbours get the same answer for the end that they share, so some tile visits and tests
  // each segment whatever the offsets hold.
  template <int threads>
  __device__ __forceinline__ void find_range() const {
    const Heads& heads = problem.source.segments.heads;
    const int lanes = vendor::wave_size();
    const int few = tile.lines > 1 && Heads::ends != SegmentEnds::none ? 1 : threads / 2;
    for (int k = thread_index(); k <= tile.span / 32; k += threads) words()[k] = 0;
#pragma unroll 1
    for (int side = wave_index(); side < 2; side += threads / lanes) {
      const Index offset = lowest() + side * tile.span;
      Index first = 0;
      Index left = heads.count;
      while (left > few && offset > 0 && offset < tiling.length) {
        left = divide_up<std::uint64_t>(left, 2 * lanes);
        const auto lower = [&](int probe) {
          return heads[Kokkos::min(first + probe * left, heads.count)] < offset;
        };
        const bool votes[] = {lower(lane_index() + 1), lower(lane_index() + 1 + lanes)};
        for (const bool vote : votes)
          first += left * vendor::count_lanes(vendor::ballot(vendor::all_lanes, vote));
        first = Kokkos::min(first, heads.count);
      }
      if (lane_index() == 0) range[side] = Kokkos::min(first + side * left, heads.count);
    }
  }

  // For a tile of up to `items` for each thread. A barrier must follow.
  template <int threads, int items, int prefetch_tiles>
  __device__ __forceinline__ void mark() const {
    const auto& segments = problem.source.segments;
    if constexpr (ByKeys<Heads>) {
      const auto in_batches = [&](auto step) {
        fill_bytes<threads, divide_up(items, 8)>([&](Index line, Index i) {
          return segments.heads.template flags<decltype(step)::value>(problem.shape, line, i);
        });
      };
      if (segments.mask.words == nullptr && tile.lines == 1 && tile.first > 0 &&
          tile.span % 8 == 0) {
        const Index step = segments.heads.keys.layout.step;
        if (step == 1) return in_batches(std::integral_constant<int, 1>());
        if (step == -1) return in_batches(std::integral_constant<int, -1>());
      }
      fill_bytes<threads, 1>([&](Index line, Index i) { return segments.position(line, i).heads; });
    } else {
      __syncthreads();
      const bool seeds = Heads::ends == SegmentEnds::both && segments.inner.source.seeds_vary();
      Index suspect = -1;
      for_each_segment<threads, 5>(seeds, [&](Index k, Index low, Index high, int line) {
        if (high < low) suspect = k;
        const int row = row_of(segments.heads.reverse ? high - 1 : low);
        if (row < 0 || high <= low) return;
        if (line == 0) atomicOr(words() + (row >> 5), 1U << (row & 31));
        if (seeds) construct(slot(line, row), segments.inner.seed(inner_line(line, k)));
      });
      if constexpr (prefetch_tiles > 0) prefetch(prefetch_tiles);
      const bool tests_ends = tile.first == 0 && thread_index() == 0;
#pragma unroll 1
      for (int k = suspect < 0 ? 2 : 0; k < (tests_ends ? 4 : 2); ++k)
        segments.heads(k < 2 ? suspect + k : (k - 2) * segments.heads.count);
    }
  }

  // Requires a barrier after the scan. An empty segment belongs to the tile that it lies in.
  template <int threads>
  __device__ __forceinline__ void write_totals() const {
    if constexpr (Heads::ends != SegmentEnds::none) {
      const auto& inner = problem.source.segments.inner;
      if (!inner.sink.wants_total()) return;
      const bool reverse = problem.source.segments.heads.reverse;
      for_each_segment<threads, 3>(true, [&](Index k, Index low, Index high, int line) {
        const bool empty = high <= low;
        const int row = row_of(empty     ? Kokkos::min(low, tiling.length - 1)
                               : reverse ? low
                                         : high - 1);
        if (row < 0) return;
        if (empty) inner.finish_empty(inner_line(line, k));
        else inner.finish(inner_line(line, k), *slot(line, row));
      });
    }
  }

 private:
  static constexpr bool for_each_line = SegmentBytes<P>::flag_bits > 1;

  __device__ __forceinline__ std::uint32_t* words() const {
    return reinterpret_cast<std::uint32_t*>(range + 2);
  }
  __device__ __forceinline__ int line_bytes() const { return (tile.span + 7) >> 3; }

  // The least offset within the tile.
  __device__ __forceinline__ Index lowest() const {
    return problem.source.segments.heads.reverse ? tiling.length - tile.first - tile.span
                                                 : tile.first;
  }

  // Of the element at that offset, or -1 outside the tile.
  __device__ __forceinline__ int row_of(Index offset) const {
    const auto above = static_cast<std::uint64_t>(offset) - lowest();
    if (above >= static_cast<unsigned>(tile.span)) return -1;
    return static_cast<int>(problem.source.segments.heads.reverse ? tile.span - 1 - above : above);
  }

  __device__ __forceinline__ T* slot(int line, int row) const {
    return slots + tiling.slot_of(line) +
           (tiling.backwards ? tile.span - 1 - row : row) * tiling.pitch;
  }

  __device__ __forceinline__ Index inner_line(int line, Index segment) const {
    return tile.line + line + problem.source.segments.lines * segment;
  }

  // Sets each byte of the flags to flags(its line, its first element). A thread does all the loads
  // of a batch before its first store.
  template <int threads, int batch, class Flags>
  __device__ __forceinline__ void fill_bytes(const Flags& flags) const {
    const int count = (for_each_line ? tile.lines : 1) * line_bytes();
    auto* const bytes = reinterpret_cast<unsigned char*>(words());
#pragma unroll 1
    for (int first = thread_index(); first < count; first += batch * threads) {
      std::uint32_t values[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const int byte = Kokkos::min(first + k * threads, count - 1);
        const int line = for_each_line ? byte / line_bytes() : 0;
        values[k] = flags(tile.line + line, tile.first + 8 * (byte - line * line_bytes()));
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (first + k * threads < count) bytes[first + k * threads] = values[k];
      }
    }
  }

  // Brings the offsets of a later tile into L2, if its segments are about as long as these.
  __device__ __forceinline__ void prefetch(int tiles) const {
    const Heads& heads = problem.source.segments.heads;
    const Index ahead = (range[1] - range[0]) * (heads.reverse ? -tiles : tiles);
    const Index k = range[0] + thread_index() * Index{128 / sizeof(*heads.offsets.data)};
    if (k < range[1] && k + ahead >= 0 && k + ahead < heads.count)
      vendor::prefetch_sector(heads.offsets.data + (k + ahead) * heads.offsets.layout.step);
  }

  // Calls visit(segment, its two offsets, line) for the range, on the tile's first line or on
  // `all_lines`. A thread loads the offsets of a batch together.
  template <int threads, int batch>
  __device__ __forceinline__ void for_each_segment(bool all_lines, const auto& visit) const {
    const Heads& heads = problem.source.segments.heads;
    const int lines = all_lines ? tile.lines : 1;
    const int line_bits = 32 - static_cast<int>(__clz(Kokkos::min(lines, int{threads}) - 1));
    const int step = threads >> line_bits;
    const Index end = range[1];
#pragma unroll 1
    for (Index first = range[0] + (thread_index() >> line_bits); first < end;
         first += batch * step) {
      const auto left = static_cast<int>(Kokkos::min<Index>(end - first, batch * step));
      Index offsets[batch][2] = {};
#pragma unroll
      for (int k = 0; k < 2 * batch; ++k) {
        if (k / 2 * step < left) offsets[k / 2][k % 2] = heads[first + k / 2 * step + k % 2];
      }
#pragma unroll 1
      for (int line = thread_index() & ((1 << line_bits) - 1); line < lines; line += threads) {
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          if (k * step < left) visit(first + k * step, offsets[k][0], offsets[k][1], line);
        }
      }
    }
  }
};

}  // namespace ksscan::impl::gpu
