#include "plan.hpp"

#include <algorithm>
#include <cstdlib>

namespace ksscan::impl::host {
namespace {

// A sweep takes longer to set up than the plain loops need for fewer.
constexpr Index min_elements = 1024;
constexpr Index min_costly_elements = 64;

Index offset_in(const Shape& shape, const Layout& layout, const Tile& tile) {
  Index offset = layout.origin + tile.begin * layout.step;
  for (Index axis = 0, rest = tile.line; rest > 0; rest /= shape.extent[axis++]) {
    offset += rest % shape.extent[axis] * layout.stride[axis];
  }
  return offset;
}

bool is_contiguous(const SweptArray& array) {
  return array.size == 0 || std::abs(array.layout.step) <= 1;
}

}  // namespace

std::optional<LockstepPlan> plan_lockstep(const Sweep& sweep, std::size_t carry_size,
                                          bool may_split, int threads) {
  const Shape& shape = sweep.shape;
  if (shape.length * shape.lines < (sweep.costly ? min_costly_elements : min_elements))
    return std::nullopt;
  const std::optional<VectorIsa> isa = sweep_isa();
  if (!isa) return std::nullopt;

  const bool contiguous =
      is_contiguous(sweep.in) && is_contiguous(sweep.factors) && is_contiguous(sweep.out);
  // Short rows with gaps between them cannot be streamed, so transposing them gains a sum nothing.
  const bool gaps = shape.lines > 1 && std::abs(sweep.out.layout.stride[0]) > shape.length;
  if (sweep.cheap && may_split && contiguous && gaps &&
      shape.length * sweep.out.size < min_streamed_row_bytes) {
    return std::nullopt;
  }
  const bool has_pieces = may_split && contiguous && shape.length >= min_elements;
  // Half-empty groups still beat the two passes that pieces take. But where lines must be chained
  // they take two passes as well, and those of pieces read memory in order.
  const bool chained =
      shape.lines < group_lanes * Index{threads} && shape.length >= 8 * min_elements;
  const bool few_will_do = sweep.costly && may_split && !sweep.buffered && !has_pieces;
  const Index min_lanes = std::min<Index>(group_lanes / 2, sweep.step_lanes);
  const bool enough = shape.lines >= min_lanes * Index{may_split ? 1 : threads};
  if (few_will_do || (enough && !(has_pieces && chained && threads > 1))) {
    return LockstepPlan{*isa, 0, make_sweep_tiling(sweep, carry_size, may_split, threads)};
  }
  if (!has_pieces) return std::nullopt;

  // An odd number of cache lines keeps the pieces out of each other's cache sets.
  const Index size = std::max({sweep.in.size + sweep.factors.size, sweep.out.size, Index{2}});
  const Index bytes = sweep.buffered ? buffered_bytes : sweep_tile_bytes;
  const Index piece = bytes / group_lanes / size / 32 * 32 - 16;
  const TileLimits limits{false, piece * group_lanes, 1, 1, carry_size};
  return LockstepPlan{*isa, piece, make_tiling(shape, limits, threads)};
}

Sweep in_pieces(Sweep sweep, const Tile& tile, Index piece) {
  for (SweptArray* const array : {&sweep.in, &sweep.factors, &sweep.out}) {
    Layout& layout = array->layout;
    layout = {offset_in(sweep.shape, layout, tile), layout.step, {piece * layout.step}};
  }
  sweep.shape = {piece, group_lanes, 1, {group_lanes}};
  return sweep;
}

Sweep looking_ahead(Sweep sweep, const Tile& tile, const Tile& next) {
  if (next.lines == 0 || sweep.buffered) return sweep;
  for (SweptArray* const array : {&sweep.in, &sweep.factors}) {
    array->ahead =
        offset_in(sweep.shape, array->layout, next) - offset_in(sweep.shape, array->layout, tile);
  }
  return sweep;
}

}  // namespace ksscan::impl::host
