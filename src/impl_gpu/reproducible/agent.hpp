// The Agent of kernel.hpp for `reproducible` sums. A thread takes one or two leaves of the
// bracketing, and a block takes a piece of level 2 or several short rows. The levels above are
// those of the TileState.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "../../problem/level_carries.hpp"
#include "../scan_agent.hpp"
#include "leaf.hpp"

namespace ksscan::impl::gpu {

template <class Tuning>
struct Bracketed : Tuning {
  static constexpr int radix_bits = std::countr_zero(unsigned{bracketing::radix});
};

inline constexpr int tile_leaves = bracketing::radix * bracketing::radix;

// A thread takes two small leaves, to spread the fixed cost of an iteration.
template <class Tuning, class P,
          int leaf_bytes =
              bracketing::leaf * std::max(sizeof(typename P::In), sizeof(typename P::Out)),
          int own_leaves = 2 * leaf_bytes <= Tuning::bytes_per_thread ? 2 : 1,
          class Base = ScanAgent<Bracketed<Tuning>, P, tile_leaves / own_leaves, Scans::rows>>
struct ReproducibleAgent : Base {
  using Base::problem, Base::tiling, Base::threads, Base::tile_state;
  using typename Base::In, typename Base::Acc, typename Base::Out, typename Base::Job;

  static constexpr int leaf = bracketing::leaf;
  static constexpr int items = own_leaves * leaf;
  static constexpr int radix = bracketing::radix;
  static constexpr int radix_bits = Bracketed<Tuning>::radix_bits;

  // The bracketing fixes a tile's size, so two may not fit in shared memory.
  static constexpr bool waits_in_registers =
      Base::waits_in_registers || leaf_bytes > Tuning::bytes_per_thread;
  static constexpr int buffer_bytes = round_up(tile_leaves * leaf_bytes + packet_bytes, 64);
  static constexpr int spare_bytes = 0;
  static constexpr int min_blocks = waits_in_registers ? 2 : Tuning::min_blocks * own_leaves;

  struct Pending {
    Acc offsets[own_leaves][2];  // of each leaf, and of the piece of level 1 around it
  };

  Divisor strip_leaves{divide_up(tiling.span.value(), int{leaf})};

  // Whether it is fast on rows of this length: their leaves are aligned, and they fill over two
  // thirds of its tiles.
  static bool suits(Index length) {
    constexpr Index tile = bracketing::piece<2>;
    const Index used = length * std::max<Index>(tile / length, 1);
    return length % leaf == 0 && 3 * used > 2 * round_up(length, tile);
  }

  // Rows are padded to whole leaves, so that no leaf spans two.
  static Tiling tiling_of(const P& given) {
    Shape padded = given.shape;
    padded.length = round_up<Index>(padded.length, leaf);
    const Capacity capacity{.threads = tile_leaves,
                            .row_items = leaf,
                            .word_items = leaf,
                            .max_blocks = Tuning::max_blocks};
    const Layout& out = given.sink.memory.layout;
    Tiling tiles = make_tiling(padded, out, out, capacity);
    tiles.length = given.shape.length;
    if (!tiles.split()) tiles.span = Divisor(tiles.length);
    tiles.gap = tiles.span.value() - 1;
    return tiles;
  }

  __device__ __forceinline__ Pending start(const Job& job, const Pending& /*previous*/,
                                           std::byte* buffer, std::byte* /*spare*/) const {
    __shared__ Acc leaves[tile_leaves];
    __shared__ Acc pieces[radix];
    Pending pending{};
    Acc totals[own_leaves];
    for_each_leaf(job, [&](int k, const Leaf& own) {
      Acc sums[leaf];
      scan_leaf<false>(job, own, buffer, sums);
      totals[k] = leaves[place(k)] = sums[leaf - 1];
    });
    __syncthreads();
    for_each_leaf(job, [&](int k, const Leaf& own) {
      const int digit = own.number % radix;
      pending.offsets[k][0] = fold(leaves + place(k) - digit, digit);
      totals[k] = pending.offsets[k][0] + totals[k];
      if (digit == radix - 1) pieces[place(k) / radix] = totals[k];
    });
    __syncthreads();
    for_each_leaf(job, [&](int k, const Leaf& own) {
      const int first_piece = divide_up(place(k) - own.number, radix);
      pending.offsets[k][1] = fold(pieces + first_piece, own.number / radix);
    });
    if (job.tile.part + 1 < tiling.parts.value())
      publish(job.tile, pending.offsets[own_leaves - 1][1] + totals[own_leaves - 1]);
    return pending;
  }

  __device__ __forceinline__ void finish(const Job& job, const Pending& pending, std::byte* buffer,
                                         std::byte* /*spare*/, const auto& waited) const {
    const Tile& tile = job.tile;
    const int levels = divide_up(32 - __clz(tile.part), radix_bits);  // that have earlier nodes
    const Acc* const offsets = levels > 0 ? await_offsets(tile, levels) : nullptr;
    waited();

    LeafOf<Out> outputs[own_leaves];
    for_each_leaf(job, [&](int k, const Leaf& own) {
      const Index line = tile.line + own.strip;
      Acc sums[leaf + 1] = {bracketing::negative_zero<Acc>()};  // from that before the leaf on
      scan_leaf<true>(job, own, buffer, sums + 1);
      const auto add = [&](Acc offset) { bracketing::add_offset(sums, offset); };
      add(pending.offsets[k][0]);
      add(pending.offsets[k][1]);
#pragma unroll 1
      for (int level = 0; level < levels; ++level) add(offsets[level]);
      if (problem.source.seeded && own.count > 0) add(problem.seed(line));

      const Index first = tile.first + own.first;
      if (problem.sink.wants_total() && own.count > 0 && tiling.length - first <= leaf) {
        Acc last = sums[1];  // a dynamic index would move them out of registers
#pragma unroll
        for (int j = 1; j < leaf; ++j) last = j < own.count ? sums[j + 1] : last;
        problem.finish(line, last);
      }
#pragma unroll
      for (int j = 0; j < leaf; ++j)
        outputs[k][j] = problem.sink.encode(sums[j], sums[j + 1], first + j);
    });
    __syncthreads();  // outputs may cover the inputs of other threads
    for_each_leaf(job,
                  [&](int k, const Leaf& own) { own.write(buffer, job.out.shift, outputs[k]); });
    __syncthreads();
    Base::template staging<items>(problem.sink.memory, this->output, job.out)
        .store(buffer, job.out.shift);
  }

 private:
  // The index in the tile of the thread's kth leaf.
  __device__ __forceinline__ static int place(int k) { return thread_index() + k * threads; }

  __device__ __forceinline__ void for_each_leaf(const Job& job, const auto& visit) const {
#pragma unroll
    for (int k = 0; k < own_leaves; ++k) {
      visit(k, Leaf{strip_leaves.quotient(place(k)), strip_leaves.remainder(place(k)),
                    job.tile.strips, job.tile.span, tiling.backwards});
    }
  }

  __device__ __forceinline__ static Acc fold(const Acc* totals, int count) {
    Acc sum = bracketing::negative_zero<Acc>();
#pragma unroll
    for (int k = 0; k < radix - 1; ++k) {
      if (k < count) sum = sum + totals[k];
    }
    return sum;
  }

  // Loads and scans a leaf. If only its total is needed, the items may stay swizzled: the network's
  // total is the same for any such order.
  template <bool ordered>
  __device__ __forceinline__ void scan_leaf(const Job& job, const Leaf& own,
                                            const std::byte* staged, Acc* sums) const {
    const LeafOf<In> inputs = own.read<In, ordered>(staged, job.in.shift);
#pragma unroll
    for (int j = 0; j < leaf; ++j) sums[j] = convert<Acc>(inputs[j]);
    bracketing::scan_leaf(sums);
  }

  // Waits for the tile's prefix on each of the lowest `levels` levels of the tree. The result is
  // valid until the next call. LookBack's shuffles would lose a tenth on a long line.
  __device__ __forceinline__ const Acc* await_offsets(const Tile& tile, int levels) const {
    __shared__ Acc siblings[divide_up(31, radix_bits) * radix];
    __shared__ Acc offsets[divide_up(31, radix_bits)];
    const int level = thread_index() / radix;
    const int k = thread_index() % radix;
    const int node = level < levels ? tile.part >> level * radix_bits : 0;
    const int digit = node % radix;
    if (k < digit) {
      Uninitialized<Acc, 1> sibling;
      const int places[] = {tile_state.place(level, node - digit + k)};
      tile_state.await(tile_state.column_of(tile.chain, 0), places, sibling);
      siblings[thread_index()] = sibling[0];
    }
    __syncthreads();
    if (k == 0 && level < levels) offsets[level] = fold(siblings + thread_index(), digit);
    __syncthreads();
    return offsets;
  }

  // Publishes the total of the largest piece that ends here. The last thread passes the tile's.
  __device__ __forceinline__ void publish(const Tile& tile, Acc total) const {
    const int levels = (static_cast<int>(__ffs(~tile.part)) - 1) / radix_bits;
    const Acc* const offsets = levels > 0 ? await_offsets(tile, levels) : nullptr;
    if (thread_index() != threads - 1) return;
#pragma unroll 1
    for (int level = 0; level < levels; ++level) total = offsets[level] + total;
    tile_state.publish(tile_state.column_of(tile.chain, 0),
                       tile_state.place(levels, tile.part >> levels * radix_bits), total);
  }
};

}  // namespace ksscan::impl::gpu
