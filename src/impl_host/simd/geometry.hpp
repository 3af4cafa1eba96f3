// How the SIMD kernel lays its blocks over a problem.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "kernel.hpp"
#include "staging.hpp"

namespace ksscan::impl::host {

// Whole slices, or rows of one. A slice is a panel, or one line if lines are not columns.
struct Extent {
  Index slices;
  Index rows;
  Index width;
};

class Geometry {
 public:
  // The widest row of a panel, in bytes of lanes.
  static constexpr Index max_row_bytes = 4096;

  Geometry(const SimdProblem::Facts& facts, Index lanes)
      : shape_(facts.shape),
        in_(facts.in.layout),
        out_(facts.out.layout),
        has_columns_(facts.has_columns) {
    const auto is_dense = [&](const Layout& layout) {
      return layout.stride[0] == 1 && std::abs(layout.step) == shape_.extent[0];
    };
    narrow_ = !has_columns_ ||
              (shape_.extent[0] <= lanes && !facts.reproducible && is_dense(in_) && is_dense(out_));
    // With the lines reversed too, a reversed scan of dense slices is one contiguous sequence.
    flipped_ = narrow_ && out_.step < 0 && (has_columns_ || facts.heads == nullptr);
    for (int axis = 0; flipped_ && axis < shape_.batch_rank; ++axis) {
      for (Layout* layout : {&in_, &out_}) {
        layout->origin += (shape_.extent[axis] - 1) * layout->stride[axis];
        layout->stride[axis] *= -1;
      }
    }
  }

  // The most lines in a panel. A transpose needs many rows in a block.
  static Index max_width(const SimdProblem::Facts& facts) {
    if (!facts.has_columns) return 1;
    const Index widest = max_row_bytes / size_of(facts.lane);
    const auto is_row = [](const Layout& layout) {
      return std::abs(layout.step) < std::abs(layout.stride[0]);
    };
    if (!is_row(facts.in.layout) && !is_row(facts.out.layout)) return widest;
    return std::max<Index>(widest / std::min<Index>(facts.shape.length, 32) / 16 * 16, 16);
  }

  bool narrow() const { return narrow_; }
  const Layout& in() const { return in_; }
  const Layout& out() const { return out_; }

  // A tile in the order in which this class numbers lines.
  Tile renumbered(Tile tile) const {
    if (flipped_) tile.line = shape_.lines - tile.line - tile.lines;
    return tile;
  }
  LineRange problem_lines(const Tile& tile) const {
    return {flipped_ ? shape_.lines - 1 - tile.line : tile.line, flipped_ ? -1 : 1, tile.lines};
  }

  // How many slices like `panel`, the first of `tile`, follow each other at one pitch.
  Index even_slices(const Tile& tile, const Tile& panel) const {
    if (!has_columns_) return first_panel(shape_, tile, tile.lines).lines;
    if (panel.lines < shape_.extent[0]) return 1;
    const Index whole = tile.lines / panel.lines;
    if (shape_.batch_rank < 3) return whole;
    return std::min(whole, shape_.extent[1] - tile.line / panel.lines % shape_.extent[1]);
  }

  Index offset(const Layout& layout, Index line, Index row) const {
    return offset_of(shape_, layout, line) + row * layout.step;
  }

  Box box(const Layout& layout, Index first, const Extent& extent) const {
    return {first,
            {extent.width, layout.stride[0], 1},
            {extent.rows, layout.step, extent.width},
            {extent.slices, layout.stride[has_columns_ ? 1 : 0], extent.rows * extent.width}};
  }

  // How many elements ahead of a block of the input to prefetch. It starts `row` rows into a tile.
  Index ahead(const Extent& extent, Index row, Index tile_rows, Index item_bytes) const {
    const Index distance = prefetch_bytes / item_bytes;
    const bool strided = !narrow_ && std::abs(in_.step) > 2 * extent.width;
    if (!strided) {
      const Index direction = extent.slices > 1 ? in_.stride[has_columns_ ? 1 : 0] : in_.step;
      return (direction < 0 ? -1 : 1) * std::max(distance, narrow_ ? 0 : wide_rows * extent.width);
    }
    if (row + extent.rows < tile_rows) return extent.rows * in_.step;
    return extent.width * in_.stride[0] - row * in_.step;  // the next panel
  }

 private:
  const Shape& shape_;
  Layout in_;
  Layout out_;
  bool has_columns_;
  bool narrow_;
  bool flipped_;
};

}  // namespace ksscan::impl::host
