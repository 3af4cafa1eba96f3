// The sinks and small kernels that make one value per line and rank, and fold those into seeds.
#pragma once

#include <Kokkos_Core.hpp>

#include "../arguments/arrange.hpp"
#include "../problem/problem.hpp"

namespace ksscan::impl {

// Maps a position in a message to a line. Messages order lines by axis, whereas a Shape orders them
// by the strides of the rank's own output, which may differ between ranks.
struct LineOrder {
  Shape shape;
  Layout layout;

  KOKKOS_INLINE_FUNCTION Index operator()(Index place) const {
    return offset_of(shape, layout, place);
  }
};

inline LineOrder line_order(const ScanOperands& operands) {
  const Operand& out = operands.out;
  const int scanned = operands.axis < 0 ? operands.axis + out.rank : operands.axis;
  LineOrder order;
  for (int axis = 0; axis < out.rank; ++axis) {
    if (axis == scanned || out.extent[axis] == 1) continue;
    Index stride = 1;
    for (const int inner : out.axes_by_stride()) {
      if (inner == axis) break;
      if (inner != scanned) stride *= out.extent[inner];
    }
    order.shape.extent[order.shape.batch_rank] = out.extent[axis];
    order.layout.stride[order.shape.batch_rank++] = stride;
  }
  return order;
}

// The layout of an array with one element per line.
inline Layout per_line(const Shape& shape) {
  Layout layout{.stride = {1}};
  for (int axis = 1; axis < shape.batch_rank; ++axis) {
    layout.stride[axis] = layout.stride[axis - 1] * shape.extent[axis - 1];
  }
  return layout;
}

template <class Memory>
struct KeepItem {
  Memory memory;
  typename Memory::Item* items;

  KOKKOS_FUNCTION void operator()(Index i) const { items[i] = memory.load(i); }
};

template <class P>
struct CopySeed {
  P problem;
  typename P::Acc* seeds;

  KOKKOS_FUNCTION void operator()(Index line) const { seeds[line] = problem.seed(line); }
};

// Folds the ranks' values for one line. It is a kernel, as a user's operator may need the device.
template <class P>
struct FoldRanks {
  using Acc = typename P::Acc;
  using Wide = carry_t<typename P::Op, Acc>;

  P problem;  // receives the totals
  LineOrder order;
  const Acc* values;  // `ranks` rows of `width` lines, from the place `first`
  Index first;
  Index width;
  int ranks;
  int earlier;  // how many of them make this rank's seed
  bool last;    // whether all of them make the total
  Acc* seeds;

  KOKKOS_FUNCTION void operator()(Index column) const {
    const Index line = order(first + column);
    const bool finishes = last && problem.sink.wants_total();
    auto running = convert<Wide>(values[column]);
    for (int rank = 1; rank < (finishes ? ranks : earlier); ++rank) {
      if (rank == earlier) seeds[line] = convert<Acc>(running);
      running = combine(problem.op, running, convert<Wide>(values[rank * width + column]));
    }
    if (earlier > 0 && (!finishes || earlier == ranks)) seeds[line] = convert<Acc>(running);
    if (finishes) problem.finish(line, convert<Acc>(running));
  }
};

}  // namespace ksscan::impl
