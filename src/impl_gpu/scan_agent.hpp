// The Agent of kernel.hpp for any Problem: a block's steps for one tile.
#pragma once

#include <algorithm>
#include <cstddef>

#include "../problem/checked.hpp"
#include "../problem/problem.hpp"
#include "block_scan.hpp"
#include "interior_scan.hpp"
#include "look_back.hpp"
#include "mark_heads.hpp"
#include "passed_carries.hpp"
#include "prefetch.hpp"
#include "row_look_back.hpp"
#include "staging.hpp"
#include "strip_scan.hpp"
#include "thread_scan.hpp"
#include "tile_size.hpp"
#include "tile_state.hpp"

namespace ksscan::impl::gpu {

// The scans that an Agent is compiled with.
enum class Scans : unsigned char {
  rows,
  any,
  in_order,  // for serial tiles, in the accumulator type
};

template <class Tuning, class P, int block, Scans scans>
struct ScanAgent : TileSize<Tuning, P, block> {
  using In = typename P::In;
  using Acc = typename P::Acc;
  using Out = typename P::Out;
  using Op = typename P::Op;
  using Wide = std::conditional_t<scans == Scans::in_order, Acc, carry_t<Op, Acc>>;
  using Size = TileSize<Tuning, P, block>;
  using Size::threads;

  static constexpr bool loads_factors = LoadsFactors<decltype(P::source)>;
  static constexpr bool may_pass = scans != Scans::rows && has_small_items<P>;

  template <class T>
  using ForFactors = std::conditional_t<loads_factors, T, Absent>;

  // A tile and its place in memory.
  struct Job {
    int number;
    bool interior;  // whether InteriorScan suits the tile
    Tile tile;
    TileOrigin in;
    TileOrigin out;
    ForFactors<TileOrigin> factors;
  };

  // What a thread keeps between `start` and `finish`.
  struct Pending {
    Acc prefix;  // the thread's exclusive prefix within the tile
    Acc carry;   // in an unshared chain, the tile's exclusive prefix
    Wide next;   // in an unshared chain, the tile's inclusive prefix
  };

  P problem;
  Tiling tiling;
  TileStrides input;
  TileStrides output;
  ForFactors<TileStrides> factor_strides;
  TileState<Acc> tile_state;
  PassedCarries<Wide> passed_carries;
  TileCounter tile_counter;

  static Tiling tiling_of(const P& problem) {
    return tiling_of(problem, Size::capacity(problem.shape.lines * problem.shape.length), 1);
  }

  static Tiling tiling_of(const P& problem, Capacity capacity, int carries) {
    const auto& out = impl::destination(problem.sink.memory);
    capacity.in_order = scans == Scans::in_order;
    if (scans == Scans::rows) capacity.serial_rows = 0;
    if (may_pass) {  // in scratch of under 1% of the input
      capacity.carries = carries;
      capacity.passing_columns = problem.shape.lines * problem.shape.length / 112 *
                                 Size::read_bytes / (carries * PassedCarries<Wide>::value_bytes);
    }
    if constexpr (CallsBody<decltype(problem.sink.memory)>) {
      // Its calls may be costly, and each thread makes its own one after another.
      capacity.single_tile_items = std::min(Size::items, 4);
      capacity.small_scan_tiles = 256;
    }
    return make_tiling(problem.shape, problem.source.memory.layout, out.layout, capacity,
                       items_to_alignment(out));
  }

  // A reader takes the siblings of all columns, so wide tiles want a smaller radix.
  static int radix_bits(const Tiling& tiling) {
    const int width = tiling.width.value();
    return std::min(Tuning::radix_bits, width <= 4 ? 5 : 2 * width <= threads ? 3 : 2);
  }

  static std::size_t scratch_bytes(const Tiling& tiling) {
    return tiling.passes() ? PassedCarries<Wide>::bytes(tiling)
                           : TileState<Acc>::bytes(tiling, radix_bits(tiling));
  }

  static ScanAgent make(const P& problem, const Tiling& tiling, const Scratch& scratch) {
    ScanAgent agent{
        {},
        problem,
        tiling,
        make_strides(problem.shape, tiling, threads, problem.source.memory, true),
        make_strides(problem.shape, tiling, threads, impl::destination(problem.sink.memory), false),
        {},
        {scratch, tiling, radix_bits(tiling)},
        {scratch, tiling},
        {}};
    if constexpr (loads_factors) {
      agent.factor_strides =
          make_strides(problem.shape, tiling, threads, problem.source.factors, true);
    }
    return agent;
  }

  __device__ __forceinline__ void find_job(int number, Job& job) const {
    job.number = number;
    if (number >= tiling.tiles) return;
    const Tile tile = tiling.tile(number);
    if (tile.chain >= tiling.chains) job.number = tiling.tiles;
    job.tile = tile;
    job.in = origin_of(problem.shape, tiling, tile, problem.source.memory, input);
    if constexpr (loads_factors) {
      job.factors = origin_of(problem.shape, tiling, tile, problem.source.factors, factor_strides);
    }
  }

  __device__ __forceinline__ void complete_job(Job& job) const {
    job.out =
        origin_of(problem.shape, tiling, job.tile, impl::destination(problem.sink.memory), output);
    job.interior = !has_columns() && !is_wide() && tiling.items.value() == Size::items &&
                   job.tile.part > 0 && job.tile.part + 1 < tiling.parts.value();
  }

  __device__ __forceinline__ void prepare_finish([[maybe_unused]] const Job& job) const {
    if constexpr (scans == Scans::any) {
      if (has_columns()) column_look_back(job.tile).list_predecessors();
    }
  }

  __device__ __forceinline__ void fetch(const Job& job, std::byte* buffer) const {
    staging(problem.source.memory, input, job.in).load(buffer);
    if constexpr (loads_factors) {
      staging(problem.source.factors, factor_strides, job.factors)
          .load(buffer + Size::factors_offset);
    }
    if constexpr (Tuning::prefetch_tiles > 0) prefetch(job);
    if constexpr (requires { problem.mark; }) {
      if (!problem.marked) mark_heads<threads, Size::items>(problem.mark, job.tile);
    }
  }

  __device__ __forceinline__ void await_carries(const Job& job, Pending& previous) const
    requires may_pass
  {
    Uninitialized<Wide, 1> carry{};
    passed_carries.await(tiling, job.tile, coord().column, carry);
    previous.next = carry[0];
  }

  __device__ __forceinline__ Pending start(const Job& job, const Pending& previous,
                                           std::byte* buffer, std::byte* spare) const {
    const Tile tile = job.tile;
    const TileSlots<P> items = slots(job, buffer, spare);
    Pending pending = previous;
    pending.carry = convert<Acc>(previous.next);
    const auto extend = [&](const Acc& total, bool after_carry) {
      const auto wide = convert<Wide>(total);
      pending.next = after_carry && tile.part > 0 ? combine(problem.op, previous.next, wide) : wide;
    };

    if constexpr (scans != Scans::rows) {
      if (is_serial()) {
        sink(job).prefetch_edges();
        Acc last = pending.carry;
#pragma unroll 1
        for (int column = thread_index(); column < tile.columns; column += threads) {
          last =
              Strip(problem, tiling, tile, items, column, 0, tile.span).scan(last, pending.carry);
        }
        if (thread_index() < tile.columns) extend(last, Strip::keeps_base);
        return pending;
      }
    }
    if constexpr (scans != Scans::in_order) {
      const Acc total =
          is_interior(job)
              ? scan_block<threads>(problem.op, interior(tile, items).total(), pending.prefix)
              : reduce(tile, items, pending.prefix);
      // The look-back of columns uses the block's slots too.
      if (tiling.shared && has_columns()) __syncthreads();
      if (tile.part + 1 == tiling.parts.value()) return pending;
      if (tiling.shared)
        with_look_back(tile, [&](const auto& look_back) { look_back.publish(total); });
      else if (rows_of(tile, coord()) > 0) extend(total, true);
    }
    return pending;
  }

  template <class Waited>
  __device__ __forceinline__ void finish(const Job& job, const Pending& pending, std::byte* buffer,
                                         std::byte* spare, const Waited& waited) const {
    if constexpr (may_pass) {
      if (tiling.passes() && thread_index() < tiling.width.value())
        passed_carries.publish(tiling, job.tile, thread_index(), 0, pending.next);
    }
    if constexpr (scans != Scans::in_order) {
      const bool looks_back = tiling.shared && job.tile.part > 0;
      if (!is_serial()) sink(job).prefetch_edges();
      if (looks_back) {
        with_look_back(job.tile, [](const auto& look_back) { look_back.fold_predecessors(); });
        __syncthreads();
      }
      waited();
      const Tile tile = job.tile;
      if (is_interior(job) || (!is_serial() && rows_of(tile, coord()) > 0)) {
        Acc carry = pending.carry;
        if (looks_back)
          with_look_back(tile,
                         [&](const auto& look_back) { carry = look_back.carry(coord().column); });
        scan(job, slots(job, buffer, spare), pending.prefix, carry);
      }
    } else {
      waited();
    }
    store(job, buffer, spare);
  }

 protected:
  using Thread = ThreadScan<P, scans != Scans::rows>;
  using Strip = StripScan<P, scans == Scans::in_order>;

  __device__ __forceinline__ bool has_columns() const {
    return scans != Scans::rows && tiling.strided;
  }

  // Large values cost more than the instructions that InteriorScan saves.
  __device__ __forceinline__ static bool is_interior(const Job& job) {
    return has_small_items<P> && job.interior;
  }

  __device__ __forceinline__ bool is_wide() const { return scans != Scans::rows && tiling.wide; }

  __device__ __forceinline__ bool is_serial() const {
    return scans == Scans::in_order || (scans != Scans::rows && tiling.serial());
  }

  // How many rows a thread has, or a number below 1.
  __device__ __forceinline__ int rows_of(const Tile& tile, ThreadCoord coord) const {
    const int items = tiling.items.value();
    return coord.column < tile.columns ? Kokkos::min(items, tile.rows() - coord.group * items) : 0;
  }

  __device__ __forceinline__ Strip strip(const Tile& tile, const TileSlots<P>& items) const {
    const ThreadCoord own = coord();
    return {problem,           tiling, tile, items, own.column, own.group * tiling.items.value(),
            rows_of(tile, own)};
  }

  __device__ __forceinline__ auto interior(const Tile& tile, const TileSlots<P>& items) const {
    return InteriorScan<P, threads, Size::items>(problem, tiling.backwards, tile, items);
  }

  __device__ __forceinline__ void prefetch(const Job& job) const {
    if (has_columns()) return;
    if constexpr (Addressable<decltype(P::source.memory)>) {
      const auto later = [&](const auto& memory, const TileOrigin& origin) {
        prefetch_tile<threads, Tuning::prefetch_tiles>(memory, problem.shape, tiling, job.tile,
                                                       origin);
      };
      later(problem.source.memory, job.in);
      if constexpr (loads_factors) later(problem.source.factors, job.factors);
    }
    if constexpr (is_flagged<Acc>) {
      if (!tiling.shared) return;
      const Index word =
          (job.tile.first + Kokkos::min(thread_index() * Size::items, job.tile.span)) >> 5;
      vendor::prefetch_sector(problem.source.segments.heads.of(job.tile.line) + word);
      if constexpr (FinishesSegments<decltype(P::sink)>)
        vendor::prefetch_sector(&problem.source.segments.search.ranks.at(word));
    }
  }

  // Sets the thread's exclusive prefix within the tile, and returns the total of its column.
  __device__ __forceinline__ Acc reduce(const Tile& tile, const TileSlots<P>& items,
                                        Acc& prefix) const {
    const ThreadCoord own = coord();
    const int rows = rows_of(tile, own);
    const int groups = tiling.items.quotient(tile.rows() - 1) + 1;
    if constexpr (scans != Scans::rows) {
      if (is_wide()) {
        return scan_groups<threads>(problem.op, own, tiling.width.value(), groups, rows > 0,
                                    rows > 0 ? strip(tile, items).total() : prefix, prefix);
      }
    }
    const ColumnScan<threads, Acc, Op> scan(
        problem.op, own, scans == Scans::rows ? 1 : tiling.width.value(), tiling.groups,
        tile.columns, groups,
        rows > 0 ? Thread(problem, tiling, tile, items, own, rows).total()
                 : placeholder<Flagged<Acc>>());
    if (rows > 0 && own.group > 0) prefix = scan.up_to(own.group - 1);
    return rows > 0 ? scan.total() : prefix;
  }

  __device__ __forceinline__ void scan(const Job& job, const TileSlots<P>& items, const Acc& prefix,
                                       const Acc& carry) const {
    const Tile tile = job.tile;
    if (is_interior(job)) return interior(tile, items).scan(prefix, carry);
    if constexpr (scans != Scans::rows) {
      if (is_wide()) strip(tile, items).scan(prefix, carry);
    }
    if (!is_wide())
      Thread(problem, tiling, tile, items, coord(), rows_of(tile, coord())).scan(prefix, carry);
  }

  __device__ __forceinline__ ThreadCoord coord() const {
    if constexpr (scans == Scans::rows) return {0, thread_index()};
    else return {tiling.width.remainder(thread_index()), tiling.width.quotient(thread_index())};
  }

  // The constant tells the compiler that it may load a struct at once.
  __device__ __forceinline__ static int in_shift(const Job& job) {
    return SingleLine<P> ? 0 : job.in.shift;
  }

  __device__ __forceinline__ static int out_shift(const Job& job) {
    return Size::overwrites ? in_shift(job) : job.out.shift;
  }

  __device__ __forceinline__ static TileSlots<P> slots(const Job& job, std::byte* buffer,
                                                       std::byte* spare) {
    TileSlots<P> result{
        reinterpret_cast<const In*>(buffer + in_shift(job)), nullptr,
        reinterpret_cast<Out*>((Size::overwrites ? buffer : spare) + out_shift(job))};
    if constexpr (loads_factors) {
      result.factors =
          reinterpret_cast<const factor_t<P>*>(buffer + Size::factors_offset + job.factors.shift);
    }
    return result;
  }

  __device__ __forceinline__ auto column_look_back(const Tile& tile) const {
    return LookBack<threads, Tuning::radix_bits, Acc, Op>(tile_state, problem.op, tiling, tile);
  }

  template <class Use>
  __device__ __forceinline__ void with_look_back(const Tile& tile, const Use& use) const {
    if constexpr (scans == Scans::any) {
      if (has_columns()) return use(column_look_back(tile));
    }
    use(RowLookBack<threads, Tuning::radix_bits, Acc, Op>(tile_state, problem.op, tile));
  }

  template <class Memory>
  __device__ __forceinline__ static auto staging(const Memory& memory, const TileStrides& box,
                                                 const TileOrigin& origin) {
    return staging_for<Tuning, threads, Size::items, P>(memory, box, origin);
  }

  __device__ __forceinline__ void store(const Job& job, std::byte* buffer, std::byte* spare) const {
    __syncthreads();
    if (impl::is_dry_run(problem.sink.memory)) return;
    sink(job).store(Size::overwrites ? buffer : spare, out_shift(job));
  }

  __device__ __forceinline__ auto sink(const Job& job) const {
    return staging(impl::destination(problem.sink.memory), output, job.out);
  }
};

}  // namespace ksscan::impl::gpu
