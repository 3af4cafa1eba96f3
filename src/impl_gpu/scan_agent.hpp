// The Agent of kernel.hpp for any Problem: a block's steps for one tile.
#pragma once

#include <algorithm>
#include <cstddef>

#include "../problem/checked.hpp"
#include "../problem/problem.hpp"
#include "block_scan.hpp"
#include "call_staging.hpp"
#include "look_back.hpp"
#include "passed_carries.hpp"
#include "prefetch.hpp"
#include "staging.hpp"
#include "thread_scan.hpp"
#include "tile_size.hpp"
#include "tile_state.hpp"

namespace ksscan::impl::gpu {

// The scans that an Agent is compiled with.
enum class Scans : unsigned char {
  own_rows,     // contiguous, in chains that stay in their blocks
  shared_rows,  // contiguous, in shared chains
  rows,
  any,
  in_order,  // for serial tiles, in the accumulator type
};

template <class Tuning, class P, int block, Scans scans, bool contiguous = (scans < Scans::rows)>
struct ScanAgent : TileSize<Tuning, P, block, contiguous> {
  using In = typename P::In;
  using Acc = typename P::Acc;
  using Out = typename P::Out;
  using Op = typename P::Op;
  using Wide = std::conditional_t<scans == Scans::in_order, Acc, carry_t<Op, Acc>>;
  using Size = TileSize<Tuning, P, block, contiguous>;
  using Size::threads;

  static constexpr bool loads_factors = LoadsFactors<decltype(P::source)>;
  static constexpr bool only_rows = contiguous || scans == Scans::rows;
  // A thread should poll all siblings on a level at once. Numbers keep the tree with less scratch.
  static constexpr int strip_radix_bits =
      std::min(Tuning::strip_radix_bits, sizeof(Acc) > (Number<Acc> ? 8 : 4) ? 2 : 5);
  static constexpr bool may_pass = !only_rows && has_small_items<P>;

  template <class T>
  using ForFactors = std::conditional_t<loads_factors, T, Absent>;
  using Strides = std::conditional_t<contiguous || SingleLine<P>, Absent, TileStrides>;

  // A tile and its place in memory.
  struct Job {
    int number;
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
  Strides input;
  Strides output;
  ForFactors<Strides> factor_strides;
  TileState<Acc> tile_state;
  PassedCarries<Wide> passed_carries;
  TileCounter tile_counter;

  static Tiling tiling_of(const P& problem) {
    return tiling_of(problem, Size::capacity(problem.shape.lines * problem.shape.length), 1);
  }

  static Tiling tiling_of(const P& problem, Capacity capacity, int carries) {
    const auto& out = impl::destination(problem.sink.memory);
    capacity.in_order = scans == Scans::in_order;
    if (only_rows) capacity.serial_rows = 0;
    if (may_pass) {  // in scratch of under 1% of the input
      capacity.carries = carries;
      capacity.passing_columns = problem.shape.lines * problem.shape.length / 112 *
                                 Size::read_bytes / (carries * PassedCarries<Wide>::value_bytes);
    }
    if constexpr (Size::calls_body) {  // which may be costly, and a thread calls one at a time
      capacity.single_tile_items = std::min(Size::items, 4);
      capacity.small_scan_tiles = Tuning::call_tiles;
    }
    return make_tiling(problem.shape, problem.source.memory.layout, out.layout, capacity,
                       items_to_alignment(out));
  }

  static int radix_bits(const Tiling& tiling) {
    return !only_rows && tiling.strided ? strip_radix_bits : Tuning::radix_bits;
  }

  static std::size_t scratch_bytes(const Tiling& tiling) {
    return tiling.passes() ? PassedCarries<Wide>::bytes(tiling)
                           : TileState<Acc>::bytes(tiling, radix_bits(tiling));
  }

  static ScanAgent make(const P& problem, const Tiling& tiling, const Scratch& scratch) {
    const auto strides = [&](const auto& memory, bool loads) {
      if constexpr (OneOf<Absent, Strides, std::decay_t<decltype(memory)>>) return Absent{};
      else return make_strides(problem.shape, tiling, Size::threads, memory, loads);
    };
    return {{},
            problem,
            tiling,
            strides(problem.source.memory, true),
            strides(impl::destination(problem.sink.memory), false),
            strides(impl::factors_of(problem.source), true),
            {scratch, tiling, radix_bits(tiling)},
            PassedCarries<Wide>(scratch),
            {}};
  }

  // The shared memory after the buffers. Inclusive outputs that are not converted serve as the
  // totals of segments, which lets half as many blocks again be resident.
  KOKKOS_FORCEINLINE_FUNCTION int extra_bytes() const
    requires is_flagged<Acc>
  {
    if constexpr (OneOf<Out, decltype(Acc::value)> &&
                  requires { problem.sink.segments.inner.sink.exclusive; }) {
      if (!problem.sink.segments.inner.sink.exclusive) return 0;
    }
    return Size::totals_bytes;
  }

  __device__ __forceinline__ void find_job(int number, Job& job) const {
    job.number = number;
    if (number >= tiling.tiles) return;
    const Tile tile = tiling.tile(number);
    if (tile.chain >= tiling.chains) job.number = tiling.tiles;
    job.tile = tile;
    job.in = origin_of(problem.shape, tiling, tile, problem.source.memory, input);
    if constexpr (loads_factors)
      job.factors = origin_of(problem.shape, tiling, tile, problem.source.factors, factor_strides);
  }

  __device__ __forceinline__ void complete_job(Job& job) const {
    job.out =
        origin_of(problem.shape, tiling, job.tile, impl::destination(problem.sink.memory), output);
  }

  template <int count>
  __device__ __forceinline__ void load_early(const Job& job, auto* early) const {
    if constexpr (!SingleLine<P>)
      staging<count>(problem.source.memory, input, job.in).load_early(early[0]);
    if constexpr (loads_factors)
      staging<count>(problem.source.factors, factor_strides, job.factors).load_early(early[1]);
  }

  template <int count>
  __device__ __forceinline__ void fetch(const Job& job, std::byte* buffer,
                                        const auto* early) const {
    const auto load = [&](const auto& memory, const auto& box, const TileOrigin& origin, int at) {
      staging<count>(memory, box, origin).load(buffer + at, early[at == 0 ? 0 : 1]);
      if constexpr (Tuning::prefetch_tiles > 0 && !SingleLine<P>) {
        if (!has_columns())
          prefetch_tile<threads, Tuning::prefetch_tiles>(memory, problem.shape, tiling, job.tile,
                                                         origin);
      }
    };
    // The search would wait behind the tile's loads, which costs 7%.
    if constexpr (HasOffsets<P>) heads(job, buffer, nullptr).template find_range<threads>();
    load(problem.source.memory, input, job.in, 0);
    if constexpr (loads_factors)
      load(problem.source.factors, factor_strides, job.factors, Size::factors_offset);
    if constexpr (is_flagged<Acc>)
      heads(job, buffer, nullptr).template mark<threads, Size::items, 4 * Tuning::prefetch_tiles>();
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

    if (is_serial()) {
      if constexpr (!only_rows) {
        sink(job).prefetch_edges();
        Acc last = pending.carry;
#pragma unroll 1
        for (int column = thread_index(); column < tile.columns; column += threads)
          last = rows<Strip>(tile, items, {column, 0}, tile.span).scan(last, pending.carry);
        if (thread_index() < tile.columns) extend(last, Strip::keeps_base);
      }
    } else if constexpr (scans != Scans::in_order) {
      const Acc total = reduce(tile, items, pending.prefix);
      // The look-back of columns uses the block's slots too.
      if (is_shared() && has_columns()) __syncthreads();
      if (is_shared()) publish(tile, total);
      else if (tile.part + 1 < tiling.parts.value() && (only_rows || rows_of(tile, coord()) > 0))
        extend(total, true);
    }
    if (may_pass && tiling.passes() && thread_index() < tiling.width.value())
      passed_carries.publish(tiling, tile, thread_index(), 0, pending.next);
    return pending;
  }

  __device__ __forceinline__ void finish(const Job& job, const Pending& pending, std::byte* buffer,
                                         std::byte* spare, const auto& waited) const {
    if (!is_serial()) sink(job).prefetch_edges();
    if (looks_back(job)) fold_predecessors(job);
    if (looks_back(job)) __syncthreads();
    waited();
    if constexpr (scans != Scans::in_order) {
      if (!is_serial()) scan(job, pending, buffer, spare);
    }
    store(job, buffer, spare);
  }

  __device__ __forceinline__ bool looks_back(const Job& job) const {
    return scans != Scans::in_order && is_shared() && job.tile.part > 0;
  }

  // A barrier must come between this and `scan`.
  __device__ __forceinline__ void fold_predecessors(const Job& job) const {
    with_look_back(job.tile, [](const auto& look_back) { look_back.fold_predecessors(); });
  }

  // Writes the tile's outputs to shared memory.
  __device__ __forceinline__ void scan(const Job& job, const Pending& pending, std::byte* buffer,
                                       std::byte* spare) const {
    const Tile tile = job.tile;
    const TileSlots<P> items = slots(job, buffer, spare);
    const int count = is_interior(tile) ? Size::items : rows_of(tile, coord());
    if (count <= 0) return;
    const Acc carry = carry_of(job, pending.carry);
    if (is_interior(tile)) interior(tile, items).scan(pending.prefix, carry);
    else if (has_stacked_strips())
      rows<Stack>(tile, items, coord(), count).scan(pending.prefix, carry);
    else rows<Strip>(tile, items, coord(), count).scan(pending.prefix, carry);
  }

 protected:
  static constexpr Pitch pitch = scans == Scans::in_order ? Pitch::any
                                 : contiguous             ? Pitch::unit
                                                          : Pitch::often_unit;
  static constexpr int unit_batch = Size::even_batch(Size::word_items > 1 ? 22
                                                     : sizeof(Acc) == 8   ? 7
                                                                          : 13);
  template <int batch>
  using Items = ThreadItems<P,
                            contiguous           ? unit_batch
                            : has_small_items<P> ? batch
                                                 : 1,
                            pitch, Size::items>;
  // Longer batches spread the cost of a segment's position, and of the loop around small items.
  static constexpr int row_batch = is_scaled<Acc>    ? Size::even_batch(17)
                                   : sizeof(Acc) > 8 ? 8
                                   : sizeof(Out) < 4 ? 16
                                   : is_flagged<Acc> ? Size::even_batch(16)
                                                     : 8;
  static constexpr int strip_batch = Size::word_items == 1 ? Size::even_batch(9) : 8;
  using Strip =
      ThreadScan<P, Items<only_rows ? row_batch : strip_batch>, false, scans == Scans::in_order>;
  // Eight items of 8 bytes, their outputs and the state of stacked lines would spill.
  using Stack = ThreadScan<P, Items<sizeof(In) == 8 ? 4 : 8>, true>;

  __device__ __forceinline__ bool has_columns() const { return !only_rows && tiling.strided; }

  __device__ __forceinline__ bool is_shared() const {
    return contiguous ? scans == Scans::shared_rows : tiling.shared;
  }

  __device__ __forceinline__ int width() const { return only_rows ? 1 : tiling.width.value(); }

  __device__ __forceinline__ bool has_stacked_strips() const {
    return !SingleLine<P> && scans != Scans::shared_rows && tiling.lines > width();
  }

  __device__ __forceinline__ bool is_serial() const {
    return scans == Scans::in_order || (!only_rows && tiling.serial());
  }

  // How many rows a thread has, or a number below 1.
  __device__ __forceinline__ int rows_of(const Tile& tile, ThreadCoord coord) const {
    const int items = tiling.items.value();
    return coord.column < tile.columns ? Kokkos::min(items, tile.rows() - coord.group * items) : 0;
  }

  template <class Scan>
  __device__ __forceinline__ Scan rows(const Tile& tile, const TileSlots<P>& items, ThreadCoord own,
                                       int count) const {
    const int row = own.group * tiling.items.value();
    const int all = OneOf<Scan, Stack> ? tile.rows() : tile.span;
    const decltype(Scan::items) mine(problem, items, tiling, all, row, own.column);
    return {problem, mine, tiling, tile, own.column, row, count};
  }

  // A full tile after the first of a row gets a copy of the code with constants, which gains 5%.
  __device__ __forceinline__ bool is_interior(const Tile& tile) const {
    constexpr bool wanted = !contiguous && has_small_items<P> &&
                            !(Tuning::rows_in_registers && BuiltInNumeric<Op, Acc>);
    return wanted && !has_columns() && tile.part > 0 && tile.span == threads * Size::items;
  }

  __device__ __forceinline__ ThreadScan<P, Items<row_batch>, false> interior(
      const Tile& tile, const TileSlots<P>& items) const {
    const int row = thread_index() * Size::items;
    const Items<row_batch> own(problem, items, tiling.backwards ? tile.span - 1 - row : row,
                               tiling.backwards ? -1 : 1);
    return {problem, own, tiling, tile, 0, row, Size::items};
  }

  // Sets the thread's exclusive prefix within the tile, and returns the total of its column.
  __device__ __forceinline__ Acc reduce(const Tile& tile, const TileSlots<P>& items,
                                        Acc& prefix) const {
    constexpr bool any_operands = BuiltInNumeric<Op, Acc>;
    Flagged<Acc> mine{prefix = seed_value<Op, Acc, false>(), 0};
    if (is_interior(tile))
      return scan_block<threads, any_operands>(problem.op, interior(tile, items).total().value,
                                               threads, prefix);
    const ThreadCoord own = coord();
    const int count = rows_of(tile, own);
    const int groups = tiling.items.quotient(tile.rows() - 1) + 1;
    if (has_stacked_strips()) {
      if (count > 0) mine = rows<Stack>(tile, items, own, count).total();
    } else {
      if (count > 0) mine = rows<Strip>(tile, items, own, count).total();
      if (!only_rows && tiling.wide)
        return scan_groups<threads>(problem.op, own, width(), groups, count > 0, mine.value,
                                    prefix);
      if (width() == 1)
        return scan_block<threads, any_operands>(problem.op, mine.value, groups, prefix);
    }
    return scan_columns<threads>(problem.op, own, width(), tiling.groups,
                                 only_rows ? 1 : tile.columns, groups, mine, prefix);
  }

  __device__ __forceinline__ ThreadCoord coord() const {
    if constexpr (only_rows) return {0, thread_index()};
    else return {tiling.width.remainder(thread_index()), tiling.width.quotient(thread_index())};
  }

  // The constant tells the compiler that it may load a struct at once.
  __device__ __forceinline__ static int in_shift(const Job& job) {
    return SingleLine<P> ? 0 : job.in.shift;
  }

  __device__ __forceinline__ static int out_shift(const Job& job) {
    return Size::overwrites ? in_shift(job) : job.out.shift;
  }

  __device__ __forceinline__ auto heads([[maybe_unused]] const Job& job,
                                        [[maybe_unused]] std::byte* buffer,
                                        [[maybe_unused]] std::byte* spare) const {
    if constexpr (is_flagged<Acc>) {
      std::byte* ends = buffer + Size::seeds_offset;
      if (Size::Segments::totals > 0 && spare != nullptr) {
        ends = extra_bytes() == 0
                   ? (Size::overwrites ? buffer : spare) + out_shift(job)
                   : spare + Size::spare_bytes +
                         Size::buffer_bytes * (is_shared() && !Size::waits_in_registers ? 2 : 1);
      }
      return TileHeads<P>{problem, tiling, job.tile,
                          reinterpret_cast<Index*>(buffer + Size::heads_offset),
                          reinterpret_cast<decltype(Acc::value)*>(ends)};
    } else {
      return Absent{};
    }
  }

  __device__ __forceinline__ TileSlots<P> slots(const Job& job, std::byte* buffer,
                                                std::byte* spare) const {
    TileSlots<P> result{
        reinterpret_cast<const In*>(buffer + in_shift(job)), nullptr,
        reinterpret_cast<Out*>((Size::overwrites ? buffer : spare) + out_shift(job)),
        heads(job, buffer, spare)};
    if constexpr (loads_factors) {
      result.factors =
          reinterpret_cast<const factor_t<P>*>(buffer + Size::factors_offset + job.factors.shift);
    }
    return result;
  }

  // After `fold_predecessors`, what the look-back has found, or `carry` for a tile without one.
  __device__ __forceinline__ Acc carry_of(const Job& job, Acc carry) const {
    if (looks_back(job))
      with_look_back(job.tile, [&](const auto& found) { carry = found.carry(coord().column); });
    return carry;
  }

  __device__ __forceinline__ void publish(const Tile& tile, const Acc& total) const {
    if (tile.part + 1 < tiling.parts.value())
      with_look_back(tile, [&](const auto& look_back) { look_back.publish(total); });
  }

  __device__ __forceinline__ void with_look_back(const Tile& tile, const auto& use) const {
    if constexpr (scans == Scans::any) {
      using Columns = LookBack<threads, strip_radix_bits, false, Acc, Op>;
      if (has_columns()) return use(Columns{tile_state, problem.op, tile, tiling.width.bits()});
    }
    use(LookBack<threads, Tuning::radix_bits, true, Acc, Op>{tile_state, problem.op, tile});
  }

  template <int count = Size::items, class Memory>
  __device__ __forceinline__ static auto staging(const Memory& memory,
                                                 [[maybe_unused]] const Strides& box,
                                                 const TileOrigin& origin) {
    if constexpr (SingleLine<P>)
      return CallStaging<threads, count, Memory>{memory, origin.offset, origin.extent[0]};
    else return Staging<Tuning, threads, count, Memory>{memory, box, origin};
  }

  __device__ __forceinline__ void store(const Job& job, std::byte* buffer, std::byte* spare) const {
    __syncthreads();
    if constexpr (is_flagged<Acc>) heads(job, buffer, spare).template write_totals<threads>();
    if (impl::is_dry_run(problem.sink.memory)) return;
    if constexpr (requires { problem.sink.memory.saved; })
      sink(job).store_through(problem.sink.memory, buffer + out_shift(job));
    else if constexpr (!OneOf<decltype(P::sink.memory), Discard<Out>>)
      sink(job).store(Size::overwrites ? buffer : spare, out_shift(job));
  }

  __device__ __forceinline__ auto sink(const Job& job) const {
    return staging(impl::destination(problem.sink.memory), output, job.out);
  }
};

}  // namespace ksscan::impl::gpu
