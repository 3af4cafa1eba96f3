// What the scheduler asks of a kernel.
//
// A panel is a set of neighbouring lines that a kernel advances together. Row i of a panel holds
// element i of each of its lines. A head is the first element of a line or of a segment.
#pragma once

#include <algorithm>

#include "../../base/sizes.hpp"
#include "../../problem/shape.hpp"

namespace ksscan::impl::host {

// The order of a scan's operations, as its options fix it.
enum class Order : unsigned char { any, sequential, reproducible };

// Rows [begin, end) of lines [line, line + lines). Unless those are whole, they are one panel.
struct Tile {
  Index line = 0;
  Index lines = 0;
  Index begin = 0;
  Index end = 0;
  bool starts = true;  // whether `begin` is a head
  bool ends = true;    // whether `end` is one, or the length
  Index segment = 0;   // in a tile that has no other head, the rank of the one at `begin`

  Index rows() const { return end - begin; }
};

// The lines `first`, `first + step` and so on, which lie along one batch axis.
struct LineRange {
  Index first;
  Index step;
  Index count;
};

// The first panel of `tile`: at most `limit` lines, all neighbours along the first batch axis.
inline Tile first_panel(const Shape& shape, Tile tile, Index limit) {
  if (shape.batch_rank > 1) {
    tile.lines = std::min(tile.lines, shape.extent[0] - tile.line % shape.extent[0]);
  }
  tile.lines = std::min(tile.lines, limit);
  return tile;
}

inline void drop_lines(Tile& tile, Index count) {
  tile.line += count;
  tile.lines -= count;
}

// What is known of a tile when it is scanned.
struct TileInputs {
  const void* prefix = nullptr;  // the fold since the last head, unless the tile starts at one
  const void* total = nullptr;   // what `reduce` gave for this same tile, if it ran
  const Tile* next = nullptr;    // where the thread will go on, if that is not just after the tile
};

class TileKernel {
 public:
  // Folds each line of a panel that has no head after `begin`.
  virtual void reduce(const Tile& tile, void* total) const = 0;

  // Extends `prefix`, which is a ThreadBuffer, by such a tile. If that starts at a head, the seeds
  // take the place of `prefix`.
  virtual void advance(const Tile& tile, const void* total, void* prefix) const = 0;

  virtual void scan(const Tile& tile, const TileInputs& inputs) const = 0;

 protected:
  ~TileKernel() = default;
};

}  // namespace ksscan::impl::host
