// Brings a block from a Problem's input to a block scan, and its results to the output. The scan
// works in the arrays themselves where it can, and else in buffers that stay in the L1 cache.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "kernel.hpp"

namespace ksscan::impl::host {

// Where a block lies in an array.
struct Box {
  Index offset;
  Axis columns;
  Axis rows;
  Axis slices;

  // The axes without those of one element, merged where they can be. The innermost comes first.
  std::array<Axis, 3> merged() const {
    std::array<Axis, 3> axes;
    std::size_t count = 0;
    for (const Axis& axis : {columns, rows, slices}) {
      if (axis.count == 1) continue;
      Axis& last = axes[std::max<std::size_t>(count, 1) - 1];
      if (count > 0 && axis.stride == last.stride * last.count) last.count *= axis.count;
      else axes[count++] = axis;
    }
    return axes;
  }
};

// The input of a problem, or its output.
template <class Lane>
class StagedArray {
 public:
  // A scan needs contiguous rows, and if it is `narrow` contiguous slices.
  StagedArray(const SimdProblem& problem, const SimdArray& array, bool narrow)
      : problem_(problem), array_(array), narrow_(narrow) {}

  // Whether a block scan can use the array in place of a buffer.
  bool serves(const Box& box) const {
    return holds_lanes() && box.columns.as_lanes() && (!narrow_ || box.rows.as_lanes());
  }

  Strided<const Lane> load(const Box& box) {
    buffered_ = !serves(box);
    const auto load_matrix = [&](Index offset, Axis inner, Axis outer, Lane* to) {
      const Mover move = mover(array_.element, problem_.facts.lane, inner.stride);
      if (move == nullptr) return problem_.load(offset, inner, outer, to);
      move({at(offset), inner.stride, outer.stride, to, outer.lane_stride, outer.count,
            inner.count});
    };
    if (buffered_) for_each_matrix(box, false, load_matrix);
    const auto [data, step, pitch] = lanes(box);
    return {data, step, pitch};
  }

  // What a scan of `box` is to prefetch, for the block `distance` elements on. A scan does not go
  // along the cache lines of a transposed block, so this fetches such a one at once.
  Ahead ahead(const Box& box, Index distance) const {
    const Index bytes = array_.item_bytes;
    if (distance == 0 || array_.data == nullptr) return {this};
    if (box.columns.count == 1 || std::abs(box.columns.stride) == 1) {
      const void* const first = displaced(at(box.offset), distance * bytes);
      return {first, box.columns.stride * bytes, box.rows.stride * bytes,
              box.slices.stride * bytes};
    }
    for_each_matrix(box, true, [&](Index offset, Axis inner, Axis outer, Lane* /*lanes*/) {
      if (std::abs(inner.stride) == 1) prefetch(runs(offset, inner, outer), distance * bytes);
    });
    return {this};
  }

  // Where a scan is to put the results of `box`, until `store`.
  Strided<Lane> open(const Box& box, bool prefers_padding, Traffic traffic) {
    streams_ = false;
    buffered_ = prefers_padding || !serves(box);
    const auto prepare = [&](Index offset, Axis inner, Axis outer, Lane* /*lanes*/) {
      if (std::abs(inner.stride) != 1) return;
      const Runs own = runs(offset, inner, outer);
      streams_ = traffic.streams && own.bytes >= min_streamed_bytes && mover_to(inner) != nullptr;
      if (streams_) prefetch_ends(own);
      else if (buffered_ || outer.count > 1) prefetch(own);
    };
    if (traffic.prefetches && array_.data != nullptr) for_each_matrix(box, true, prepare);
    buffered_ |= streams_;
    return lanes(box);
  }

  bool buffered() const { return buffered_; }

  void store(const Box& box) const {
    if (!buffered_) return;
    for_each_matrix(box, true, [&](Index offset, Axis inner, Axis outer, const Lane* from) {
      const Mover move = mover_to(inner);
      if (move == nullptr) return problem_.store(offset, inner, outer, from);
      if (inner.stride < 0) from += inner.count - 1;
      move({from, inner.stride * inner.lane_stride, outer.lane_stride,
            runs(offset, inner, outer).first, outer.stride, outer.count, inner.count, streams_});
    });
  }

 private:
  bool holds_lanes() const {
    return array_.element != Element::none && array_.item_bytes == sizeof(Lane);
  }

  // One that reads elements `step` apart, or null.
  Mover mover(Element from, Element to, Index step) const {
    const bool gathers = holds_lanes() && step > 1 && step <= max_gather_step;
    if (array_.element == Element::none || (std::abs(step) != 1 && !gathers)) return nullptr;
    return mover_ = mover_ != nullptr ? mover_ : best_target().mover(from, to);
  }

  Mover mover_to(Axis inner) const {
    if (std::abs(inner.stride) != 1) return nullptr;
    return mover(problem_.facts.lane, array_.element, inner.stride * inner.lane_stride);
  }

  std::byte* at(Index offset) const {
    return static_cast<std::byte*>(const_cast<void*>(array_.data)) + offset * array_.item_bytes;
  }

  Strided<Lane> lanes(const Box& box) const {
    if (buffered_) return {buffer_, box.rows.lane_stride, box.slices.lane_stride};
    return {reinterpret_cast<Lane*>(at(box.offset)), box.rows.stride, box.slices.stride};
  }

  // Those of a matrix whose inner axis is contiguous.
  Runs runs(Index offset, Axis inner, Axis outer) const {
    std::byte* const lowest = at(inner.stride < 0 ? offset - inner.count + 1 : offset);
    return {lowest, inner.count * array_.item_bytes, outer.count, outer.stride * array_.item_bytes};
  }

  // Calls visit(offset, inner, outer, lanes) for matrices that are contiguous among the buffer's
  // lanes, or `by_array` as contiguous in the array as can be.
  void for_each_matrix(const Box& box, bool by_array, const auto& visit) const {
    auto [inner, outer, rest] = box.merged();
    if (by_array && outer.count > 1 && std::abs(outer.stride) < std::abs(inner.stride))
      std::swap(inner, outer);
    for (Index k = 0; k < rest.count; ++k)
      visit(box.offset + k * rest.stride, inner, outer, buffer_ + k * rest.lane_stride);
  }

  const SimdProblem& problem_;
  const SimdArray& array_;
  bool narrow_;
  ThreadBuffer<Lane> buffer_;
  mutable Mover mover_ = nullptr;
  bool buffered_ = false;
  bool streams_ = false;
};

}  // namespace ksscan::impl::host
