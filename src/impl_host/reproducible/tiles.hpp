// The TileKernel of `reproducible` sums. A tile in a chain is a few whole pieces of the bracketing,
// and the chain's carry is a LevelCarries, which each tile advances by their totals.
#pragma once

#include <algorithm>
#include <cstddef>
#include <new>

#include "../../problem/level_carries.hpp"
#include "../../problem/problem.hpp"
#include "../tiling.hpp"

namespace ksscan::impl::host {

// A Sweep takes up to `lanes` neighbouring lines at once, as one Value, and of them a piece of
// `step_level` at a time. Tiles are made of pieces of `tile_level`. With `across`, the lines of a
// panel take turns, so that they share cache lines.
template <class Sweep>
class ReproducibleTiles final : public TileKernel {
 public:
  ReproducibleTiles(const Shape& shape, bool across, const Sweep& sweep)
      : shape_(shape), across_(across), sweep_(sweep) {}

  static Tiling tiling(const Shape& shape, bool across, int threads) {
    const Index widest = across ? max_panel : 1;
    const Index panel = std::min(shape.extent[0], widest);
    const Index chain_bytes = divide_up(panel, lanes) * static_cast<Index>(sizeof(LevelCarries));
    const TileLimits limits{across, tile_bytes / static_cast<Index>(sizeof(Value)) * lanes, widest,
                            lanes > 1 ? widest / 2 : widest,
                            static_cast<std::size_t>(divide_up(chain_bytes, panel))};
    Tiling tiling = make_tiling(shape, limits, threads);
    if (tiling.chained()) {
      tiling.height = std::clamp<Index>(tiling.height / piece, 1, max_pieces) * piece;
      tiling.parts = divide_up(shape.length, tiling.height);
    }
    return tiling;
  }

  void total(const Tile& tile, void* buffer) const override {
    Carry* const carries = new (buffer) Carry[groups(tile)];
    for (Index k = 0; k < pieces_to_carry(tile); ++k) {
      const Index begin = tile.begin + k * piece;
      for (Index g = 0; g < groups(tile); ++g) new (&carries[g].level_carries) LevelCarries;
      for_each_step({tile.line, tile.lines, begin, begin + piece}, begin, carries,
                    [&](const Tile& step, Carry& /*carry*/) { return sweep_.total(step); });
      for (Index g = 0; g < groups(tile); ++g) {
        carries[g].totals[k] = carries[g].level_carries.last(bracketing::negative_zero<Value>());
      }
    }
  }

  void exchange_carries(const Tile& tile, void* buffer, void* chain) const override {
    auto* const carries = static_cast<Carry*>(buffer);
    auto* const shared = static_cast<LevelCarries*>(chain);
    for (Index g = 0; g < groups(tile); ++g) {
      if (tile.begin == 0) new (shared + g) LevelCarries;
      carries[g].level_carries = shared[g];
      for (Index k = 0; k < pieces_to_carry(tile); ++k) {
        shared[g].advance(Sweep::tile_level, tile.begin / piece + k, carries[g].totals[k]);
      }
    }
  }

  void scan(const Tile& tile, void* buffer, const Tile& next) const override {
    auto* const carries = static_cast<Carry*>(buffer);
    for (Tile rest = tile; rest.lines > 0;) {
      const Tile panel =
          across_ ? first_panel(shape_, rest, max_panel) : Tile{rest.line, 1, rest.begin, rest.end};
      if (panel.begin == 0) new (buffer) Carry[groups(panel)];
      for_each_step(panel, 0, carries, [&](const Tile& step, Carry& carry) {
        if (step.begin == panel.begin) carry.seed = sweep_.seed(step);
        const Tile ahead{next.line, next.lines, next.begin + step.begin - panel.begin, next.end};
        return sweep_.scan(step, carry.level_carries, carry.seed, ahead);
      });
      rest = without(rest, panel);
    }
    sweep_.end_tile();
  }

  bool may_repeat_total() const override { return Sweep::reads_an_array; }

 private:
  using Value = typename Sweep::Value;
  using LevelCarries = bracketing::LevelCarries<Value>;

  static constexpr Index lanes = Sweep::lanes;
  static constexpr Index piece = bracketing::piece<Sweep::tile_level>;
  static constexpr Index tile_bytes = lanes > 1 ? 131072 : 65536;  // stays in L2 with the next
  static constexpr Index max_pieces = 8;
  static constexpr Index max_panel = lanes > 1 ? 8 * lanes : 16;

  struct Carry {
    LevelCarries level_carries;
    Value seed;
    Value totals[max_pieces];
  };
  static_assert(max_panel / lanes * sizeof(Carry) <= carry_buffer_bytes);

  static Index groups(const Tile& panel) { return divide_up(panel.lines, lanes); }

  Index pieces_to_carry(const Tile& tile) const {
    return tile.end == shape_.length ? 0 : (tile.end - tile.begin) / piece;
  }

  // Calls `visit` for each step of a panel, and advances the LevelCarries by the total that it
  // returns. They count pieces from element `origin`.
  template <class Visit>
  static void for_each_step(const Tile& panel, Index origin, Carry* carries, const Visit& visit) {
    constexpr Index step = bracketing::piece<Sweep::step_level>;
    for (Index i = panel.begin; i < panel.end; i += step) {
      for (Index first = 0; first < panel.lines; first += lanes) {
        Carry& carry = carries[first / lanes];
        const Tile part{panel.line + first, std::min(lanes, panel.lines - first), i,
                        std::min(i + step, panel.end)};
        carry.level_carries.advance(Sweep::step_level, (i - origin) / step, visit(part, carry));
      }
    }
  }

  const Shape& shape_;
  bool across_;
  Sweep sweep_;
};

}  // namespace ksscan::impl::host
