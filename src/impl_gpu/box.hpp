// A tile as a box in one array. Its axes are sorted by their strides in the array, and merged where
// shared memory allows that too. A run is the items along the first of them.
#pragma once

#include <cstdlib>
#include <utility>

#include "../problem/shape.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

inline constexpr int max_box_rank = max_box_axes + 1;

struct BoxAxis {
  // The field of a partial Tile that gives the extent, times `scale`.
  enum class Limit : unsigned char { none, span, layers };

  int extent = 1;    // in a full tile
  Index stride = 0;  // in the array
  int slots = 0;     // the stride in shared memory
  Limit limit = Limit::none;
  int scale = 1;
};

struct Box {
  int rank = 1;
  BoxAxis axis[max_box_rank];
  bool contiguous = false;  // one run, in both memories
};

inline Box box_of(const Shape& shape, const Tiling& tiling, const Layout& layout) {
  using Limit = BoxAxis::Limit;
  BoxAxis axes[max_box_rank];
  int count = 0;
  const auto add = [&](int extent, Index stride, int slots, Limit limit) {
    if (extent > 1) axes[count++] = {extent, stride, slots, limit};
  };
  add(tiling.span.value(), tiling.backwards ? -layout.step : layout.step, tiling.pitch,
      tiling.split() ? Limit::span : Limit::none);
  for (int axis = 0, lines = 1; axis < tiling.box_axes; ++axis) {
    const bool cut = axis + 1 == tiling.box_axes && tiling.lines < tiling.slice_lines;
    const int extent = static_cast<int>(cut ? tiling.lines / lines : shape.extent[axis]);
    add(extent, layout.stride[axis], tiling.slot_of(lines), cut ? Limit::layers : Limit::none);
    lines *= extent;
  }

  // A broadcast axis comes first only if it does so in shared memory.
  const auto key = [](const BoxAxis& axis) {
    const Index distance = axis.stride != 0 || axis.slots == 1 ? std::abs(axis.stride) : INT64_MAX;
    return std::pair(distance, axis.slots);
  };
  for (int k = 1; k < count; ++k) {
    for (int j = k; j > 0 && key(axes[j]) < key(axes[j - 1]); --j) std::swap(axes[j], axes[j - 1]);
  }

  Box box;
  box.axis[0] = count > 0 ? axes[0] : BoxAxis{1, 1, 1};
  for (int k = 1; k < count; ++k) {
    BoxAxis& inner = box.axis[box.rank - 1];
    const int extent = inner.extent;
    if (inner.limit == Limit::none && axes[k].stride == inner.stride * extent &&
        axes[k].slots == inner.slots * extent) {
      inner = {extent * axes[k].extent, inner.stride, inner.slots, axes[k].limit, extent};
    } else {
      box.axis[box.rank++] = axes[k];
    }
  }
  box.contiguous = box.rank == 1 && box.axis[0].stride == 1 && box.axis[0].slots == 1;
  return box;
}

}  // namespace ksscan::impl::gpu
