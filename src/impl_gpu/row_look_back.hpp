// The look-back of a shared chain of one line. A wave reads a whole level of the tree at once.
#pragma once

#include "../problem/algebra.hpp"
#include "tile_state.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

template <int threads, int radix_bits, class T, class Op>
class RowLookBack {
 public:
  __device__ __forceinline__ RowLookBack(const TileState<T>& tile_state, const Op& op,
                                         const Tile& tile)
      : state_(tile_state), op_(op), chain_(tile.chain), part_(tile.part) {}

  // Publishes the tile's total, which thread 0 passes. A tile that completes a node of a higher
  // level also sums and publishes that node.
  __device__ __forceinline__ void publish(const T& total) const {
    if (wave_index() != 0) return;
    T value = total;
#pragma unroll 1
    for (int level = 0;; ++level) {
      if (lane_index() == 0) state_.publish(words(), state_.place(level, node(level)), value);
      if (siblings(level) != radix - 1) return;
      value = fold(level, radix);
    }
  }

  // Sums the tile's earlier siblings on each level.
  __device__ __forceinline__ void fold_predecessors() const {
#pragma unroll 1
    for (int level = wave_index(); level < state_.levels();
         level += threads / vendor::wave_size()) {
      if (siblings(level) == 0) continue;
      const T value = fold(level, siblings(level));
      if (lane_index() == 0) level_sums()[level] = value;
    }
  }

  // The tile's exclusive prefix. Requires a barrier after `fold_predecessors`.
  __device__ __forceinline__ T carry(int /*column*/ = 0) const {
    int level = (static_cast<int>(__ffs(part_)) - 1) / radix_bits;
    T value = level_sums()[level];
#pragma unroll 1
    while (++level < state_.levels()) {
      if (siblings(level) > 0) value = combine(op_, level_sums()[level], value);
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

  __device__ __forceinline__ int node(int level) const { return part_ >> (level * radix_bits); }
  __device__ __forceinline__ int siblings(int level) const { return node(level) & (radix - 1); }
  __device__ __forceinline__ Word* words() const { return state_.column_of(chain_, 0); }

  // The wave folds the first `count` nodes under the tile's parent, and lane 0 gets the result.
  __device__ __forceinline__ T fold(int level, int count) const {
    const int lane = lane_index();
    Uninitialized<T, 1> own{};
    if (lane < count) {
      const int places[] = {state_.place(level, (node(level) & -radix) + lane)};
      state_.await(words(), places, own);
    }
    rejoin_after_polling();
#pragma unroll 1
    for (int reach = 1; reach < count; reach *= 2) {
      const T later = vendor::shuffle_down(vendor::all_lanes, own[0], reach);
      if (lane + reach < count) own[0] = combine(op_, own[0], later);
    }
    return own[0];
  }

  const TileState<T>& state_;
  const Op& op_;
  int chain_;
  int part_;
};

}  // namespace ksscan::impl::gpu
