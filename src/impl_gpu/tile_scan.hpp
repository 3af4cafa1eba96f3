// What the kernel does with a tile of any Problem.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "../core/problem.hpp"
#include "block_scan.hpp"
#include "board.hpp"
#include "chain.hpp"
#include "staging.hpp"
#include "strand.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

// The size of a tile, from the sizes of its values.
template <class Tuning, class In, class Acc, class Out>
struct TileSize {
  static constexpr int in_bytes = sizeof(In);
  static constexpr int out_bytes = sizeof(Out);
  // Outputs overwrite the inputs in shared memory if they can, and else go to a spare buffer.
  static constexpr bool overwrites = in_bytes == out_bytes && alignof(In) == alignof(Out);

  static constexpr int threads =
      sizeof(Acc) > 16 || in_bytes + out_bytes > 32 ? 64 : Tuning::threads;
  static constexpr int min_blocks = sizeof(Acc) > 16 ? 1 : Tuning::min_blocks;

  // Threads that start an odd number of words apart meet no bank conflict. With several columns,
  // an odd number of rows does the same.
  static constexpr int word_items = std::max(4 / std::max(in_bytes, out_bytes), 1);
  static constexpr int affordable =
      2 * Tuning::bytes_per_thread / (2 * in_bytes + (overwrites ? 0 : out_bytes));
  static constexpr int items = (affordable / word_items | 1) * word_items;

  static constexpr int bytes_for(int item_bytes) {
    return round_up(threads * items * item_bytes + packet_bytes, 64);
  }
  static constexpr int buffer_bytes = bytes_for(in_bytes);
  static constexpr int spare_bytes = overwrites ? 0 : bytes_for(out_bytes);

  // Each column of a chain costs a value on the board, which should stay under 1% of the input.
  static constexpr Capacity capacity() {
    const int column_items = items - word_items + 1;
    const int board_bytes = Words<Acc>::count * static_cast<int>(sizeof(Word));
    const int affordable_width = threads * column_items * in_bytes / (120 * board_bytes);
    return {threads, items, column_items, std::clamp(affordable_width, 4, 32),
            items_in_packet<Out>};
  }
};

template <class Tuning, class P>
struct TileScan : TileSize<Tuning, typename P::In, typename P::Acc, typename P::Out> {
  using In = typename P::In;
  using Acc = typename P::Acc;
  using Out = typename P::Out;
  using Op = typename P::Op;
  using Size = TileSize<Tuning, In, Acc, Out>;
  using Pending = Acc;  // the fold of the groups above the thread's own
  using Size::threads;

  P problem;
  Tiling tiling;
  Footing input;
  Footing output;
  Tickets tickets;
  Board<Acc> board;

  static Tiling tiling_of(const P& problem) {
    return make_tiling(problem.shape, problem.sink.memory.layout, Size::capacity());
  }

  // The threads of a column share the reading of the tree, so wide tiles want a smaller radix.
  static int radix_bits(const Tiling& tiling) {
    return tiling.groups >= 64 ? Tuning::radix_bits : std::min(Tuning::radix_bits, 3);
  }

  static std::size_t scratch_bytes(const Tiling& tiling) {
    const int parts = tiling.parts.value();
    return tiling.split() ? Board<Acc>::bytes(tiling.tiles / parts, parts, tiling.width.value(),
                                              radix_bits(tiling))
                          : 0;
  }

  static TileScan make(const P& problem, const Scratch& scratch) {
    const Tiling tiling = tiling_of(problem);
    return {{},
            problem,
            tiling,
            make_footing(problem.shape, tiling, problem.source.memory),
            make_footing(problem.shape, tiling, problem.sink.memory),
            {scratch, tiling.tiles},
            {scratch, tiling.parts.value(), tiling.width.value(), radix_bits(tiling)}};
  }

  __device__ __forceinline__ Pending start(int number, std::byte* buffer) const {
    const Tile tile = tiling.tile(number);
    const auto source = staging(tile, problem.source.memory, input);
    source.load(buffer);
    vendor::await_staged();
    __syncthreads();

    const Seat seat = this->seat();
    const Strand<P> strand(problem, tiling, tile, seat);
    const auto* const in = reinterpret_cast<const In*>(buffer + source.shift());
    const ColumnScan<threads, Acc, Op> scan(
        problem.op, seat, tile.columns, divide_up(tile.rows(), tiling.items),
        strand.empty() ? blank<Flagged<Acc>>() : strand.total(in));
    const Acc prefix =
        !strand.empty() && seat.group > 0 ? scan.up_to(seat.group - 1) : blank<Acc>();
    if (tile.part + 1 < tiling.parts.value()) {
      chain(tile).publish(strand.empty() ? prefix : scan.total());
    }
    return prefix;
  }

  __device__ __forceinline__ void finish(int number, const Pending& prefix, std::byte* buffer,
                                         std::byte* spare) const {
    const Tile tile = tiling.tile(number);
    const Acc carry = tile.part > 0 ? chain(tile).carry() : prefix;

    const auto sink = staging(tile, problem.sink.memory, output);
    const int in_shift = staging(tile, problem.source.memory, input).shift();
    const int out_shift = Size::overwrites ? in_shift : sink.shift();
    std::byte* const results = Size::overwrites ? buffer : spare;
    const Strand<P> strand(problem, tiling, tile, seat());
    if (!strand.empty()) {
      strand.scan(reinterpret_cast<const In*>(buffer + in_shift),
                  reinterpret_cast<Out*>(results + out_shift), prefix, carry);
    }
    __syncthreads();
    sink.store(results, out_shift);
  }

 private:
  __device__ __forceinline__ Seat seat() const {
    return {tiling.width.remainder(thread_index()), tiling.width.quotient(thread_index())};
  }

  __device__ __forceinline__ Chain<threads, Acc, Op> chain(const Tile& tile) const {
    return {board, problem.op, tiling, tile, seat()};
  }

  template <class Memory>
  __device__ __forceinline__ Staging<threads, Size::items, Memory> staging(
      const Tile& tile, const Memory& memory, const Footing& footing) const {
    return {problem.shape, tiling, tile, memory, footing};
  }
};

}  // namespace ksscan::impl::gpu
