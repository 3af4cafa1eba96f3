// The SIMD TileKernel for a few strided lines that lie side by side, in rows of less than a step.
#pragma once

#include <algorithm>

#include "tile_kernel.hpp"

namespace ksscan::impl::host {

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
    const Grid in = this->in_grid(tile);
    std::fill_n(carries, slots(tile), Carry{scans_.neutral});
    if (few(tile)) return this->fold_few_columns(in, carries);
    this->fold(in, max_partial_rows, [&](const Block& block) {
      Lane partials[max_step];
      scans_.fold_narrow_columns(block, {scans_.neutral, nullptr, partials, true});
      scans_.join(carries, partials, slots(tile));
    });
  }

  void exchange_carries(const Tile& tile, void* buffer, void* chain) const override {
    auto* const carries = static_cast<Carry*>(buffer);
    auto* const shared = static_cast<Carry*>(chain);
    Lane totals[max_step];
    if (tile.begin == 0) start_lines(tile, shared);
    std::copy_n(carries, slots(tile), totals);
    std::copy_n(shared, slots(tile), carries);
    scans_.join(shared, totals, slots(tile));
  }

 private:
  // A float sum of a few columns is added to its double carry this often.
  static constexpr Index max_partial_vectors = 256;

  // Whether a vector holds a row.
  bool few(const Tile& panel) const { return panel.lines <= scans_.lanes; }

  Index slots(const Tile& panel) const { return few(panel) ? panel.lines : 2 * scans_.lanes; }
  Index slot(const Tile& panel, Index k) const {
    return !few(panel) && scans_.paired ? scans_.paired_slot(k) : k;
  }

  void scan_panel(Pass pass, Carry* carries) const override {
    const Tile& panel = pass.panel;
    if (panel.begin == 0) start_lines(panel, carries);
    if (few(panel)) scan_few(pass, carries);
    else scan_narrow(pass, carries);
    if (!scan_.wants_total || panel.end < scan_.shape.length) return;
    Lane totals[max_step];
    for (Index k = 0; k < panel.lines; ++k) totals[k] = static_cast<Lane>(carries[slot(panel, k)]);
    this->finish(this->line_at(panel, 0), panel.lines, totals);
  }

  void start_lines(const Tile& panel, Carry* carries) const {
    std::fill_n(carries, slots(panel), Carry{seed_});
    if (scan_.common_seed) return;
    Lane seeds[max_step];
    this->load_seeds(this->line_at(panel, 0), panel.lines, seeds);
    for (Index k = 0; k < panel.lines; ++k) carries[slot(panel, k)] = seeds[k];
  }

  void scan_few(const Pass& pass, Carry* carries) const {
    const Index limit = std::min(pass.capacity(), max_partial_vectors * scans_.lanes);
    for_each_window(pass.in, limit, [&](const Window& window) {
      pass.through(window, {}, [&](const Block& block) { scans_.few_columns(block, carries); });
    });
  }

  void scan_narrow(const Pass& pass, Carry* carries) const {
    const Index step = slots(pass.panel), width = pass.panel.lines;
    const Index limit =
        scans_.inexact ? std::min(pass.capacity(), max_partial_rows * width) : pass.capacity();
    for_each_window(pass.in, limit, [&](const Window& window) {
      Lane bases[max_step], partials[max_step];
      std::copy_n(carries, step, bases);
      pass.through(window, {}, [&](const Block& block) {
        scans_.narrow_columns(block, {seed_, bases, partials, true});
      });
      if (scans_.inexact) scans_.join(carries, partials, step);
      else std::copy_n(partials, step, carries);
    });
  }
};

}  // namespace ksscan::impl::host
