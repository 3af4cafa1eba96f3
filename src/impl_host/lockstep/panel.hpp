// Where the lines that a sweep has in progress lie in its arrays.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>

#include "sweep.hpp"

namespace ksscan::impl::host {

inline constexpr int swept_arrays = 3;  // in, factors and out

// Lines that are neighbours along the first batch axis, and their `repeats` along the second.
struct LineRun {
  Index lanes;
  Index repeats;
  Index offset[swept_arrays];  // in bytes, of element 0 of its first line
};

inline constexpr Index max_runs = 256;

struct Panel {
  Index line = 0;
  Index lanes = 0;
  LineRun* runs = nullptr;
  Index run_count = 0;

  // Whether its lines are evenly spaced.
  bool regular() const { return run_count == 1 && runs[0].repeats == 1; }
};

// Lines that are in progress together.
struct Strip {
  static constexpr Index capacity = 2 * max_runs;

  Index count;
  Panel panels[capacity / 2];
  LineRun runs[capacity];
};

// The groups that a kernel keeps for a panel.
inline Index groups_of(const Sweep& sweep, Index lanes) {
  return divide_up<Index>(round_up(lanes, sweep.step_lanes), group_lanes);
}

// Cuts a tile's lines into strips of panels. It counts along the batch axes, which saves dividing.
class PanelCutter {
 public:
  PanelCutter(const Sweep& sweep, const Blocking& blocking, const Tile& tile)
      : sweep_(sweep),
        shape_(sweep.shape),
        arrays_{&sweep.in, &sweep.factors, &sweep.out},
        blocking_(blocking),
        line_(tile.line),
        end_(tile.line + tile.lines) {
    for (int a = 0; a < swept_arrays; ++a) offset_[a] = arrays_[a]->layout.origin;
    Index rest = tile.line;
    for (int axis = 0; rest > 0; ++axis) {
      move(axis, rest % shape_.extent[axis]);
      rest /= shape_.extent[axis];
    }
  }

  // After the last strip, this leaves one without panels.
  void next(Strip& strip) {
    const Index most_groups = groups_of(sweep_, blocking_.panel_lanes);
    strip.count = 0;
    for (Index runs = 0, lanes = 0, groups = 0; line_ < end_;) {
      const Panel& panel = strip.panels[strip.count++] = next_panel(strip.runs + runs);
      runs += panel.run_count;
      lanes += panel.lanes;
      groups += groups_of(sweep_, panel.lanes);
      const bool row_ends = place_[0] == 0 && (!blocking_.wraps || place_[1] == 0);
      const bool full =
          blocking_.strip_lanes == blocking_.panel_lanes || lanes >= blocking_.strip_lanes ||
          groups + most_groups > sweep_.max_groups || runs + max_runs >= Strip::capacity;
      if (row_ends || full) return;
    }
  }

 private:
  // A panel of several runs is one block wide.
  Panel next_panel(LineRun* runs) {
    Panel panel{line_, 0, runs, 0};
    const Index neighbours = shape_.extent[0];
    if (!blocking_.joins) {
      append(panel, even_piece(left_in_run(), blocking_.panel_lanes));
      return panel;
    }
    do {
      const Index room = std::min(blocking_.block_lanes - panel.lanes, end_ - line_);
      const bool repeats = place_[0] == 0 && room >= 2 * neighbours;
      append(panel, std::min(left_in_run(), room),
             repeats ? std::min(room / neighbours, shape_.extent[1] - place_[1]) : 1);
    } while (line_ < end_ && panel.run_count < max_runs &&
             panel.lanes + (blocking_.adjacent ? neighbours : 1) <= blocking_.block_lanes);
    return panel;
  }

  Index left_in_run() const { return std::min(shape_.extent[0] - place_[0], end_ - line_); }

  void append(Panel& panel, Index lanes, Index repeats = 1) {
    LineRun& run = panel.runs[panel.run_count++];
    run.lanes = lanes;
    run.repeats = repeats;
    for (int a = 0; a < swept_arrays; ++a) run.offset[a] = offset_[a] * arrays_[a]->size;
    panel.lanes += lanes * repeats;
    line_ += lanes * repeats;
    move(1, repeats - 1);
    move(0, lanes);
    for (int axis = 0; line_ < end_ && place_[axis] == shape_.extent[axis]; ++axis) {
      move(axis, -place_[axis]);
      move(axis + 1, 1);
    }
  }

  void move(int axis, Index count) {
    place_[axis] += count;
    for (int a = 0; a < swept_arrays; ++a) offset_[a] += count * arrays_[a]->layout.stride[axis];
  }

  const Sweep& sweep_;
  const Shape& shape_;
  std::array<const SweptArray*, swept_arrays> arrays_;
  const Blocking& blocking_;
  Index line_;
  Index end_;
  Index place_[max_rank] = {};
  Index offset_[swept_arrays];
};

}  // namespace ksscan::impl::host
