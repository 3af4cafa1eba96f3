// The loops of a sweep: over a tile's panels, their bands, and the blocks of those.
#include "sweep.hpp"

#include <algorithm>
#include <utility>

#include "output_port.hpp"
#include "panel.hpp"
#include "port.hpp"
#include "prefetcher.hpp"

namespace ksscan::impl::host {
namespace {

class Sweeper {
 public:
  Sweeper(const Sweep& sweep, const Tile& tile, const BlockKernel& kernel)
      : sweep_(sweep),
        tile_(tile),
        kernel_(kernel),
        blocking_(choose_blocking(sweep)),
        step_(find_movers(1)->step),
        in_(sweep.in, 0, sweep.step_lanes, blocking_, transfers_),
        factors_(sweep.factors, 1, sweep.step_lanes, blocking_, transfers_),
        out_(sweep, blocking_, tile.end - tile.begin, transfers_),
        transposes_(int{in_.transposes()} + int{factors_.transposes()} + int{out_.transposes()}) {}

  void run() {
    const ThreadBuffer<Strip, 2> strips;
    PanelCutter cutter(sweep_, blocking_, tile_);
    Strip *strip = &strips[0], *following = &strips[1];
    for (cutter.next(*strip); strip->count > 0; std::swap(strip, following)) {
      cutter.next(*following);
      for (Index begin = tile_.begin; begin < tile_.end; begin += blocking_.band_rows) {
        const Index end = band_end(begin);
        const Patch coming = end < tile_.end        ? band(strip->panels[0], end)
                             : following->count > 0 ? band(following->panels[0], tile_.begin)
                                                    : Patch{strip->panels[0], 0, 0, begin, 0};
        if (blocking_.flat) run_flat_band(*strip, begin, coming);
        else run_transposed_band(band(strip->panels[0], begin), coming);
      }
    }
    out_.finish();
  }

 private:
  Index band_end(Index begin) const { return std::min(begin + blocking_.band_rows, tile_.end); }

  Patch band(const Panel& panel, Index begin) const {
    return {panel, 0, panel.lanes, begin, band_end(begin) - begin};
  }

  // The kernel prefetches each block while it takes the one before it.
  void run_flat_band(const Strip& strip, Index begin, const Patch& coming) {
    for (Index k = 0, group = 0; k < strip.count; ++k) {
      const Patch patch = band(strip.panels[k], begin);
      const Patch next = k + 1 < strip.count ? band(strip.panels[k + 1], begin) : coming;
      step_(transfers_);
      LaneBlock block = open(patch, group);
      block.next_in = in_.fetch(patch, next);
      block.next_factors = factors_.fetch(patch, next);
      block.next_out = out_.fetch(patch, next);
      kernel_.run(block);
      if (writes()) out_.write(patch, 0, 1);
      group += groups_of(sweep_, patch.lanes);
    }
  }

  // The transposes prefetch the coming band in the order of its addresses, and stream the results.
  void run_transposed_band(const Patch& whole, const Patch& coming) {
    prefetcher_.clear();
    in_.prefetch(sweep_.in.ahead != 0 ? whole : coming, false, prefetcher_);
    factors_.prefetch(sweep_.in.ahead != 0 ? whole : coming, false, prefetcher_);
    list_output(coming);
    prefetcher_.distribute(steps(whole), transfers_);

    const Index width = blocking_.block_lanes, height = blocking_.block_rows;
    for (Index lane = 0; lane < whole.lanes; lane += width) {
      for (Index row = 0; row < whole.rows; row += height) {
        const Patch patch{whole.panel, lane, std::min(width, whole.lanes - lane), whole.begin + row,
                          std::min(height, whole.rows - row)};
        if (transposes_ == 0) step_(transfers_);
        kernel_.run(open(patch, lane / group_lanes));
        if (writes()) out_.write(patch, row, steps(patch));
      }
    }
  }

  void list_output(Patch coming) {
    if (coming.lanes == 0 || sweep_.in_place()) return;
    const bool streams = out_.streams(coming.panel);
    if (streams && out_.transposes()) {  // only the ends of whole lines are left unfinished
      if (coming.begin != tile_.begin) return;
      coming.rows = tile_.end - tile_.begin;
    }
    out_.prefetch(coming, streams, prefetcher_);
  }

  // The steps that the transfers take in a patch. Elements that fill a vector have no transposes to
  // take them, and so one in each block.
  Index steps(const Patch& patch) const {
    if (transposes_ == 0) {
      return divide_up(patch.lanes, blocking_.block_lanes) *
             divide_up(patch.rows, blocking_.block_rows);
    }
    return transposes_ * divide_up<Index>(patch.lanes, group_lanes) *
           divide_up(patch.rows, step_rows);
  }

  bool writes() const { return out_.used() && !sweep_.discards; }

  LaneBlock open(const Patch& patch, Index group) {
    return {.in = in_.read(patch),
            .factors = factors_.used() ? factors_.read(patch) : Matrix{},
            .out = out_.used() ? out_.place(patch) : Matrix{},
            .line = patch.panel.line + patch.lane,
            .lanes = patch.lanes,
            .begin = patch.begin,
            .rows = patch.rows,
            .group = group,
            .next_in = in_.no_fetch(),
            .next_factors = in_.no_fetch(),
            .next_out = in_.no_fetch()};
  }

  const Sweep& sweep_;
  const Tile& tile_;
  const BlockKernel& kernel_;
  Blocking blocking_;
  void (*step_)(Transfers&);
  Transfers transfers_;
  Prefetcher prefetcher_;
  Port in_;
  Port factors_;
  OutputPort out_;
  int transposes_;
};

}  // namespace

void run_sweep(const Sweep& sweep, const Tile& tile, const BlockKernel& kernel) {
  Sweeper(sweep, tile, kernel).run();
}

}  // namespace ksscan::impl::host
