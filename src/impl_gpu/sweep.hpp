// How the threads of a block share the units of a Box that they copy.
//
// A thread decodes its number into a place in the box, which takes a division for each axis. From
// there it steps along one axis, which takes only additions.
#pragma once

#include <algorithm>
#include <climits>
#include <numeric>

#include "box.hpp"
#include "divisor.hpp"

namespace ksscan::impl::gpu {

struct Sweep {
  Divisor extent[max_box_rank];  // of the places at which threads start, the first in units
  int starts;                    // their number
  int axis;
  int step;       // along that axis, in items
  int slot_step;  // the same in shared memory,
  Index advance;  // and in the array
};

// Chooses the axis and step that need the fewest instructions. A step keeps the alignment of runs.
// Each run has `units` of `unit_items`, whose place in it depends on an `alignment` in items.
inline Sweep make_sweep(const Box& box, int units, int unit_items, int alignment, int threads) {
  constexpr int start_cost = 10;       // in steps
  constexpr int least_along_run = 32;  // keeps a wave's accesses together
  int extents[max_box_rank];
  int all = 1;
  for (int k = 0; k < max_box_rank; ++k) all *= extents[k] = k == 0 ? units : box.axis[k].extent;

  Sweep sweep{};
  int lowest = INT_MAX;
  for (int k = 0; k < box.rank; ++k) {
    const int period =
        k == 0 ? least_along_run
               : alignment / static_cast<int>(std::gcd<Index>(box.axis[k].stride, alignment));
    const int others = all / extents[k];
    for (const int passes : {1, 2}) {
      const int step = std::max(passes * threads / others / period, 1) * period;
      const int starts = others * std::min(step, extents[k]);
      const int cost = divide_up(starts, threads) * (start_cost + divide_up(extents[k], step));
      if (cost >= lowest) continue;
      lowest = cost;
      sweep.starts = starts;
      sweep.axis = k;
      sweep.step = step;
    }
  }

  extents[sweep.axis] = std::min(extents[sweep.axis], sweep.step);
  for (int k = 0; k < box.rank; ++k) sweep.extent[k] = Divisor(extents[k]);
  if (sweep.axis == 0) sweep.step *= unit_items;
  sweep.slot_step = sweep.step * box.axis[sweep.axis].slots;
  sweep.advance = sweep.step * box.axis[sweep.axis].stride;
  return sweep;
}

}  // namespace ksscan::impl::gpu
