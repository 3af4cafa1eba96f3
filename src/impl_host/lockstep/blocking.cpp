// The sizes of a sweep's blocks, panels, strips and tiles.
#include <algorithm>
#include <cstdlib>

#include "movers.hpp"
#include "panel.hpp"

namespace ksscan::impl::host {
namespace {

// A block, its results and the buffers for streaming share the L1 cache.
constexpr Index block_bytes = 8192;
// Memory is fast where it is read in stretches of about this size, and faster in several at once.
constexpr Index stretch_bytes = 4096;
constexpr Index stretches = 8;
constexpr Index strip_bytes = 32 << 10;  // of a row of adjacent lines
constexpr Index min_block_bytes = 1024;  // a smaller run is packed together with others
constexpr Index long_run = 128;          // so many lanes make the most of packing
constexpr Index min_share = 8192;        // fewer elements are not worth a thread

bool is_adjacent(const Sweep& sweep, const SweptArray& array) {
  return array.size > 0 && sweep.shape.batch_rank > 0 && array.layout.step != 0 &&
         array.layout.stride[0] != 0 &&
         (sweep.shape.length == 1 ||
          std::abs(array.layout.stride[0]) < std::abs(array.layout.step));
}

bool is_transposed(const Sweep& sweep, const SweptArray& array) {
  return array.size > 0 && std::abs(array.layout.step) == 1 && array.layout.stride[0] != 0 &&
         !is_adjacent(sweep, array);
}

Index largest_size(const Sweep& sweep) {
  return std::max({sweep.in.size, sweep.factors.size, sweep.out.size, Index{2}});
}

Index whole_groups(Index lanes) { return std::max<Index>(lanes / group_lanes, 1) * group_lanes; }

// For a sweep without transposes. A panel is one block wide, and a band one block high.
Blocking flat_blocking(const Sweep& sweep) {
  const Shape& shape = sweep.shape;
  const Layout& in = sweep.in.layout;
  const Index size = largest_size(sweep);
  const Index run = shape.extent[0];
  const Index block = block_bytes / size;
  const Index most_lanes = sweep.max_groups * group_lanes;
  // Rows that lie apart are each a stretch. Short lines stay whole.
  const Index few_rows =
      round_up(2 * shape.length < 3 * stretches ? shape.length : stretches, sweep.row_multiple);
  const Index widest = std::min(
      std::max<Index>(2 * block / few_rows / tile_multiple, 1) * tile_multiple, most_lanes);

  const bool wraps = shape.batch_rank > 1 && std::abs(in.stride[1]) < std::abs(in.step);
  const Index tallest = wraps ? few_rows : shape.length;
  const bool joins =
      run < widest && (run < sweep.step_lanes || run * tallest * size < min_block_bytes);
  // Rows that follow each other within a page stay whole, so that a block is one stretch.
  const bool whole = std::abs(in.step) * sweep.in.size <= stretch_bytes && run <= most_lanes &&
                     run * sweep.row_multiple <= 2 * block;

  Index lanes = whole ? run : std::min(run, widest);
  if (joins) {
    // Fewer lanes are worth it if they keep the lines whole, and so the output dense.
    const Index whole_lines = 2 * block / tallest;
    const Index least = whole_lines >= 2 * group_lanes ? std::min(whole_lines, long_run) : long_run;
    lanes = std::min(std::max(block / tallest, least), widest);
    lanes = std::min(std::max(lanes, run), shape.lines);
  }
  const bool long_rows = wraps || lanes < run;
  const Index fitting = std::max<Index>(2 * block / std::max<Index>(lanes, group_lanes), 1);
  const Index dense_rows = long_rows ? 1 : shape.length <= fitting ? shape.length : fitting / 2;
  const Index rows =
      round_up(std::max(dense_rows, std::min(few_rows, fitting)), sweep.row_multiple);
  return {.strip_lanes = long_rows ? std::min(strip_bytes / size, most_lanes) : lanes,
          .panel_lanes = lanes,
          .band_rows = rows,
          .block_lanes = lanes,
          .block_rows = rows,
          .adjacent = true,
          .flat = true,
          .joins = joins,
          .wraps = wraps};
}

// For a sweep that transposes some array. A strip is one panel.
Blocking transposed_blocking(const Sweep& sweep, bool adjacent) {
  const Index size = largest_size(sweep);
  const Index length = sweep.shape.length;
  const Index most_lanes = sweep.max_groups * group_lanes;
  const Index block = block_bytes / size / (sweep.factors.size > 0 ? 2 : 1);
  // Short lines stay whole, so that the output of a block may be one stretch.
  const Index tall = length * group_lanes * size <= 2 * block_bytes ? length : block / group_lanes;

  Blocking blocking{.adjacent = adjacent, .joins = !adjacent || sweep.shape.extent[0] < long_run};
  if (!adjacent) {
    blocking.block_rows = tall;
    blocking.panel_lanes = blocking.block_lanes = std::min(whole_groups(block / tall), most_lanes);
    blocking.band_rows = divide_up(stretch_bytes / size, tall) * tall;
  } else if (blocking.joins) {
    const Index lanes = std::min({std::clamp<Index>(block / 2 / length, long_run, 4 * long_run),
                                  most_lanes, sweep.shape.lines});
    blocking.panel_lanes = blocking.block_lanes = lanes;
    blocking.block_rows =
        round_up(divide_up(block / 4, std::max<Index>(lanes, group_lanes)), sweep.row_multiple);
    blocking.band_rows = 8 * blocking.block_rows;
  } else {
    // Each array needs long stretches, in its own direction. Blocks follow those of the output.
    const bool wide = is_adjacent(sweep, sweep.out);
    blocking.panel_lanes = std::min(2 * long_run, most_lanes);
    blocking.block_rows = wide ? group_lanes : tall;
    blocking.block_lanes = wide ? whole_groups(block / group_lanes) : group_lanes;
    blocking.band_rows = wide ? long_run : divide_up(long_run, tall) * tall;
  }
  blocking.strip_lanes = blocking.panel_lanes;
  return blocking;
}

}  // namespace

std::optional<VectorIsa> sweep_isa() {
  const Movers* const movers = find_movers(1);
  return movers != nullptr ? std::optional(movers->isa) : std::nullopt;
}

Blocking choose_blocking(const Sweep& sweep) {
  const auto any = [&](auto holds) {
    return holds(sweep, sweep.in) || holds(sweep, sweep.factors) || holds(sweep, sweep.out);
  };
  const bool adjacent = any(is_adjacent);
  return adjacent && !any(is_transposed) ? flat_blocking(sweep)
                                         : transposed_blocking(sweep, adjacent);
}

Tiling make_sweep_tiling(const Sweep& sweep, std::size_t carry_size, bool may_chain, int threads) {
  const Blocking blocking = choose_blocking(sweep);
  const Shape& shape = sweep.shape;
  const Index size = largest_size(sweep);
  const Index capacity = static_cast<Index>(carry_buffer_bytes / carry_size);
  const Index max_panel = std::min(blocking.strip_lanes, whole_groups(capacity));
  // A chain costs a second pass. The slower that is, the further threads rather cut the rows.
  const Index least_of_row = (sweep.folds_fast ? 16 : 4) * cache_line;
  const TileLimits limits{
      .across = true,
      .tile_elements =
          std::clamp(shape.length * shape.lines / threads, min_share, sweep_tile_bytes / size),
      .max_panel = max_panel,
      .min_panel = blocking.adjacent && may_chain ? least_of_row / size : group_lanes,
      .carry_size = carry_size,
      .panel_multiple = group_lanes,
      .may_chain = may_chain};
  // Where a strip takes several runs, tiles are cut as if all lines were neighbours.
  if (blocking.joins || (blocking.wraps && 2 * shape.extent[0] <= max_panel)) {
    return make_tiling({shape.length, shape.lines, 1, {shape.lines}}, limits, threads);
  }
  return make_tiling(shape, limits, threads);
}

}  // namespace ksscan::impl::host
