// Where the panels of a SimdScan lie in memory.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels.hpp"
#include "staging.hpp"

namespace ksscan::impl::host {

class Panels {
 public:
  Panels(const SimdScan& scan, const Grain& grain) : scan_(scan), grain_(grain) {}

  // A reversed scan takes a panel's lines backwards too, so that a dense panel is still one run.
  Index direction() const { return scan_.out_layout.step < 0 ? -1 : 1; }
  Index line_at(const Tile& panel, Index k) const {
    return panel.line + (direction() < 0 ? panel.lines - 1 - k : k);
  }

  Grid grid(const Tile& panel, const Layout& layout, Element type) const {
    const Index size = size_of(type);
    const Index origin = scan_.lines.offset(layout, line_at(panel, 0)) + panel.begin * layout.step;
    const Index length = panel.end - panel.begin;
    const Index pitch = grain_.across ? layout.step : layout.stride[0] * direction();
    return {origin * size, pitch * size, direction() * size, grain_.across ? length : panel.lines,
            grain_.across ? panel.lines : length};
  }

  Grid in_grid(const Tile& panel) const { return grid(panel, scan_.in_layout, scan_.in_type); }
  Grid out_grid(const Tile& panel) const { return grid(panel, scan_.out_layout, scan_.out_type); }

  // `array` is in_grid or out_grid.
  Lookahead lookahead(Grid (Panels::*array)(const Tile&) const, const Grid& here, const Tile& rest,
                      const Tile& next) const {
    if (next.lines > 0) return {.ahead = (this->*array)(next).origin - here.origin};
    if (here.dense() || !grain_.across) return {.ahead = direction() * prefetch_bytes};
    const Index run = here.width * magnitude(here.direction);
    const Index lead = smaller(pieces(prefetch_bytes, run), here.rows);
    const Tile following = first_panel(scan_.shape, rest, grain_.max_panel);
    return {lead * here.pitch, lead,
            rest.lines > 0 ? (this->*array)(following).origin : here.origin};
  }

  // The last element of the tile that starts a segment, or -1.
  Index last_head(const Tile& tile) const {
    for (Index word = (tile.end - 1) / 32; word >= tile.begin / 32; --word) {
      const auto past_end = static_cast<int>(larger(32 * (word + 1) - tile.end, 0));
      const std::uint32_t bits = scan_.heads[word] & (~0U >> past_end);
      if (bits != 0) return 32 * word + 31 - std::countl_zero(bits);
    }
    return -1;
  }

 protected:
  const SimdScan& scan_;
  const Grain& grain_;

 private:
  static constexpr Index prefetch_bytes = 8192;
};

}  // namespace ksscan::impl::host
