// The look-back of a shared chain: a tile publishes its total, and gets its prefix from the
// published totals of the tiles before it.
#pragma once

#include "block_scan.hpp"
#include "tile_state.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

template <int threads, int max_width, class T, class Op>
class LookBack {
 public:
  __device__ __forceinline__ LookBack(const TileState<T>& tile_state, const Op& op,
                                      const Tiling& tiling, const Tile& tile)
      : state_(tile_state), op_(op), width_(tiling.width), tile_(tile) {}

  // Publishes the tile's totals: thread c passes that of column c. A tile that completes a node of
  // a higher level also sums and publishes that node.
  __device__ __forceinline__ void publish(const T& total) const {
    if (wave() != 0) return;
    if (lane() < tile_.columns) state_.publish(tile_.chain, 0, tile_.part, lane(), total);
#pragma unroll 1
    for (int level = 0; state_.digit(tile_.part, level) == state_.radix() - 1; ++level) {
      fold(level, state_.radix(), [&](int column, const T& value) {
        state_.publish(tile_.chain, level + 1, state_.node(tile_.part, level + 1), column, value);
      });
    }
  }

  // Reads the totals before this tile. The waves divide the tree's levels among them, and each
  // leaves a partial prefix in shared memory.
  __device__ __forceinline__ void fold_predecessors() const {
    const int share = levels_per_wave();
    bool first = true;
#pragma unroll 1
    for (int level = Kokkos::min((wave() + 1) * share, state_.levels());
         level-- > wave() * share;) {
      const int count = state_.digit(tile_.part, level);
      if (count == 0) continue;
      fold(level, count, [&](int column, const T& value) {
        T& slot = partial(wave(), column);
        slot = first ? value : combine(op_, slot, value);
      });
      first = false;
    }
  }

  // A bit for each wave that produces a partial prefix in `fold_predecessors`.
  __device__ __forceinline__ unsigned look_back_waves() const {
    const int bits = state_.bits(levels_per_wave());
    unsigned waves = 0;
#pragma unroll 1
    for (unsigned rest = tile_.part, wave = 1; rest != 0; rest >>= bits, wave *= 2) {
      if (rest % (1U << bits) != 0) waves |= wave;
    }
    return waves;
  }

  // The tile's exclusive prefix. Requires a barrier after `fold_predecessors`, and `waves` != 0.
  __device__ __forceinline__ T carry(unsigned waves, int column) const {
    const auto next = [&]() -> const T& {
      const int lowest = __ffs(static_cast<int>(waves)) - 1;
      waves &= waves - 1;
      return partial(lowest, column);
    };
    T value = next();
#pragma unroll 1
    while (waves != 0) value = combine(op_, next(), value);
    return value;
  }

 private:
  static constexpr int batch = sizeof(T) <= 8 ? 4 : 1;  // nodes that a lane polls at once

  __device__ __forceinline__ static int lane() { return thread_index() % vendor::wave_size(); }
  __device__ __forceinline__ static int wave() { return thread_index() / vendor::wave_size(); }

  __device__ __forceinline__ int levels_per_wave() const {
    return divide_up(state_.levels(), threads / vendor::wave_size());
  }

  __device__ __forceinline__ static T& partial(int wave, int column) {
    __shared__ Uninitialized<T, threads / 32 * max_width> storage;
    return storage[wave * max_width + column];
  }

  // The wave folds the first `count` siblings of the tile's node. Its first lanes, one for each
  // column, call done(column, total).
  template <class Done>
  __device__ __forceinline__ void fold(int level, int count, const Done& done) const {
    const int column = width_.remainder(lane());
    const int share = state_.lane_share();
    const int first = width_.quotient(lane()) * share;
    const int end = column < tile_.columns ? Kokkos::min(first + share, count) : 0;
    const int first_sibling = state_.node(tile_.part, level) - state_.digit(tile_.part, level);
    Word* const siblings = state_.address(tile_.chain, level, first_sibling, column);

    T value = placeholder<T>();
#pragma unroll 1
    for (int k = first; k < end; k += batch) {
      Uninitialized<T, batch> nodes;
      state_.await(siblings, k, end, nodes);
#pragma unroll
      for (int j = 0; j < batch; ++j) {
        if (k + j < end) value = k + j == first ? nodes[j] : combine(op_, value, nodes[j]);
      }
    }
#pragma unroll 1
    for (int reach = 1; reach * share < count; reach *= 2) {
      const T later = vendor::shuffle_down(vendor::all_lanes, value, reach * width_.value());
      if (first < end && first + reach * share < count) value = combine(op_, value, later);
    }
    if (lane() < tile_.columns) done(lane(), value);
  }

  const TileState<T>& state_;
  const Op& op_;
  const Divisor& width_;
  const Tile& tile_;
};

}  // namespace ksscan::impl::gpu
