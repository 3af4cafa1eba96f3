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
        in_(sweep.in, 0, blocking_.adjacent, transfers_),
        factors_(sweep.factors, 1, blocking_.adjacent, transfers_),
        out_(sweep, blocking_, tile.end - tile.begin, transfers_),
        transposes_(int{in_.transposes()} + int{factors_.transposes()} + int{out_.transposes()}) {}

  void run() {
    const ThreadBuffer<LineRun, 2 * max_runs> runs;
    PanelCutter cutter(sweep_, blocking_, tile_);
    LineRun* spare = runs + max_runs;
    for (Panel panel = cutter.next(runs); panel.lanes > 0;) {
      const Panel following = cutter.next(spare);
      for (Index begin = tile_.begin; begin < tile_.end; begin += blocking_.band_rows) {
        const Index end = band_end(begin);
        prefetcher_.clear();
        if (sweep_.in.ahead != 0) list_inputs(panel, begin, true);
        const Panel& coming = end < tile_.end ? panel : following;
        const Index coming_begin = end < tile_.end ? end : tile_.begin;
        if (sweep_.in.ahead == 0) list_inputs(coming, coming_begin, false);
        list_output(coming, coming_begin);
        run_band(panel, begin, end);
      }
      spare = std::exchange(panel, following).runs;
    }
    out_.finish();
  }

 private:
  Index band_end(Index begin) const { return std::min(begin + blocking_.band_rows, tile_.end); }

  void list_inputs(const Panel& panel, Index begin, bool shifted) {
    const Index rows = band_end(begin) - begin;
    in_.prefetch(panel, begin, rows, shifted ? sweep_.in.ahead : 0, false, prefetcher_);
    factors_.prefetch(panel, begin, rows, shifted ? sweep_.factors.ahead : 0, false, prefetcher_);
  }

  void list_output(const Panel& panel, Index begin) {
    if (panel.lanes == 0 || sweep_.out.data == sweep_.in.data) return;
    const bool streams = out_.streams(panel);
    if (streams && out_.transposes()) {  // only the ends of whole lines are left unfinished
      if (begin == tile_.begin)
        out_.prefetch(panel, begin, tile_.end - begin, 0, true, prefetcher_);
    } else {
      out_.prefetch(panel, begin, band_end(begin) - begin, 0, streams, prefetcher_);
    }
  }

  // The steps that the transfers take in a block. The transposes take them, if there are any.
  Index steps(Index lanes, Index rows) const {
    if (transposes_ == 0) return 1;
    return transposes_ * divide_up<Index>(lanes, group_lanes) * divide_up(rows, step_rows);
  }

  void run_band(const Panel& panel, Index begin, Index end) {
    const Index width = blocking_.block_lanes, height = blocking_.block_rows;
    transfers_.fetches = prefetcher_.queue(transposes_ > 0 ? steps(panel.lanes, end - begin)
                                                           : divide_up(panel.lanes, width) *
                                                                 divide_up(end - begin, height));

    for (Index lane = 0; lane < panel.lanes; lane += width) {
      for (Index row = begin; row < end; row += height) {
        const Patch patch{panel, lane, std::min(width, panel.lanes - lane), row,
                          std::min(height, end - row)};
        if (transposes_ == 0) step_(transfers_);
        const Matrix in = in_.read(patch);
        const Matrix factors = factors_.used() ? factors_.read(patch) : Matrix{};
        const Matrix out = out_.used() ? out_.place(patch) : Matrix{};
        kernel_.run({in, factors, out, panel.line + lane, patch.lanes, row, patch.rows,
                     lane / group_lanes});
        if (out_.used() && !sweep_.discards)
          out_.write(patch, row - begin, steps(patch.lanes, patch.rows));
      }
    }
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
