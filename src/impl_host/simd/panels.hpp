// Where the panels of a SimdScan lie in memory.
#pragma once

#include <algorithm>

#include "../kernels.hpp"
#include "staging.hpp"

namespace ksscan::impl::host {

class Panels {
 public:
  Panels(const SimdScan& scan, bool across)
      : scan_(scan), across_(across), direction_(descends(scan) ? -1 : 1) {}

  // A reversed scan takes a panel's lines backwards too, so that a dense panel is still one run.
  static bool descends(const SimdScan& scan) { return scan.out_layout.step < 0; }

  Index direction() const { return direction_; }
  Index line_at(const Tile& panel, Index k) const {
    return panel.line + (direction() < 0 ? panel.lines - 1 - k : k);
  }

  // The panel to take first. Panels follow in the direction of their lines, so that a dense tile is
  // one run as well.
  Tile leading_panel(Tile tile) const {
    const Shape& shape = scan_.shape;
    if (direction() > 0) return first_panel(shape, tile, tile.lines);
    if (shape.batch_rank < 2 || tile.lines == 0) return tile;
    const Index end = tile.line + tile.lines;
    tile.lines = std::min(tile.lines, (end - 1) % shape.extent[0] + 1);
    tile.line = end - tile.lines;
    return tile;
  }

  // What follows the leading panel.
  Tile after(const Tile& tile, const Tile& panel) const {
    if (direction() > 0) return without(tile, panel);
    return {tile.line, tile.lines - panel.lines, tile.begin, tile.end};
  }

  Grid grid(const Tile& panel, const Layout& layout, Element type) const {
    const Index size = size_of(type);
    const Index origin = scan_.lines.offset(layout, line_at(panel, 0)) + panel.begin * layout.step;
    const Index length = panel.end - panel.begin;
    const Index pitch = across_ ? layout.step : layout.stride[0] * direction();
    return {origin * size, pitch * size, direction() * size, across_ ? length : panel.lines,
            across_ ? panel.lines : length};
  }

  Grid in_grid(const Tile& panel) const { return grid(panel, scan_.in_layout, scan_.in_type); }
  Grid out_grid(const Tile& panel) const { return grid(panel, scan_.out_layout, scan_.out_type); }

  // `array` is in_grid or out_grid. `following` is the next panel, and `next` the next tile.
  Lookahead lookahead(Grid (Panels::*array)(const Tile&) const, const Grid& here,
                      const Tile& following, const Tile& next) const {
    if (next.lines > 0) return {.ahead = (this->*array)(next).origin - here.origin};
    const Index run = here.width * std::abs(here.direction);
    if (here.dense() || run >= prefetch_bytes) return {.ahead = direction() * prefetch_bytes};
    const Index lead = std::min(divide_up(prefetch_bytes, run), here.rows);
    return {lead * here.pitch, lead,
            following.lines > 0 ? (this->*array)(following).origin : here.origin};
  }

 protected:
  const SimdScan& scan_;

 private:
  static constexpr Index prefetch_bytes = 4096;

  bool across_;
  Index direction_;
};

}  // namespace ksscan::impl::host
