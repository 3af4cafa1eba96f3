// The sizes of a sweep's blocks, panels and tiles.
#include <algorithm>
#include <cstdlib>

#include "movers.hpp"
#include "panel.hpp"

namespace ksscan::impl::host {
namespace {

// A transposed block, its results and the buffers for streaming share the L1 cache.
constexpr Index block_bytes = 8192;
// Other blocks take one step of the transfers each, and small steps overlap best with arithmetic.
constexpr Index flat_block_bytes = 2048;
// Memory is fast where it is read in stretches of about this size.
constexpr Index stretch_bytes = 4096;
constexpr Index panel_bytes = 16 << 10;  // of a row of adjacent lines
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

}  // namespace

std::optional<VectorIsa> sweep_isa() {
  const Movers* const movers = find_movers(1);
  return movers != nullptr ? std::optional(movers->isa) : std::nullopt;
}

Blocking choose_blocking(const Sweep& sweep) {
  const auto any = [&](auto holds) {
    return holds(sweep, sweep.in) || holds(sweep, sweep.factors) || holds(sweep, sweep.out);
  };
  const Index size = largest_size(sweep);
  const Index length = sweep.shape.length;
  const Index neighbours = sweep.shape.extent[0];
  const Index most_lanes = sweep.max_groups * group_lanes;
  const Index inputs = sweep.factors.size > 0 ? 2 : 1;
  const Index block = block_bytes / size / inputs;
  const Index flat = flat_block_bytes / size / inputs;
  // Short lines stay whole, so that the output of a block may be one stretch.
  const Index tall = length * group_lanes * size <= 2 * block_bytes ? length : block / group_lanes;

  Blocking blocking{.adjacent = any(is_adjacent)};
  auto& [panel_lanes, band_rows, block_lanes, block_rows, adjacent] = blocking;
  if (!adjacent) {
    block_rows = tall;
    panel_lanes = block_lanes = std::min(whole_groups(block / 2 / tall), most_lanes);
    band_rows = divide_up(stretch_bytes / size, tall) * tall;
  } else if (neighbours < long_run) {
    const Index width = std::clamp<Index>(2 * flat / length, long_run, 4 * long_run);
    panel_lanes = block_lanes = std::min({width, most_lanes, sweep.shape.lines});
    block_rows =
        round_up(divide_up(flat, std::max<Index>(block_lanes, group_lanes)), sweep.row_multiple);
    band_rows = 8 * block_rows;
  } else if (any(is_transposed)) {
    // Each array needs long stretches, in its own direction. Blocks follow those of the output.
    const bool wide = is_adjacent(sweep, sweep.out);
    panel_lanes = std::min(2 * long_run, most_lanes);
    block_rows = wide ? group_lanes : tall;
    block_lanes = wide ? whole_groups(block / group_lanes) : group_lanes;
    band_rows = wide ? long_run : divide_up(long_run, tall) * tall;
  } else {
    panel_lanes = std::min(panel_bytes / size, most_lanes);
    const Index width = std::min(neighbours, panel_lanes);
    block_rows =
        round_up(std::max<Index>(std::min<Index>(length, 4), flat / width), sweep.row_multiple);
    block_lanes = block_rows * width <= 2 * flat
                      ? width
                      : whole_groups(std::max(flat / block_rows, 4 * cache_line / size));
    band_rows = block_rows * divide_up(8 * flat, block_rows * width);
  }
  return blocking;
}

Tiling make_sweep_tiling(const Sweep& sweep, std::size_t carry_size, bool may_chain, int threads) {
  const Blocking blocking = choose_blocking(sweep);
  const Shape& shape = sweep.shape;
  const Index size = largest_size(sweep);
  const Index capacity = static_cast<Index>(carry_buffer_bytes / carry_size);
  const Index max_panel = std::min(blocking.panel_lanes, whole_groups(capacity));
  // A chain costs a second pass, so rows are rather cut, down to a few cache lines.
  const Index min_panel = blocking.adjacent && may_chain ? 4 * cache_line / size : group_lanes;
  const TileLimits limits{.across = true,
                          .tile_elements = std::clamp(shape.length * shape.lines / threads,
                                                      min_share, sweep_tile_bytes / size),
                          .max_panel = max_panel,
                          .min_panel = min_panel,
                          .carry_size = carry_size,
                          .panel_multiple = group_lanes,
                          .may_chain = may_chain};
  if (blocking.adjacent && shape.extent[0] >= long_run) return make_tiling(shape, limits, threads);
  return make_tiling({shape.length, shape.lines, 1, {shape.lines}}, limits, threads);
}

}  // namespace ksscan::impl::host
