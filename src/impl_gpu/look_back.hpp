// The look-back of a shared chain of columns: a tile publishes its totals, and gets its prefixes
// from the published totals of the tiles before it.
#pragma once

#include "block_scan.hpp"
#include "tile_state.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

// A reader is a wave, or as many waves as it takes to have a lane for each column. The readers
// divide the nodes among them, and so do the lanes of one column.
template <int threads, int max_radix_bits, class T, class Op>
struct LookBack {
  const TileState<T>& state;
  const Op& op;
  const Tiling& tiling;
  const Tile& tile;

  // Publishes the tile's totals: thread c passes that of column c. A tile that completes a node of
  // a higher level also sums and publishes that node.
  __device__ __forceinline__ void publish(const T& total) const {
    if (reader() != 0) return;
    if (lane() < tile.columns) state.publish(own_column(), tile.part, total);
    const int radix = state.radix();
#pragma unroll 1
    for (int level = 0; state.digit(tile.part, level) == radix - 1; ++level) {
      const int first = state.place(level, state.node(tile.part, level) + 1 - radix);
      const T value = fold(0, radix, divide_by_lanes(radix), [&](int k) { return first + k; });
      if (lane() < tile.columns) {
        state.publish(own_column(), state.place(level + 1, state.node(tile.part, level + 1)),
                      value);
      }
    }
  }

  // Lists the nodes that make up the tile's prefix. A barrier must follow.
  __device__ __forceinline__ void list_predecessors() const {
#pragma unroll 1
    for (int k = thread_index(); k < state.levels() * state.radix(); k += threads) {
      const int count =
          state.find_predecessor(tile.part, k, [&](int place) { list().places[k] = place; });
      if (k == 0) list().count = count;
    }
  }

  // Reads those nodes. Each reader leaves a partial prefix in the block's slots.
  __device__ __forceinline__ void fold_predecessors() const {
    const int count = list().count;
    const int share = lane_share(count);
    const int first = reader() * share * column_lanes();
    if (first >= count) return;
    const T value = fold(first, Kokkos::min(first + share * column_lanes(), count), share,
                         [&](int k) { return list().places[count - 1 - k]; });
    if (lane() < tile.columns) partial(reader(), lane()) = value;
  }

  // The tile's exclusive prefix. Requires a barrier after `fold_predecessors`.
  __device__ __forceinline__ T carry(int column) const {
    const int count = list().count;
    const int each = lane_share(count) * column_lanes();
    T value = partial(0, column);
#pragma unroll 1
    for (int k = 1; k * each < count; ++k) value = combine(op, value, partial(k, column));
    return value;
  }

 private:
  static constexpr int max_batch = sizeof(T) > 16 ? 1 : sizeof(T) <= 4 ? 8 : sizeof(T) <= 8 ? 4 : 2;

  static constexpr int max_predecessors = divide_up(30, max_radix_bits) << max_radix_bits;

  struct List {
    int count;
    int places[max_predecessors];
  };

  __device__ __forceinline__ static List& list() {
    __shared__ List storage;
    return storage;
  }

  __device__ __forceinline__ T& partial(int reader, int column) const {
    return block_slots<threads, T>()[reader * tiling.width.value() + column];
  }

  __device__ __forceinline__ int reader_bits() const {
    return Kokkos::max(tiling.width.bits(), vendor::wave_size() == 64 ? 6 : 5);
  }
  __device__ __forceinline__ int lane() const {
    return thread_index() & ((1 << reader_bits()) - 1);
  }
  __device__ __forceinline__ int reader() const { return thread_index() >> reader_bits(); }

  // The lanes of one column lie within the first 32, whatever the wave size.
  __device__ __forceinline__ int lane_bits() const {
    return Kokkos::max(5 - tiling.width.bits(), 0);
  }
  __device__ __forceinline__ int column_lanes() const { return 1 << lane_bits(); }
  __device__ __forceinline__ int divide_by_lanes(int count) const {
    return ((count - 1) >> lane_bits()) + 1;
  }

  // How many of `count` nodes a lane takes, if all readers take part.
  __device__ __forceinline__ int lane_share(int count) const {
    return static_cast<int>(divide_up<unsigned>(divide_by_lanes(count) << reader_bits(), threads));
  }

  __device__ __forceinline__ Word* own_column() const {
    return state.column_of(tile.chain, tiling.width.remainder(lane()));
  }

  // The lane folds the nodes at place(first) to place(last), and polls `batch` of them at once.
  template <int batch, class Place>
  __device__ __forceinline__ T fold_own(int first, int last, const Place& place) const {
    T value = placeholder<T>();
#pragma unroll 1
    for (int k = first; k <= last; k += batch) {
      int places[batch];
#pragma unroll
      for (int j = 0; j < batch; ++j) places[j] = place(Kokkos::min(k + j, last));
      Uninitialized<T, batch> nodes;
      state.await(own_column(), places, nodes);
      value = k == first ? nodes[0] : combine(op, value, nodes[0]);
#pragma unroll
      for (int j = 1; j < batch; ++j) {
        if (k + j <= last) value = combine(op, value, nodes[j]);
      }
    }
    return value;
  }

  // The reader folds the nodes at place(begin) to place(end - 1), `share` to a lane. Its first
  // lanes, one for each column, get the results.
  template <class Place>
  __device__ __forceinline__ T fold(int begin, int end, int share, const Place& place) const {
    const int first = begin + tiling.width.quotient(lane()) * share;
    const bool active = tiling.width.remainder(lane()) < tile.columns;
    const int last = active ? Kokkos::min(first + share, end) - 1 : -1;

    T value = max_batch == 1 || share == 1 ? fold_own<1>(first, last, place)
                                           : fold_own<max_batch>(first, last, place);
    rejoin_after_polling();
#pragma unroll 1
    for (int reach = 1; begin + reach * share < end; reach *= 2) {
      const T later = vendor::shuffle_down(vendor::all_lanes, value, reach * tiling.width.value());
      if (active && first + reach * share < end) value = combine(op, value, later);
    }
    return value;
  }
};

}  // namespace ksscan::impl::gpu
