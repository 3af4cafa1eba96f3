// The extents of a batch of lines, and the strides of an array that holds them.
#pragma once

#include <cstdlib>

#include "../base/sizes.hpp"

namespace ksscan::impl {

inline constexpr int max_rank = 8;

// The length of a line, and the extents of the other (batch) axes. Lines are numbered along those,
// the first fastest. Axes of extent 1 are dropped, axes are merged where all arrays allow it, and
// they are sorted by their stride in the output.
struct Shape {
  std::int64_t length = 0;
  std::int64_t lines = 1;
  int batch_rank = 0;
  std::int64_t extent[max_rank] = {1, 1, 1, 1, 1, 1, 1, 1};  // segments may add an axis
};

// Element i of a line is at offset_of(shape, layout, line) + i * step, in elements. A reversed scan
// has its origin at the far end and a negative step, and differs in nothing else.
struct Layout {
  std::int64_t origin = 0;
  std::int64_t step = 1;
  std::int64_t stride[max_rank] = {};
};

// Whether neighbours in memory belong to different lines.
inline bool has_columns(const Shape& shape, const Layout& layout) {
  return shape.batch_rank > 0 && layout.stride[0] != 0 &&
         std::abs(layout.stride[0]) < std::abs(layout.step);
}

KSSCAN_IMPL_CONSTEXPR Index offset_of(const Shape& shape, const Layout& layout, Index line) {
  Index offset = layout.origin;
  int axis = 0;
  KSSCAN_IMPL_SCALAR_LOOP  // a 64-bit division is a hundred instructions
      for (; axis + 1 < shape.batch_rank; ++axis) {
    const Index rest = line / shape.extent[axis];
    offset += (line - rest * shape.extent[axis]) * layout.stride[axis];
    line = rest;
  }
  return offset + line * layout.stride[axis];
}

}  // namespace ksscan::impl
