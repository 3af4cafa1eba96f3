// The SIMD TileKernel for strided lines that are neighbours in memory.
#pragma once

#include <algorithm>

#include "tile_kernel.hpp"

namespace ksscan::impl::host {

// The most of a row that a panel takes. Shorter runs lose speed at each jump to the next row.
inline constexpr Index panel_bytes = 16 << 10;

// The thread's buffer holds a carry for each line of a panel, in the order that `slot` gives.
template <class Lane>
class ColumnTileKernel final : public SimdTileKernel<Lane> {
  using Base = SimdTileKernel<Lane>;
  using Base::scan_, Base::scans_, Base::seed_;
  using typename Base::Carry, typename Base::Pass;

 public:
  using Base::Base;

  void total(const Tile& tile, void* buffer) const override {
    auto* const carries = static_cast<Carry*>(buffer);
    const Index slots = scans_.slots(tile.lines);
    const Grid in = this->in_grid(tile);
    std::fill_n(carries, slots, Carry{scans_.neutral});
    if (tile.lines <= scans_.lanes) return this->fold_few_columns(in, carries);
    const ThreadBuffer<Lane, max_columns> partials;
    for (Index row = 0; row < in.rows; row += max_partial_rows) {
      std::fill_n(&partials[0], slots, Lane{scans_.neutral});
      this->fold(
          in.row_range(row, max_partial_rows), max_partial_rows,
          [&](const Block& block, Index column) { scans_.fold_columns(block, partials + column); });
      scans_.join(carries, partials, slots);
    }
  }

  void exchange_carries(const Tile& tile, void* buffer, void* chain) const override {
    auto* const carries = static_cast<Carry*>(buffer);
    auto* const shared = static_cast<Carry*>(chain);
    const Index slots = scans_.slots(tile.lines);
    const ThreadBuffer<Lane, max_columns> totals;
    if (tile.begin == 0) start_lines(tile, shared, totals);
    std::copy_n(carries, slots, &totals[0]);
    std::copy_n(shared, slots, carries);
    scans_.join(shared, totals, slots);
  }

 private:
  static constexpr Index max_columns = panel_bytes / min_item_size<Lane>;
  static_assert(max_columns * sizeof(Carry) <= carry_buffer_bytes);

  // A float sum is added to its double carry this often, which bounds its rounding error.
  static constexpr Index max_partial_rows = 64;      // of many columns
  static constexpr Index max_partial_vectors = 256;  // of a few

  void scan_panel(Pass pass, Carry* carries) const override {
    const Tile& panel = pass.panel;
    const bool finishes = scan_.wants_total && panel.end == scan_.shape.length;
    const ThreadBuffer<Lane, max_columns> spare;
    // Short lines with nothing but a common seed need no carries.
    const bool unseeded = panel.begin == 0 && scan_.common_seed && !finishes &&
                          panel.lines > scans_.lanes && pass.in.rows <= max_partial_rows;
    if (panel.begin == 0 && !unseeded) start_lines(panel, carries, spare);
    if (panel.lines <= scans_.lanes) scan_few(pass, carries);
    else scan_many(pass, unseeded ? nullptr : carries, spare, finishes);
    if (!finishes) return;
    for (Index k = 0; k < panel.lines; ++k) spare[k] = static_cast<Lane>(carries[slot(panel, k)]);
    this->finish(this->line_at(panel, 0), panel.lines, spare);
  }

  Index slot(const Tile& panel, Index k) const {
    return panel.lines > scans_.lanes && scans_.paired ? scans_.paired_slot(k) : k;
  }

  void start_lines(const Tile& panel, Carry* carries, Lane* spare) const {
    std::fill_n(carries, scans_.slots(panel.lines), Carry{seed_});
    if (scan_.common_seed) return;
    this->load_seeds(this->line_at(panel, 0), panel.lines, spare);
    for (Index k = 0; k < panel.lines; ++k) carries[slot(panel, k)] = spare[k];
  }

  void scan_few(const Pass& pass, Carry* carries) const {
    const Index limit = std::min(pass.capacity(), max_partial_vectors * scans_.lanes);
    for_each_window(pass.in, limit, [&](const Window& window) {
      pass.through(window, {}, [&](const Block& block) { scans_.few_columns(block, carries); });
    });
  }

  // Brings the carries up to the end of the panel only if `finishes`.
  void scan_many(const Pass& pass, Carry* carries, Lane* bases, bool finishes) const {
    const Index slots = scans_.slots(pass.panel.lines);
    const Index rows = scans_.inexact ? max_partial_rows : pass.in.rows;
    const ThreadBuffer<Lane, max_columns> partials;
    for (Index row = 0; row < pass.in.rows; row += rows) {
      Lane* const start = scans_.inexact ? bases : partials;
      if (carries != nullptr) std::copy_n(carries, slots, start);
      else std::fill_n(start, slots, Lane{seed_});
      if (scans_.inexact) std::fill_n(&partials[0], slots, Lane{scans_.neutral});
      for_each_window(pass.in.row_range(row, rows), pass.capacity(), [&](Window window) {
        window.row += row;
        pass.through(window, {.exact = scans_.whole_steps(window.width)}, [&](const Block& block) {
          scans_.columns(block, bases + window.column, partials + window.column);
        });
      });
      if (row + rows >= pass.in.rows && !finishes) return;
      if (scans_.inexact) scans_.join(carries, partials, slots);
      else std::copy_n(&partials[0], slots, carries);
    }
  }
};

}  // namespace ksscan::impl::host
