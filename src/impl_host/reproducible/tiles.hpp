// Tiles of a `reproducible` sum. A tile in a chain is a few whole pieces of the bracketing, and the
// chain's carry is an odometer that each tile advances by them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <new>

#include "../../problem/level_carries.hpp"
#include "../../problem/problem.hpp"
#include "../tiling.hpp"

namespace ksscan::impl::host {

// A Sweep takes up to `lanes` neighbouring lines at once, as one Value, and of them a piece of
// `step_level` at a time. Tiles are made of pieces of `tile_level`.
template <class Sweep>
class BracketedTiles final : public TileKernel {
 public:
  BracketedTiles(const Shape& shape, const Sweep& sweep) : shape_(shape), sweep_(sweep) {}

  Tiling tiling(int threads) const {
    const Index panel = smaller(shape_.extent[0], max_panel);
    const Index chain_bytes = divide_up(panel, lanes) * static_cast<Index>(sizeof(Odometer));
    const Grain grain{lanes > 1, tile_bytes / static_cast<Index>(sizeof(Value)) * lanes, max_panel,
                      max_panel / 2, static_cast<std::size_t>(divide_up(chain_bytes, panel))};
    Tiling tiling = make_tiling(shape_, grain, threads);
    if (tiling.chained()) {
      tiling.height = std::clamp<Index>(tiling.height / piece, 1, max_pieces) * piece;
      tiling.slabs = divide_up(shape_.length, tiling.height);
    }
    return tiling;
  }

  void total(const Tile& tile, void* room) const override {
    Carry* const carries = new (room) Carry[groups(tile)];
    for (Index k = 0; k < pieces_handed_on(tile); ++k) {
      const Index begin = tile.begin + k * piece;
      for (Index g = 0; g < groups(tile); ++g) new (&carries[g].odometer) Odometer;
      for_each_step({tile.line, tile.lines, begin, begin + piece}, begin, carries,
                    [&](const Tile& step, Carry& /*carry*/) { return sweep_.total(step); });
      for (Index g = 0; g < groups(tile); ++g) {
        carries[g].totals[k] = carries[g].odometer.last(bracketing::nothing<Value>());
      }
    }
  }

  void hand_on(const Tile& tile, void* room, void* chain) const override {
    auto* const carries = static_cast<Carry*>(room);
    auto* const shared = static_cast<Odometer*>(chain);
    for (Index g = 0; g < groups(tile); ++g) {
      if (tile.begin == 0) new (shared + g) Odometer;
      carries[g].odometer = shared[g];
      for (Index k = 0; k < pieces_handed_on(tile); ++k) {
        shared[g].advance(Sweep::tile_level, tile.begin / piece + k, carries[g].totals[k]);
      }
    }
  }

  void scan(const Tile& tile, void* room, const Tile& next) const override {
    auto* const carries = static_cast<Carry*>(room);
    for (Tile rest = tile; rest.lines > 0;) {
      const Tile panel = lanes > 1 ? first_panel(shape_, rest, max_panel)
                                   : Tile{rest.line, 1, rest.begin, rest.end};
      if (panel.begin == 0) new (room) Carry[groups(panel)];
      for_each_step(panel, 0, carries, [&](const Tile& step, Carry& carry) {
        if (step.begin == panel.begin) carry.seed = sweep_.seed(step);
        const Tile ahead{next.line, next.lines, next.begin + step.begin - panel.begin, next.end};
        return sweep_.scan(step, carry.odometer, carry.seed, ahead);
      });
      rest = without(rest, panel);
    }
    sweep_.end_tile();
  }

 private:
  using Value = typename Sweep::Value;
  using Odometer = bracketing::Odometer<Value>;

  static constexpr Index lanes = Sweep::lanes;
  static constexpr Index piece = bracketing::piece<Sweep::tile_level>;
  static constexpr Index tile_bytes = lanes > 1 ? 131072 : 65536;  // stays in L2 with the next
  static constexpr Index max_pieces = 8;
  static constexpr Index max_panel = lanes > 1 ? 8 * lanes : 1;

  struct Carry {
    Odometer odometer;
    Value seed;
    Value totals[max_pieces];
  };
  static_assert(max_panel / lanes * sizeof(Carry) <= carry_room);

  static Index groups(const Tile& panel) { return divide_up(panel.lines, lanes); }

  Index pieces_handed_on(const Tile& tile) const {
    return tile.end == shape_.length ? 0 : (tile.end - tile.begin) / piece;
  }

  // Advances the odometers, which count from element `origin`, by the total that `visit` returns.
  template <class Visit>
  static void for_each_step(const Tile& panel, Index origin, Carry* carries, const Visit& visit) {
    constexpr Index step = bracketing::piece<Sweep::step_level>;
    for (Index i = panel.begin; i < panel.end; i += step) {
      for (Index first = 0; first < panel.lines; first += lanes) {
        Carry& carry = carries[first / lanes];
        const Tile part{panel.line + first, smaller(lanes, panel.lines - first), i,
                        smaller(i + step, panel.end)};
        carry.odometer.advance(Sweep::step_level, (i - origin) / step, visit(part, carry));
      }
    }
  }

  const Shape& shape_;
  Sweep sweep_;
};

}  // namespace ksscan::impl::host
