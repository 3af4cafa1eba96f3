// The Agent of kernel.hpp for `reproducible` sums of many lines side by side. No chain is
// shared: the bracketing's carries of its columns go from tile to tile. A tile's
// rows are whole pieces of level 1, or lie within one.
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
  static_assert(radix == leaf, "for_each_item also visits the leaves of a piece");
  static constexpr int max_levels = 5;
  static constexpr Index max_length = bracketing::piece<max_levels>;

  static Tiling tiling_of(const P& given) {
    Capacity capacity = Base::capacity(1);
    capacity.piece_rows = piece;
    // Narrow enough for a leaf in each column, whatever the padding.
    capacity.in_order_width =
        std::min<int>(threads, capacity.slots() / leaf - 2 * capacity.packet_items);
    return Base::tiling_of(given, capacity,
                           std::max(bracketing::carried_levels(given.shape.length), 1));
  }

  __device__ __forceinline__ void await_carries(const Job& job, Pending& /*previous*/) const {
    if (thread_index() - lane_index() >= tiling.width.value()) return;
    Uninitialized<Acc, max_levels> sums{};
    const int column = this->coord().column;
    this->passed_carries.await(tiling, job.tile, column, sums);
    if (thread_index() != column) return;
#pragma unroll
    for (int level = 0; level < max_levels; ++level)
      carry(level, last_piece(), column) = sums[level];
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
      if (tiling.passes() && thread_index() < tiling.width.value()) {
#pragma unroll 1
        for (int level = 0; level < tiling.carries; ++level)
          this->passed_carries.publish(tiling, tile, thread_index(), level,
                                       carry(level, last_piece(), thread_index()));
      }
      __syncthreads();
    }
    for_each_leaf(tile, leaves,
                  [&](int number, int column) { write_leaf(tile, slots, number, column); });
    return previous;
  }

 private:
  // Of all lines of a tile that is split, or whose lines have several.
  static constexpr int max_pieces = std::max(threads, 2 * threads * Base::items / piece);

  // A leaf's total, and then the sum of those before it in the piece. Tiles of several leaves have
  // fewer than two of them for every `leaf` slots.
  __device__ __forceinline__ Acc& leaf_offset(int number, int column) const {
    __shared__ Acc offsets[2 * threads * Base::items / leaf];
    return offsets[number * tiling.width.value() + column];
  }

  // Of a full tile.
  __device__ __forceinline__ int last_piece() const { return (tiling.span.value() - 1) / piece; }

  // As in LevelCarries, for the kth of the tile's pieces.
  __device__ __forceinline__ Acc& carry(int level, int k, int column) const {
    __shared__ Acc carries[max_levels][max_pieces];
    return carries[level][k * tiling.width.value() + column];
  }

  __device__ __forceinline__ void for_each_leaf(const Tile& tile, int leaves,
                                                const auto& visit) const {
#pragma unroll 1
    for (int k = thread_index(); k < leaves * tiling.width.value(); k += threads) {
      const int column = tiling.width.remainder(k);
      if (column < tile.columns) visit(tiling.width.quotient(k), column);
    }
  }

  // Visits up to `count` items of a leaf. A whole one needs no tests, and so its loads overlap.
  __device__ __forceinline__ static void for_each_item(int count, const auto& visit) {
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

  // Calls visit(the leaf's items, j). Small items cost as many instructions for their addresses as
  // for their sums, unless their pitch is a constant.
  __device__ __forceinline__ void for_each_in_leaf(const Tile& tile, const TileSlots<P>& slots,
                                                   int number, int column,
                                                   const auto& visit) const {
    const int count = tile.span - number * leaf;
    if constexpr (sizeof(typename P::In) < 4) {
      if (count >= leaf && tiling.pitch == 1 && !tiling.backwards) {
        const ThreadItems<P> own(problem, slots, number * leaf + tiling.slot_of(column), 1);
        return for_each_item(leaf, [&](int j) { visit(own, j); });
      }
    }
    const ThreadItems<P> own(problem, slots, tiling, tile.span, number * leaf, column);
    for_each_item(count, [&](int j) { visit(own, j); });
  }

  __device__ __forceinline__ void scan_leaf(const Tile& tile, const TileSlots<P>& slots, int number,
                                            int column, Acc* sums) const {
#pragma unroll
    for (int j = 0; j < leaf; ++j) sums[j] = bracketing::negative_zero<Acc>();
    for_each_in_leaf(tile, slots, number, column,
                     [&](const auto& own, int j) { sums[j] = own.decode(j, Index{0}); });
    bracketing::scan_leaf(sums);
  }

  __device__ __forceinline__ void find_offsets(const Tile& tile, int leaves, int column) const {
    Acc sums[max_levels];
#pragma unroll
    for (int level = 0; level < max_levels; ++level)
      sums[level] =
          tile.part > 0 ? carry(level, last_piece(), column) : bracketing::negative_zero<Acc>();
#pragma unroll 1
    for (int k = 0; k * radix < leaves; ++k) {
      if (tile.first % piece == 0) start_piece(static_cast<int>(tile.first / piece) + k, sums);
      const int count = leaves - k * radix;
      Acc totals[radix];
      for_each_item(count, [&](int j) { totals[j] = leaf_offset(k * radix + j, column); });
      for_each_item(count, [&](int j) {
        leaf_offset(k * radix + j, column) = sums[0];
        sums[0] += totals[j];
      });
      if (!tiling.split() && leaves <= radix) return;
#pragma unroll
      for (int level = 0; level < max_levels; ++level) carry(level, k, column) = sums[level];
    }
  }

  // Moves the sum of the piece before this one up a level, and so on for each larger one that ends.
  __device__ __forceinline__ static void start_piece(int number, Acc* sums) {
#pragma unroll
    for (int level = 1; level < max_levels; ++level) {
      if (number == 0) continue;
      sums[level] += sums[level - 1];
      sums[level - 1] = bracketing::negative_zero<Acc>();
      number = number % radix == 0 ? number / radix : 0;
    }
  }

  __device__ __forceinline__ void write_leaf(const Tile& tile, const TileSlots<P>& slots,
                                             int number, int column) const {
    Acc sums[leaf + 1] = {bracketing::negative_zero<Acc>()};  // from that before the leaf on
    scan_leaf(tile, slots, number, column, sums + 1);
    const auto add = [&](Acc offset) { bracketing::add_offset(sums, offset); };
    if (number > 0 || tile.part > 0) add(leaf_offset(number, column));
    int level = 1;
#pragma unroll 1
    for (unsigned pieces = static_cast<unsigned>(tile.first) / piece + number / radix; pieces > 0;
         pieces /= radix)
      add(carry(level++, number / radix, column));
    if (problem.source.seeded) add(problem.seed(tile.line + column));

    for_each_in_leaf(tile, slots, number, column, [&](const auto& own, int j) {
      own.write(j, problem.sink.encode(sums[j], sums[j + 1], Index{0}));
    });
    if ((number + 1) * leaf >= tile.span && tile.first + tile.span == tiling.length &&
        problem.sink.wants_total())
      problem.finish(tile.line + column, sums[leaf]);
  }
};

}  // namespace ksscan::impl::gpu
