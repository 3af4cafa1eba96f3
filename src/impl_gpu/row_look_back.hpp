// The look-back of a shared chain of one line. A wave reads a whole level of the tree at once.
#pragma once

#include "tile_state.hpp"
#include "wave_scan.hpp"

namespace ksscan::impl::gpu {

template <int threads, int radix_bits, class T, class Op>
struct RowLookBack {
  const TileState<T>& state;
  const Op& op;
  int chain;
  int part;

  // Publishes the tile's total, which every thread passes. A tile that completes a node of a higher
  // level also sums and publishes that node.
  __device__ __forceinline__ void publish(const T& total) const {
    if (vendor::uniform(wave_index()) != 0) return;
    KSSCAN_IMPL_RUNS(-1, 0);
    T value = total;
#pragma unroll 1
    for (int level = 0;; ++level) {
      if (lane_index() == radix - 1) state.publish(words(), state.place(level, node(level)), value);
      if (siblings(level) != radix - 1) return;
      KSSCAN_IMPL_RUNS(0, 0);
      value = fold(level, radix, value);
    }
  }

  // Sums the tile's earlier siblings on each level.
  __device__ __forceinline__ void fold_predecessors() const {
#pragma unroll 1
    for (int level = vendor::uniform(wave_index()); level < state.levels();
         level += threads / vendor::wave_size()) {
      if (siblings(level) == 0) continue;
      const T value = fold(level, siblings(level), placeholder<T>());
      if (lane_index() == siblings(level) - 1) level_sums()[level] = value;
    }
  }

  // The tile's exclusive prefix. Requires a barrier after `fold_predecessors`.
  __device__ __forceinline__ T carry(int /*column*/ = 0) const {
    int level = (static_cast<int>(__ffs(part)) - 1) / radix_bits;
    T value = level_sums()[level];
#pragma unroll 1
    while (++level < state.levels()) {
      KSSCAN_IMPL_RUNS(2, 0);
      if (siblings(level) > 0) value = combine(op, level_sums()[level], value);
    }
    return value;
  }

 private:
  static constexpr int radix = 1 << radix_bits;
  static_assert(radix <= 32);

  __device__ __forceinline__ static auto& level_sums() {
    __shared__ Uninitialized<T, divide_up(30, radix_bits)> storage;
    return storage;
  }

  __device__ __forceinline__ int node(int level) const { return part >> (level * radix_bits); }
  __device__ __forceinline__ int siblings(int level) const { return node(level) & (radix - 1); }
  __device__ __forceinline__ Word* words() const { return state.column_of(chain, 0); }

  // The wave folds the first `count` nodes under the tile's parent, and the last of as many lanes
  // gets the result. That lane has the tile's `own` node, if it is among them.
  __device__ __forceinline__ T fold(int level, int count, const T& own) const {
    const int lane = lane_index();
    Uninitialized<T, 1> nodes;
    nodes[0] = own;
    if (lane < siblings(level)) {
      const int places[] = {state.place(level, (node(level) & -radix) + lane)};
      state.await(words(), places, nodes);
    }
    rejoin_after_polling();
    return scan_wave<(sizeof(T) <= 8 ? 6 : 1)>(op, nodes[0], lane < count,
                                               sizeof(T) <= 8 ? radix : count);
  }
};

}  // namespace ksscan::impl::gpu
