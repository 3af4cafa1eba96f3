// Passes totals along a chain of tiles. The whole block takes part in each step.
#pragma once

#include "block_scan.hpp"
#include "board.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

template <int threads, class T, class Op>
class Chain {
 public:
  __device__ __forceinline__ Chain(const Board<T>& board, const Op& op, const Tiling& tiling,
                                   const Tile& tile, Seat seat)
      : board_(board), op_(op), tile_(tile), seat_(seat), groups_(tiling.groups) {}

  // Posts the tile's totals. The last child of a node also posts that node.
  __device__ __forceinline__ void publish(T total) const {
#pragma unroll 1
    for (int level = 0;; ++level) {
      if (seat_.group == 0 && seat_.column < tile_.columns) {
        board_.post(tile_.chain, level, board_.node(tile_.part, level), seat_.column, total);
      }
      if (board_.digit(tile_.part, level) != board_.radix() - 1) return;
      total = fold(board_.radix(), [&](int k) { return sibling(level, k); });
    }
  }

  // The total of all earlier parts, of which there is at least one.
  __device__ __forceinline__ T carry() const {
    int count = 0;
    int top = -1;
    do {
      count += board_.digit(tile_.part, ++top);
    } while (board_.node(tile_.part, top) >= board_.radix());

    return fold(count, [&](int k) {
      int level = top;
      for (; k >= board_.digit(tile_.part, level); --level) k -= board_.digit(tile_.part, level);
      return sibling(level, k);
    });
  }

 private:
  __device__ __forceinline__ T sibling(int level, int k) const {
    const int eldest = board_.node(tile_.part, level) - board_.digit(tile_.part, level);
    return board_.await(tile_.chain, level, eldest + k, seat_.column);
  }

  // Folds node(0) to node(count - 1) in each column, with the nodes shared among its threads.
  template <class Node>
  __device__ __forceinline__ T fold(int count, const Node& node) const {
    int share = 1;
    while (share * groups_ < count) share *= 2;
    const int first = seat_.group * share;
    const int end = seat_.column < tile_.columns ? Kokkos::min(first + share, count) : 0;
    T value = blank<T>();
#pragma unroll 1
    for (int k = first; k < end; ++k) {
      const T next = node(k);
      value = k == first ? next : combine(op_, value, next);
    }
    const ColumnScan<threads, T, Op> scan(op_, seat_, tile_.columns, divide_up(count, share),
                                          {value, 0});
    return seat_.column < tile_.columns ? scan.total() : value;
  }

  const Board<T>& board_;
  const Op& op_;
  const Tile& tile_;
  Seat seat_;
  int groups_;
};

}  // namespace ksscan::impl::gpu
