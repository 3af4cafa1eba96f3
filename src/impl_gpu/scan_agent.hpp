// The Agent of kernel.hpp for any Problem: a block's steps for one tile.
#pragma once

#include <algorithm>
#include <cstddef>

#include "../problem/problem.hpp"
#include "block_scan.hpp"
#include "look_back.hpp"
#include "staging.hpp"
#include "thread_scan.hpp"
#include "tile_state.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

// The size of a tile, from the sizes of its values.
template <class Tuning, class In, class Acc, class Out, int block = Tuning::threads>
struct TileSize {
  static constexpr int in_bytes = sizeof(In);
  static constexpr int out_bytes = sizeof(Out);
  // Outputs overwrite the inputs in shared memory if they can, and else go to a spare buffer.
  static constexpr bool overwrites = in_bytes == out_bytes && alignof(In) == alignof(Out);

  static constexpr int threads = sizeof(Acc) > 16 || in_bytes + out_bytes > 32 ? 64 : block;
  static constexpr int min_blocks =
      sizeof(Acc) > 16 ? 1 : Tuning::min_blocks* Tuning::threads / block;

  // Threads that start an odd number of words apart meet no bank conflict. With several columns,
  // an odd number of rows does the same.
  static constexpr int word_items = std::max(4 / std::max(in_bytes, out_bytes), 1);
  static constexpr bool light_16_bit = block < Tuning::threads && overwrites && in_bytes == 2;
  static constexpr int thread_bytes =
      Tuning::bytes_per_thread + (light_16_bit ? 4 * Tuning::extra_16_bit_words : 0);
  static constexpr int affordable =
      2 * thread_bytes / (2 * in_bytes + (overwrites ? 0 : out_bytes));
  static constexpr int items = (affordable / word_items | 1) * word_items;

  static constexpr int bytes_for(int item_bytes) {
    return round_up(threads * items * item_bytes + packet_bytes, 64);
  }
  static constexpr int buffer_bytes = bytes_for(in_bytes);
  static constexpr int spare_bytes = overwrites ? 0 : bytes_for(out_bytes);

  // Each column of a shared tile publishes a total, and scratch must stay under 1% of the input.
  // That limits the width.
  static constexpr int column_items = items - word_items + 1;
  static constexpr int shared_width = std::clamp<int>(
      threads * column_items * in_bytes / (120 * Words<Acc>::count * sizeof(Word)), 1, 32);

  static constexpr Capacity capacity() {
    return {.threads = threads,
            .row_items = items,
            .word_items = word_items,
            .column_items = column_items,
            .unshared_chains = Tuning::unshared_chains,
            .unshared_width = std::clamp(Tuning::strip_bytes / out_bytes, 4, threads),
            .shared_width = shared_width,
            .packet_items = items_in_packet<Out>,
            .max_blocks = max_blocks<Tuning>};
  }
};

template <class Tuning, class P, int block>
struct ScanAgent : TileSize<Tuning, typename P::In, typename P::Acc, typename P::Out, block> {
  using In = typename P::In;
  using Acc = typename P::Acc;
  using Out = typename P::Out;
  using Op = typename P::Op;
  using Size = TileSize<Tuning, In, Acc, Out, block>;
  using Size::threads;

  // A tile and its place in memory.
  struct Job {
    int number;
    unsigned look_back_waves;
    Tile tile;
    TileOrigin in;
    TileOrigin out;
  };

  // What a thread keeps between `start` and `finish`.
  struct Pending {
    Acc prefix;             // the thread's exclusive prefix within the tile
    Acc carry;              // in an unshared chain, the tile's exclusive prefix
    carry_t<Op, Acc> next;  // in an unshared chain, the tile's inclusive prefix
  };

  P problem;
  Tiling tiling;
  TileStrides input;
  TileStrides output;
  TileState<Acc> tile_state;
  TileCounter tile_counter;

  static Tiling tiling_of(const P& problem) {
    const auto& out = problem.sink.memory;
    Capacity capacity = Size::capacity();
    if constexpr (CallsBody<decltype(problem.sink.memory)>) {
      // Its calls may be costly, and each thread makes its own one after another.
      capacity.single_tile_items = std::min(Size::items, 4);
      capacity.small_scan_tiles = 256;
    }
    return make_tiling(problem.shape, out.layout, capacity, items_to_alignment(out));
  }

  // A wave reads the siblings of all columns, so wide tiles want a smaller radix.
  static int radix_bits(const Tiling& tiling) {
    return tiling.width.value() <= 4 ? Tuning::radix_bits : std::min(Tuning::radix_bits, 3);
  }

  static std::size_t scratch_bytes(const Tiling& tiling) {
    return TileState<Acc>::bytes(tiling, radix_bits(tiling));
  }

  static ScanAgent make(const P& problem, const Tiling& tiling, const Scratch& scratch) {
    return {{},
            problem,
            tiling,
            make_strides(problem.shape, tiling, threads, problem.source.memory),
            make_strides(problem.shape, tiling, threads, problem.sink.memory),
            {scratch, tiling, radix_bits(tiling)},
            {}};
  }

  __device__ __forceinline__ Job job(int number) const {
    if (number >= tiling.tiles) return {number, 0, {}, {}, {}};
    const Tile tile = tiling.tile(number);
    if (tile.chain >= tiling.chains) return {tiling.tiles, 0, {}, {}, {}};
    return {number, tiling.shared ? look_back(tile).look_back_waves() : 0, tile,
            origin_of(problem.shape, tiling, tile, problem.source.memory, input),
            origin_of(problem.shape, tiling, tile, problem.sink.memory, output)};
  }

  __device__ __forceinline__ void fetch(const Job& job, std::byte* buffer) const {
    source(job).load(buffer);
  }

  __device__ __forceinline__ Pending start(const Job& job, const Pending& previous,
                                           const std::byte* buffer) const {
    using Wide = carry_t<Op, Acc>;
    const Tile& tile = job.tile;
    const ThreadCoord coord = this->coord();
    const ThreadScan<P> own(problem, tiling, tile, coord);
    const auto* const in = reinterpret_cast<const In*>(buffer + job.in.shift);
    const ColumnScan<threads, Acc, Op> scan(
        problem.op, coord, tiling.width.value(), tiling.groups, tile.columns,
        tiling.items.quotient(tile.rows() - 1) + 1,
        own.empty() ? placeholder<Flagged<Acc>>() : own.total(in));

    Pending pending = previous;
    if (!own.empty() && coord.group > 0) pending.prefix = scan.up_to(coord.group - 1);
    pending.carry = convert<Acc>(previous.next);
    if (tile.part + 1 == tiling.parts.value()) return pending;

    const Acc total = own.empty() ? pending.prefix : scan.total();
    if (tiling.shared) {
      look_back(tile).publish(total);
    } else if (!own.empty()) {
      const auto wide = convert<Wide>(total);
      pending.next = tile.part == 0 ? wide : combine(problem.op, previous.next, wide);
    }
    return pending;
  }

  template <class Waited>
  __device__ __forceinline__ void finish(const Job& job, const Pending& pending, std::byte* buffer,
                                         std::byte* spare, const Waited& waited) const {
    sink(job).prefetch_edge();
    if (job.look_back_waves != 0) {
      look_back(job.tile).fold_predecessors();
      __syncthreads();
    }
    waited();
    const int in_shift = job.in.shift;
    const int out_shift = Size::overwrites ? in_shift : job.out.shift;
    std::byte* const results = Size::overwrites ? buffer : spare;
    const ThreadCoord coord = this->coord();
    const Tile tile = job.tile;
    const ThreadScan<P> own(problem, tiling, tile, coord);
    if (!own.empty()) {
      own.scan(reinterpret_cast<const In*>(buffer + in_shift),
               reinterpret_cast<Out*>(results + out_shift), pending.prefix,
               job.look_back_waves != 0 ? look_back(tile).carry(job.look_back_waves, coord.column)
                                        : pending.carry);
    }
    __syncthreads();
    sink(job).store(results, out_shift);
  }

 private:
  template <class Memory>
  using StagingOf = Staging<Tuning, threads, Size::items, Memory>;

  __device__ __forceinline__ ThreadCoord coord() const {
    return {tiling.width.remainder(thread_index()), tiling.width.quotient(thread_index())};
  }

  __device__ __forceinline__ LookBack<threads, Size::shared_width, Acc, Op> look_back(
      const Tile& tile) const {
    return {tile_state, problem.op, tiling, tile};
  }

  __device__ __forceinline__ StagingOf<decltype(problem.source.memory)> source(
      const Job& job) const {
    return {tiling, job.tile, problem.source.memory, input, job.in};
  }

  __device__ __forceinline__ StagingOf<decltype(problem.sink.memory)> sink(const Job& job) const {
    return {tiling, job.tile, problem.sink.memory, output, job.out};
  }
};

}  // namespace ksscan::impl::gpu
