// Cuts a scan into tiles and schedules them on threads. Nothing here depends on the value type.
//
// If there are enough lines, each tile holds whole lines and is scanned in one pass. Otherwise the
// tiles of the same lines form a chain. A thread then reduces its tile, which brings it into cache,
// waits for the previous tile's carry, passes on its own, and scans the tile from cache.
// If the system has paused the thread that it waits for, it takes over that thread's tile.
//
// A panel is a set of neighbouring lines that a kernel advances together.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "../base/sizes.hpp"
#include "../problem/shape.hpp"
#include "thread_buffer.hpp"
#include "workers.hpp"

namespace ksscan::impl::host {

// Tiles of one line start at multiples of this, and wide panels are cut at them.
inline constexpr Index tile_multiple = 64;

// Cuts `count` into the fewest pieces of at most `limit`, as evenly as multiples of tile_multiple
// allow, and returns their size.
constexpr Index even_piece(Index count, Index limit) {
  if (count <= limit) return count;
  return std::min(limit, round_up(divide_up(count, divide_up(count, limit)), tile_multiple));
}

// The size of each thread's buffer for the carries of the lines that it is working on.
inline constexpr std::size_t carry_buffer_bytes = thread_buffer_bytes;
inline constexpr std::size_t carry_alignment = thread_buffer_alignment;

// Elements [begin, end) of lines [line, line + lines).
struct Tile {
  Index line = 0;
  Index lines = 0;
  Index begin = 0;
  Index end = 0;
};

// The first panel of `tile`: at most `limit` lines, all neighbours along the first batch axis.
constexpr Tile first_panel(const Shape& shape, Tile tile, Index limit) {
  if (shape.batch_rank > 1) {
    tile.lines = std::min(tile.lines, shape.extent[0] - tile.line % shape.extent[0]);
  }
  tile.lines = even_piece(tile.lines, limit);
  return tile;
}

constexpr Tile without(const Tile& tile, const Tile& panel) {
  return {tile.line + panel.lines, tile.lines - panel.lines, tile.begin, tile.end};
}

// The steps for one tile. `carries` is the calling thread's buffer. A tile in a chain is a single
// panel.
class TileKernel {
 public:
  // Leaves the fold of each of the tile's lines in `carries`.
  virtual void total(const Tile& tile, void* carries) const = 0;

  // Replaces those totals with the tile's exclusive prefixes, which `chain` holds, and leaves the
  // inclusive prefixes in `chain`. For a tile that begins at 0, `chain` is uninitialised.
  virtual void exchange_carries(const Tile& tile, void* carries, void* chain) const = 0;

  // Scans from the seeds where the tile begins at 0, and else from `carries`. This thread's next
  // tile is `next`, which has no lines if there is none or it is not known.
  virtual void scan(const Tile& tile, void* carries, const Tile& next) const = 0;

  // Whether `total` may run for a tile that another thread is reducing or scanning. Its result is
  // then discarded, so in place it may read anything, if no user's code gets to see that.
  virtual bool may_repeat_total() const { return false; }

 protected:
  ~TileKernel() = default;
};

// The tile sizes that suit a kernel.
struct TileLimits {
  bool across = false;      // whether it advances neighbouring lines together
  Index tile_elements = 0;  // about as many as stay in cache, and are worth a thread
  Index max_panel = 0;      // the most lines in a panel
  Index min_panel = 0;      // the fewest lines that are worth a panel of their own
  std::size_t carry_size = 0;
  Index panel_multiple = tile_multiple;
  bool may_chain = true;  // if not, each line stays whole
};

// How a scan is cut. It depends only on the shape and the number of threads, and so do a result's
// bits.
struct Tiling {
  Index length = 0;
  Index group = 0;   // no tile spans two groups of this many lines
  Index width = 0;   // lines in a tile
  Index height = 0;  // elements of a line in a tile
  Index chains = 1;
  Index parts = 1;              // tiles in a chain
  std::size_t chain_bytes = 0;  // of scratch

  bool chained() const { return parts > 1; }
  std::size_t scratch_bytes() const { return static_cast<std::size_t>(chains) * chain_bytes; }
};

Tiling make_tiling(const Shape& shape, const TileLimits& limits, int threads);

// The tiles of a `parallel_scan`. Nothing is known of the cost of its elements, so even a short
// line is divided evenly among the threads.
inline constexpr Index max_body_tile = 8000;
Tiling make_body_tiling(Index length, std::size_t carry_size, int threads);

// `scratch` has tiling.scratch_bytes() of any contents, aligned to carry_alignment.
void run_tiles(const Tiling& tiling, const TileKernel& kernel, const Workers& workers,
               std::byte* scratch);

}  // namespace ksscan::impl::host
