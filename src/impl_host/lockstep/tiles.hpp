// The TileKernel that advances many lines in lockstep, so that any operator is vectorised.
//
// Where lines are too few for that, it cuts a tile of one line into a piece for each lane. It folds
// the pieces, scans their totals, and scans each piece from its prefix.
#pragma once

#include <algorithm>

#include "../loops.hpp"
#include "../streaming.hpp"
#include "pass.hpp"
#include "plan.hpp"

namespace ksscan::impl::host {

template <class P, Order order>
class LockstepTiles final : public TileKernel {
  using Fold = LockstepPass<P, order, false>;
  using Scan = LockstepPass<P, order, true>;
  using Carry = typename Scan::Carry;

 public:
  LockstepTiles(const P& problem, const LockstepPlan& plan, const Loops<P, order>& loops,
                Streaming streaming)
      : problem_(problem), plan_(plan), loops_(loops), sweep_(describe(problem)) {
    choose_streaming(sweep_, streaming);
  }

  static Sweep describe(const P& problem) {
    return sweep_of(problem, std::max(sizeof(typename Fold::Lanes), sizeof(typename Scan::Lanes)));
  }

  // For pieces, the tile's total is followed by theirs, and those by the items of a transform.
  [[gnu::noinline]] void total([[maybe_unused]] const Tile& tile,
                               [[maybe_unused]] void* buffer) const override {
    if constexpr (order == Order::any) {
      auto* const carries = static_cast<Carry*>(buffer);
      const Sweep sweep = without_output(sweep_);
      const Index piece = piece_of(tile);
      if (plan_.piece == 0) {
        run_sweep(sweep, tile, Fold(problem_, plan_.isa, {tile}, carries));
      } else if (piece == 0) {
        loops_.total(tile, buffer);
      } else {
        Sweep pieces = in_pieces(sweep, tile, piece);
        if constexpr (loads_items) {
          load(inner().source.memory, tile.begin, piece * group_lanes, items_after(carries));
          pieces.in = in_buffer(items_after(carries), pieces.in, piece);
        }
        run_sweep(pieces, {0, group_lanes, 0, piece},
                  Fold(problem_, plan_.isa, {tile, piece}, carries + 1));
        carries[0] = carries[1];
        KSSCAN_IMPL_ROLLED
        for (int k = 2; k <= group_lanes; ++k) carries[0] = join(carries[0], carries[k]);
      }
    }
  }

  void exchange_carries(const Tile& tile, void* buffer, void* chain) const override {
    loops_.exchange_carries(tile, buffer, chain);
  }

  void scan(const Tile& tile, void* buffer, const Tile& next) const override {
    auto* const carries = static_cast<Carry*>(buffer);
    if constexpr (order == Order::any) {
      if (plan_.piece > 0) return scan_lines_in_pieces(tile, carries, next);
    }
    run_sweep(looking_ahead(sweep_, tile, next), tile, Scan(problem_, plan_.isa, {tile}, carries));
  }

  bool may_repeat_total() const override { return loops_.may_repeat_total(); }

 private:
  using Inner = unsegmented_t<P>;
  using In = typename Inner::In;
  using Out = typename Inner::Out;
  using Traits = SinkTraits<decltype(Inner::sink)>;

  static constexpr bool loads_items = calls_function<decltype(Inner::source.memory)>;
  static constexpr std::size_t items_offset = carry_buffer_bytes - buffered_bytes;
  static_assert(!loads_items || (group_lanes + 1) * sizeof(Carry) <= items_offset);

  const Inner& inner() const { return host::unsegmented(problem_); }

  static In* items_after(Carry* carries) {
    return reinterpret_cast<In*>(reinterpret_cast<std::byte*>(carries) + items_offset);
  }

  // These two go by rising index, whatever the direction of the scan.
  template <class Memory>
  [[gnu::noinline]] static void load(const Memory& __restrict memory, Index begin, Index count,
                                     In* __restrict items) {
    const Index first = lowest_offset(memory.layout, begin, count);
    for (Index k = 0; k < count; ++k) items[k] = memory.load(first + k);
  }

  template <class Memory>
  [[gnu::noinline]] static void store(const Memory& __restrict memory, Index begin, Index count,
                                      const Out* __restrict items) {
    const Index first = lowest_offset(memory.layout, begin, count);
    for (Index k = 0; k < count; ++k) memory.store(first + k, items[k]);
  }

  static Index lowest_offset(const Layout& layout, Index begin, Index count) {
    return layout.origin + (layout.step > 0 ? begin : 1 - begin - count);
  }

  [[gnu::noinline]] Carry join(const Carry& earlier, const Carry& later) const {
    return combine(problem_.op, earlier, later);
  }

  // The plain loops take what the pieces leave, which includes the last element of a line. No tile
  // needs the total of that.
  Index piece_of(const Tile& tile) const {
    const Index piece = (tile.end - tile.begin - (tile.end == problem_.shape.length)) / group_lanes;
    return piece < min_piece ? 0 : piece;
  }

  void scan_lines_in_pieces(const Tile& tile, Carry* carries, const Tile& next) const {
    const Index length = problem_.shape.length, height = plan_.piece * group_lanes;
    if (tile.end - tile.begin < length) return scan_pieces(tile, carries, next);
    for (Index line = tile.line; line < tile.line + tile.lines; ++line) {
      for (Index begin = 0; begin < length; begin += height) {
        const Tile part{line, 1, begin, std::min(begin + height, length)};
        const Carry prefix = begin > 0 ? carries[0] : convert<Carry>(problem_.seed(line));
        const Tile following = part.end < length
                                   ? Tile{line, 1, part.end}
                                   : Tile{line + 1, tile.line + tile.lines - line - 1};
        if (piece_of(part) > 0) total(part, carries);
        carries[0] = prefix;
        scan_pieces(part, carries, following);
      }
    }
  }

  // carries[0] is the tile's exclusive prefix, and becomes that of what follows the pieces.
  [[gnu::noinline]] void scan_pieces(Tile tile, Carry* carries, const Tile& next) const {
    if (const Index piece = piece_of(tile); piece > 0) {
      KSSCAN_IMPL_ROLLED
      for (int k = 1; k <= group_lanes; ++k) {
        if (k > 1 || tile.begin > 0 || problem_.seeded())
          carries[k] = join(carries[k - 1], carries[k]);
      }
      Sweep pieces = in_pieces(looking_ahead(sweep_, tile, next), tile, piece);
      const Scan kernel(problem_, plan_.isa, {tile, piece}, carries);
      if constexpr (loads_items) {
        const ThreadBuffer<Out, buffered_bytes / sizeof(Out)> results;
        pieces.in = in_buffer(items_after(carries), pieces.in, piece);
        pieces.out = in_buffer(results, pieces.out, piece);
        run_sweep(pieces, {0, group_lanes, 0, piece}, kernel);
        if (!pieces.discards)
          store(Traits::plain(inner().sink).memory, tile.begin, piece * group_lanes, results);
      } else {
        run_sweep(pieces, {0, group_lanes, 0, piece}, kernel);
      }
      carries[0] = carries[group_lanes];
      tile.begin += piece * group_lanes;
    }
    if (tile.begin < tile.end) loops_.scan(tile, carries, {});
  }

  const P& problem_;
  const LockstepPlan& plan_;
  const Loops<P, order>& loops_;
  Sweep sweep_;
};

}  // namespace ksscan::impl::host
