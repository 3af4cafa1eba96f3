// The look-back of a shared chain: a tile publishes its totals, and gets its prefixes from the
// published totals of the tiles before it.
#pragma once

#include <algorithm>

#include "block_scan.hpp"
#include "tile_state.hpp"

namespace ksscan::impl::gpu {

// A reader folds the tile's earlier siblings on a level of the tree. If `by_wave`, the chain has
// one column, and a reader is a wave with a lane for each sibling. Otherwise it has a thread for
// each column, and takes a few levels if there are more than readers.
template <int threads, int radix_bits, bool by_wave, class T, class Op>
struct LookBack {
  const TileState<T>& state;
  const Op& op;
  const Tile& tile;
  int column_bits = 0;  // of the last column of a full tile

  // Publishes the tile's totals, which the first reader's threads pass. A tile that completes a
  // node of a higher level also sums and publishes that node.
  __device__ __forceinline__ void publish(T total) const {
    if (reader() == 0 && has_column()) {
#pragma unroll 1
      for (int level = 0;; ++level) {
        if (holds(radix - 1)) state.publish(words(), state.place(level, node(level)), total);
        if (siblings(level) != radix - 1) break;
        const T earlier = fold_siblings(level);
        if (holds(radix - 1)) total = combine(op, earlier, total);
      }
    }
    rejoin_after_polling();
  }

  // The readers fold the tile's earlier siblings. A barrier must follow.
  __device__ __forceinline__ void fold_predecessors() const {
    const int end = has_column() ? state.levels() : 0;
#pragma unroll 1
    for (int k = reader(); k * share() < end; k += by_wave ? threads / vendor::wave_size() : end) {
      if (siblings(k * share(), share()) == 0) continue;
      const T value = fold_siblings(k * share(), share());
      if (holds(siblings(k))) slot(k, column()) = value;
    }
    rejoin_after_polling();
  }

  // The tile's exclusive prefix.
  __device__ __forceinline__ T carry(int of_column) const {
    bool any = false;
    T value = placeholder<T>();
#pragma unroll 1
    for (int k = 0, rest = tile.part; rest > 0; ++k, rest >>= share() * radix_bits) {
      if ((rest & ((1 << share() * radix_bits) - 1)) != 0) prepend(slot(k, of_column), value, any);
    }
    return value;
  }

 private:
  static constexpr int radix = 1 << radix_bits;
  static_assert(radix <= 32);
  // The nodes that a thread polls at once. More would make the kernel spill.
  static constexpr int batch = by_wave ? 1 : std::clamp(9 / Words<T>::count, 1, 8);

  __device__ __forceinline__ int node(int level) const { return tile.part >> (level * radix_bits); }
  // The tile's earlier siblings on so many levels from `level` on, counted in nodes of the lowest.
  __device__ __forceinline__ int siblings(int level, int levels = 1) const {
    return node(level) & ((1 << levels * radix_bits) - 1);
  }

  __device__ __forceinline__ int reader() const {
    return by_wave ? vendor::uniform(wave_index()) : thread_index() >> column_bits;
  }
  __device__ __forceinline__ int column() const {
    return thread_index() & ((1 << column_bits) - 1);
  }
  __device__ __forceinline__ bool has_column() const { return by_wave || column() < tile.columns; }
  // Whether the thread gets the fold of so many siblings.
  __device__ __forceinline__ bool holds(int count) const {
    return !by_wave || lane_index() == count - 1;
  }
  __device__ __forceinline__ Word* words() const { return state.column_of(tile.chain, column()); }

  // The levels of each reader.
  __device__ __forceinline__ int share() const {
    return by_wave ? 1 : ((state.levels() - 1) << column_bits) / unsigned{threads} + 1;
  }

  __device__ __forceinline__ T& slot(int of_reader, int of_column) const {
    return block_slots<(by_wave ? divide_up(30, radix_bits) : threads),
                       T>()[(of_reader << column_bits) + of_column];
  }

  __device__ __forceinline__ void prepend(const T& earlier, T& value, bool& any) const {
    value = any ? combine(op, earlier, value) : earlier;
    any = true;
  }

  // There are some. A thread goes from the latest to the earliest, and its batches span levels.
  __device__ __forceinline__ T fold_siblings(int level, int levels = 1) const {
    int left = siblings(level, levels);
    int place = state.place(level, node(level));
    Uninitialized<T, batch> nodes{};
    int places[batch];
    if constexpr (by_wave) {
      places[0] = place - left + lane_index();
      if (lane_index() < left) state.await(words(), places, nodes);
      rejoin_after_polling();
      constexpr bool unrolls = vendor::has_dpp && sizeof(T) <= 8;
      return scan_wave<(unrolls ? 6 : 1)>(op, nodes[0], lane_index() < left,
                                          unrolls ? radix : left);
    } else {
      T value = nodes[0];
#pragma unroll 1
      for (bool any = false; left > 0;) {
        int count = 0;
#pragma unroll
        for (int j = 0; j < batch; places[j++] = place) {
          if (left == 0) continue;
#pragma unroll 1
          for (; (left & (radix - 1)) == 0; left >>= radix_bits)
            ++level, place = state.place(level, node(level));
          --left, --place, ++count;
        }
        state.await(words(), places, nodes);
#pragma unroll
        for (int j = 0; j < batch; ++j) {
          if (j < count) prepend(nodes[j], value, any);
        }
      }
      return value;
    }
  }
};

}  // namespace ksscan::impl::gpu
