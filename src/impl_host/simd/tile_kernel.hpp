// The base of the TileKernels that feed a tile to the SIMD kernels, one block at a time.
#pragma once

#include <algorithm>

#include "../kernels.hpp"
#include "panels.hpp"
#include "staging.hpp"

namespace ksscan::impl::host {

template <class Lane>
class SimdTileKernel : public TileKernel, protected Panels {
 public:
  SimdTileKernel(const SimdScan& scan, const TileLimits& limits, const SimdKernels& kernels)
      : Panels(scan, limits.across),
        scans_(*static_cast<const Scans<Lane>*>(kernels.scans)),
        kernels_(kernels) {
    if (scan.common_seed) load_seeds(0, 1, &seed_);
  }

  void scan(const Tile& tile, void* buffer, const Tile& next) const final {
    Reader reader = make_reader();
    Writer writer(scan_.out, kernels_.conversions, kernels_.size, kernels_.streams);
    Tile panel = leading_panel(tile);
    for (Tile rest = tile; rest.lines > 0;) {
      rest = after(rest, panel);
      const Tile following = leading_panel(rest);
      const Grid in = in_grid(panel);
      const Grid out = out_grid(panel);
      scan_panel(
          {panel, in, out, lookahead(&SimdTileKernel::in_grid, in, following, next),
           lookahead(&SimdTileKernel::out_grid, out, following, next), reader, writer, scan_},
          static_cast<Carry*>(buffer));
      panel = following;
    }
    writer.finish();
  }

  bool may_repeat_total() const final { return true; }

 protected:
  using Carry = lane_carry_t<Lane>;

  // The state of the scan of one panel.
  struct Pass {
    const Tile& panel;
    Grid in;
    Grid out;
    Lookahead in_ahead;
    Lookahead out_ahead;
    Reader& reader;
    Writer& writer;
    const SimdScan& scan;

    // The most elements of a window.
    Index capacity() const {
      return writer.wants_single_rows(out) ? std::min(reader.capacity(), out.width)
                                           : reader.capacity();
    }

    // Reads a window, calls `kernel` on it, and writes the results.
    template <class Kernel>
    [[gnu::always_inline]] void through(const Window& window, BlockAccess access,
                                        Kernel kernel) const {
      Block block{nullptr, nullptr, window.rows, window.width, scan.exclusive};
      touch_pages(scan.in, in, window, in_ahead);
      touch_pages(scan.out, out, window, out_ahead);
      reader.read(in, window, in_ahead, access, block);
      writer.place(out, window, access, block);
      kernel(block);
      writer.write(out, window, out_ahead, block);
    }
  };

  ~SimdTileKernel() = default;

  virtual void scan_panel(Pass pass, Carry* carries) const = 0;

  // Passes all of a grid to a reducing `kernel`, up to `max_rows` at a time: in place where that
  // is safe, and else through the Reader's buffer.
  template <class Kernel>
  void fold(const Grid& whole, Index max_rows, Kernel kernel) const {
    Reader reader = make_reader();
    const Index overrun = divide_up(max_step, whole.width);
    const Index direct = reader.direct(whole) ? std::max<Index>(whole.rows - overrun, 0) : 0;
    for (Index row = 0; row < direct; row += max_rows) {
      const void* const in = static_cast<const std::byte*>(scan_.in) + whole.at(row, 0);
      kernel({in, nullptr, std::min(max_rows, direct - row), whole.width});
    }
    const Grid rest = whole.row_range(direct, whole.rows);
    const Index limit = std::min(reader.capacity(), max_rows * whole.width);
    for_each_window(rest, limit, [&](const Window& window) {
      Block block{nullptr, nullptr, window.rows, window.width};
      reader.read(rest, window, {}, {}, block);
      kernel(block);
    });
  }

  // Reduces each column of a grid, whose rows fit in a vector, into its carry.
  void fold_few_columns(const Grid& grid, Carry* carries) const {
    constexpr Index max_elements = 4096;  // bounds the rounding errors of a float sum
    fold(grid, max_elements / grid.width,
         [&](const Block& block) { scans_.fold_few_columns(block, carries); });
  }

  // For `count` lines from `line` on, in the panels' direction.
  void load_seeds(Index line, Index count, Lane* seeds) const {
    host::load_seeds(scan_, line, direction(), count, seeds);
  }

  void finish(Index line, Index count, const Lane* totals) const {
    scan_.lines.finish(line, direction(), count, totals);
  }

  const Scans<Lane>& scans_;
  Lane seed_{};  // if it is common

 private:
  Reader make_reader() const { return {scan_.in, kernels_.conversions.widen, kernels_.size}; }

  SimdKernels kernels_;
};

}  // namespace ksscan::impl::host
