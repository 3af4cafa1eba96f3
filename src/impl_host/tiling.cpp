#include "tiling.hpp"

#include <algorithm>

namespace ksscan::impl::host {
namespace {

// A chain's state takes one aligned unit of scratch, and its carries follow. The SIMD kernels pad
// those to whole steps, which may take two units.
std::size_t chain_bytes(std::size_t carry_bytes) {
  return carry_alignment + round_up(carry_bytes, 2 * carry_alignment);
}

// Whether that many unsplit chains keep the threads busy for at least 4/5 of the time.
bool balanced(Index chains, Index threads) { return 5 * chains >= 4 * round_up(chains, threads); }

// Cuts `neighbours` lines into a multiple of `threads` panels, unless those would be too narrow.
Index panel_width(Index neighbours, Index threads, const TileLimits& limits) {
  if (neighbours < threads * limits.min_panel) return even_piece(neighbours, limits.max_panel);
  const Index cuts = divide_up(neighbours, threads * limits.max_panel) * threads;
  const Index width = round_up(divide_up(neighbours, cuts), limits.panel_multiple);
  return std::min(width, std::min(neighbours, limits.max_panel));
}

}  // namespace

Tiling make_tiling(const Shape& shape, const TileLimits& limits, int threads) {
  Tiling tiling{shape.length, shape.lines, shape.lines, shape.length};
  const Index elements = shape.length * shape.lines;
  if (threads == 1 || elements < 2 * limits.tile_elements) return tiling;

  // The least that a thread takes: a line, or a panel that is cut to give each thread one.
  const Index neighbours = limits.across ? shape.extent[0] : 1;
  const Index groups = shape.lines / neighbours;
  const Index panel = panel_width(neighbours, divide_up<Index>(threads, groups), limits);
  const Index panels = groups * divide_up(neighbours, panel);

  const Index rows = std::max<Index>(limits.tile_elements / panel, 16);
  const Index height = rows < tile_multiple ? rows : rows / tile_multiple * tile_multiple;
  if (limits.may_chain && !balanced(panels, threads) && shape.length >= 2 * height) {
    return {shape.length,
            neighbours,
            panel,
            height,
            panels,
            divide_up(shape.length, height),
            chain_bytes(static_cast<std::size_t>(panel) * limits.carry_size)};
  }

  // Larger shares disturb prefetching less, and smaller ones finish closer together.
  const Index share =
      std::clamp(elements / (16 * threads), limits.tile_elements / 2, 16 * limits.tile_elements);
  tiling.width = std::max<Index>(share / (panel * shape.length), 1) * panel;
  if (panel < neighbours) tiling.group = neighbours;
  tiling.chains = shape.lines / tiling.group * divide_up(tiling.group, tiling.width);
  return tiling;
}

Tiling make_body_tiling(Index length, std::size_t carry_size, int threads) {
  constexpr Index min_length = 2048;  // a shorter line of a cheap body ends before threads start
  if (threads == 1 || length < min_length) return {length, 1, 1, length};
  const Index parts = round_up<Index>(divide_up(length, max_body_tile), threads);
  const Index height = divide_up(length, parts);
  return {length, 1, 1, height, 1, divide_up(length, height), chain_bytes(carry_size)};
}

}  // namespace ksscan::impl::host
