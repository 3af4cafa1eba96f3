// The Agent of kernel.hpp for `reproducible` sums of many lines side by side. Each chain has a
// block to itself, which keeps the bracketing's carries of its columns in shared memory. A tile's
// rows lie within one piece of level 1.
#pragma once

#include <cstddef>

#include "../../problem/level_carries.hpp"
#include "../scan_agent.hpp"

namespace ksscan::impl::gpu {

template <class Tuning, class P>
struct ReproducibleStripAgent : ScanAgent<Tuning, P, Tuning::threads, Scans::in_order> {
  using Base = ScanAgent<Tuning, P, Tuning::threads, Scans::in_order>;
  using Base::problem, Base::tiling, Base::threads;
  using typename Base::Acc, typename Base::Job, typename Base::Pending;

  // It never needs a second buffer, so only registers limit its blocks.
  static constexpr int min_blocks = std::max(
      Base::min_blocks, sizeof(Acc) == 4 ? Tuning::min_blocks + Tuning::extra_word_blocks : 0);
  static constexpr int leaf = bracketing::leaf;
  static constexpr int radix = bracketing::radix;
  static constexpr int piece = bracketing::piece<1>;
  static constexpr int max_levels = 5;
  static constexpr Index max_length = bracketing::piece<max_levels>;

  static Tiling tiling_of(const P& given) {
    Capacity capacity = Base::capacity(1);
    capacity.piece_rows = piece;
    // Narrow enough for a leaf in each column, whatever the padding.
    capacity.in_order_width =
        std::min<int>(threads, capacity.slots() / leaf - 2 * capacity.packet_items);
    return Base::tiling_of(given, capacity);
  }

  __device__ __forceinline__ Pending start(const Job& job, const Pending& previous,
                                           std::byte* buffer, std::byte* spare) const {
    const Tile tile = job.tile;
    const TileSlots<P> slots = Base::slots(job, buffer, spare);
    const int leaves = divide_up(tile.span, int{leaf});
    this->sink(job).prefetch_edges();
    if (leaves > 1 || tiling.split()) {
      for_each_leaf(tile, leaves, [&](int number, int column) {
        Acc sums[leaf];
        scan_leaf(tile, slots, number, column, sums);
        leaf_offset(number, column) = sums[leaf - 1];
      });
      __syncthreads();
#pragma unroll 1
      for (int column = thread_index(); column < tile.columns; column += threads)
        find_offsets(tile, leaves, column);
      __syncthreads();
    }
    for_each_leaf(tile, leaves,
                  [&](int number, int column) { write_leaf(tile, slots, number, column); });
    return previous;
  }

 private:
  // A leaf's total, and then the sum of those before it in the piece. Tiles of several leaves have
  // fewer than two of them for every `leaf` slots.
  __device__ __forceinline__ Acc& leaf_offset(int number, int column) const {
    __shared__ Acc offsets[2 * threads * Base::items / leaf];
    return offsets[number * tiling.width.value() + column];
  }

  // As in LevelCarries.
  __device__ __forceinline__ static Acc& carry(int level, int column) {
    __shared__ Acc carries[max_levels][threads];
    return carries[level][column];
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_leaf(const Tile& tile, int leaves,
                                                const Visit& visit) const {
#pragma unroll 1
    for (int k = thread_index(); k < leaves * tiling.width.value(); k += threads) {
      const int column = tiling.width.remainder(k);
      if (column < tile.columns) visit(tiling.width.quotient(k), column);
    }
  }

  // Visits up to `count` items of a leaf. A whole one needs no tests, and so its loads overlap.
  template <class Visit>
  __device__ __forceinline__ static void for_each_item(int count, const Visit& visit) {
    if (count >= leaf) {
#pragma unroll
      for (int j = 0; j < leaf; ++j) visit(j);
    } else {
#pragma unroll
      for (int j = 0; j < leaf; ++j) {
        if (j < count) visit(j);
      }
    }
  }

  __device__ __forceinline__ ThreadItems<P> items_of(const Tile& tile, const TileSlots<P>& slots,
                                                     int number, int column) const {
    return {problem, slots, tiling, tile.span, number * leaf, column};
  }

  __device__ __forceinline__ void scan_leaf(const Tile& tile, const TileSlots<P>& slots, int number,
                                            int column, Acc* sums) const {
    const ThreadItems<P> own = items_of(tile, slots, number, column);
#pragma unroll
    for (int j = 0; j < leaf; ++j) sums[j] = bracketing::negative_zero<Acc>();
    for_each_item(tile.span - number * leaf, [&](int j) { sums[j] = own.decode(j, Index{0}); });
    bracketing::scan_leaf(sums);
  }

  __device__ __forceinline__ void find_offsets(const Tile& tile, int leaves, int column) const {
    const Acc none = bracketing::negative_zero<Acc>();
    Acc sum = tile.part > 0 ? carry(0, column) : none;
    if (tiling.split() && tile.part == 0) {
      for (int level = 1; level < max_levels; ++level) carry(level, column) = none;
    } else if (tile.part > 0 && tile.first % piece == 0) {  // the tile before has finished a piece
      int level = 1;
      for (Index number = tile.first / piece; number % radix == 0; number /= radix, ++level) {
        sum = carry(level, column) + sum;
        carry(level, column) = none;
      }
      carry(level, column) += sum;
      sum = none;
    }
#pragma unroll 1
    for (int number = 0; number < leaves; ++number) {
      const Acc total = leaf_offset(number, column);
      leaf_offset(number, column) = sum;
      sum += total;
    }
    if (tiling.split()) carry(0, column) = sum;
  }

  __device__ __forceinline__ void write_leaf(const Tile& tile, const TileSlots<P>& slots,
                                             int number, int column) const {
    Acc sums[leaf];
    scan_leaf(tile, slots, number, column, sums);
    Acc before = bracketing::negative_zero<Acc>();
    const auto add = [&](Acc offset) {
      before = offset + before;
#pragma unroll
      for (int j = 0; j < leaf; ++j) sums[j] = offset + sums[j];
    };
    if (number > 0 || tile.part > 0) add(leaf_offset(number, column));
    int level = 1;
#pragma unroll 1
    for (Index pieces = tile.first / piece; pieces > 0; pieces /= radix)
      add(carry(level++, column));
    if (problem.source.seeded) add(problem.seed(tile.line + column));

    const ThreadItems<P> own = items_of(tile, slots, number, column);
    const int count = tile.span - number * leaf;
    for_each_item(count, [&](int j) {
      own.write(j, problem.sink.encode(before, sums[j], Index{0}));
      before = sums[j];
    });
    if (count <= leaf && tile.first + tile.span == tiling.length && problem.sink.wants_total()) {
      problem.finish(tile.line + column, before);
    }
  }
};

}  // namespace ksscan::impl::gpu
