#include "arrange.hpp"

#include <algorithm>
#include <string>

#include "overlap.hpp"

namespace ksscan::impl {
namespace {

using std::to_string;

// The subview that gives `operand` the extents of `wanted`, or nothing if it is too short for that.
std::string suggest_subview(const Operand& operand, const Operand& wanted) {
  if (operand.rank != wanted.rank) return "";
  std::string text = "; pass Kokkos::subview(" + std::string(operand.role);
  for (int axis = 0; axis < operand.rank; ++axis) {
    if (operand.extent[axis] < wanted.extent[axis]) return "";
    text += operand.extent[axis] == wanted.extent[axis]
                ? ", Kokkos::ALL"
                : ", std::pair(0, " + to_string(wanted.extent[axis]) + ')';
  }
  return text + ')';
}

// Throws unless `operand` has the extents of `wanted`. The message names `source` as their origin.
void require_extents(const Call& call, const Operand& operand, const Operand& wanted,
                     const Operand& source) {
  if (operand.rank == wanted.rank && std::ranges::equal(operand.extent, wanted.extent)) return;
  call.fail(operand.name() + " has extents " + operand.extents() + " but needs " +
            wanted.extents() + ", as " + source.name() + " has " + source.extents() +
            suggest_subview(operand, wanted));
}

Operand resized(Operand operand, int axis, std::int64_t change) {
  operand.extent[axis] += change;
  return operand;
}

void require_slot(const Call& call, const Operand& operand, int axis) {
  if (operand.extent[axis] > 0) return;
  call.fail(operand.name() + " has extents " + operand.extents() +
            ", but offsets need at least one element along axis " + to_string(axis));
}

// The factors, stretched to the extents of `in` by strides of 0.
Operand broadcast(const Call& call, Operand factors, const Operand& in) {
  const Operand given = factors;
  bool fits = given.rank == 0 || given.rank == in.rank;
  for (int axis = 0; axis < in.rank; ++axis) {
    const bool stretches = given.rank == 0 || given.extent[axis] == 1;
    fits = fits && (stretches || given.extent[axis] == in.extent[axis]);
    if (stretches) factors.stride[axis] = 0;
  }
  if (fits) return factors;
  call.fail(given.name() + " has extents " + given.extents() + ", which do not broadcast to " +
            in.extents() + " of " + in.name() + "; each must be the same or 1");
}

bool keys_for_each_line(const ScanOperands& operands) {
  return operands.keys && operands.keys->rank > 1;
}

void check_extents(const Call& call, const ScanOperands& operands, int axis) {
  const Operand& in = operands.in;
  if (operands.offsets) require_extents(call, operands.out, resized(in, axis, 1), in);
  else require_extents(call, operands.out, in, in);
  if (operands.keys) {
    const Operand line{.rank = 1, .extent = {in.extent[axis]}};
    require_extents(call, *operands.keys, keys_for_each_line(operands) ? in : line, in);
  }
  if (!operands.segments && !operands.init && !operands.total) return;
  Operand ends = without_axis(in, axis);
  if (operands.segments) {
    require_rank_1(call, *operands.segments);
    require_slot(call, *operands.segments, 0);
    const std::int64_t count = operands.segments->extent[0] - 1;
    if (count == 0 && in.extent[axis] > 0)
      reject_segments(call, operands, "it has only one offset");
    ends = resized(in, axis, count - in.extent[axis]);
  }
  for (const auto* operand : {&operands.init, &operands.total}) {
    if (!*operand) continue;
    const bool counts_segments = operands.segments && (*operand)->extent[axis] != ends.extent[axis];
    require_extents(call, **operand, ends, counts_segments ? *operands.segments : in);
  }
}

// The layout of one line, in the order of the scan.
Layout along_axis(std::int64_t stride, std::int64_t length, bool reverse) {
  return {.origin = reverse && length > 0 ? (length - 1) * stride : 0,
          .step = reverse ? -stride : stride};
}

void arrange_batch(const ScanOperands& operands, const MaybeOperand& factors, int axis,
                   ScanGeometry& result) {
  for (const int batch : operands.out.axes_by_stride()) {
    if (batch == axis || batch >= operands.out.rank) continue;
    const int end = operands.segments || batch < axis ? batch : batch - 1;
    add_batch_axis(result.shape, operands.out.extent[batch],
                   {{&result.out, operands.out.stride[batch]},
                    {&result.in, operands.in.stride[batch]},
                    {&result.init, operands.init ? operands.init->stride[end] : 0},
                    {&result.total, operands.total ? operands.total->stride[end] : 0},
                    {&result.factors, factors ? factors->stride[batch] : 0},
                    {&result.keys, result.keys_for_each_line ? operands.keys->stride[batch] : 0}});
  }
}

}  // namespace

int resolve_axis(const Call& call, const Operand& in, std::int64_t axis) {
  if (axis < -in.rank || axis >= in.rank) {
    call.fail("axis " + to_string(axis) + " is out of range for " + in.name() + " of rank " +
              to_string(in.rank));
  }
  return static_cast<int>(axis < 0 ? axis + in.rank : axis);
}

void add_batch_axis(Shape& shape, Index extent,
                    std::initializer_list<std::pair<Layout*, Index>> strides) {
  if (extent == 1) return;
  const int last = shape.batch_rank - 1;
  const auto continues = [&](const auto& next) {
    return next.second == next.first->stride[last] * shape.extent[last];
  };
  if (last < 0 || !std::ranges::all_of(strides, continues)) {
    for (const auto& [layout, stride] : strides) layout->stride[shape.batch_rank] = stride;
    ++shape.batch_rank;
  }
  shape.extent[shape.batch_rank - 1] *= extent;
  shape.lines *= extent;
}

Operand indices(const Call& call, const char* role, const Range& range) {
  if (range.length() < 0) {
    call.fail(range.begin == 0 ? "n is " + to_string(range.end) + " but must not be negative"
                               : "the range from " + to_string(range.begin) + " to " +
                                     to_string(range.end) + " has a negative length");
  }
  return {.role = role, .rank = 1, .extent = {range.length()}, .stride = {1}};
}

Operand part_of(const Call& call, Operand view, std::int64_t first, const Range& range) {
  require_rank_1(call, view);
  if (!range.within(first, view.extent[0])) {
    call.fail(view.name() + " has the indices from " + to_string(first) + " to " +
              to_string(first + view.extent[0]) + ", but the range is from " +
              to_string(range.begin) + " to " + to_string(range.end));
  }
  view.extent[0] = range.length();
  if (range.length() == 0 || view.data == nullptr) return view;
  view.data = static_cast<const char*>(view.data) +
              (range.begin - first) * view.stride[0] * view.item_bytes;
  return view;
}

Operand without_axis(Operand operand, int axis) {
  std::shift_left(operand.extent + axis, operand.extent + max_rank, 1);
  std::shift_left(operand.stride + axis, operand.stride + max_rank, 1);
  operand.extent[--operand.rank] = 0;
  return operand;
}

void reject_segments(const Call& call, const ScanOperands& operands, const std::string& mistake) {
  const int axis = resolve_axis(call, operands.in, operands.axis);
  call.fail(operands.segments.value_or(Operand{}).name() +
            " must start at 0, never fall, and end at " + to_string(operands.in.extent[axis]) +
            ", the length of " + operands.in.name() + ", but " + mistake);
}

void check_memory(const Call& call, const ScanOperands& operands, bool in_place) {
  require_separate(
      call,
      {in_place ? nullptr : &operands.in, if_given(operands.factors), if_given(operands.init),
       if_given(operands.segments), if_given(operands.loaded)},
      {if_given(operands.scratch), &operands.out, if_given(operands.total)});
  require_separate(call, {if_given(operands.keys)}, {if_given(operands.scratch)});
}

ScanGeometry arrange(const Call& call, const ScanOperands& operands) {
  const int axis = resolve_axis(call, operands.in, operands.axis);
  if (operands.offsets && operands.one_view) {
    require_slot(call, operands.in, axis);
    ScanOperands counts = operands;
    counts.one_view = false;
    --counts.in.extent[axis];
    return arrange(call, counts);
  }
  check_extents(call, operands, axis);

  ScanGeometry result;
  result.in_place = operands.in.data != nullptr && same_elements(operands.in, operands.out);
  check_memory(call, operands, result.in_place);

  const std::int64_t length = operands.in.extent[axis];
  result.shape.length = length;
  result.in = along_axis(operands.in.stride[axis], length, operands.reverse);
  result.out = along_axis(operands.out.stride[axis], length, operands.reverse);
  MaybeOperand factors;
  if (operands.factors) {
    factors = broadcast(call, *operands.factors, operands.in);
    result.factors = along_axis(factors->stride[axis], length, operands.reverse);
  }
  if (operands.keys) {
    result.keys_for_each_line = keys_for_each_line(operands);
    result.may_overwrite_keys = may_overlap(*operands.keys, operands.out);
    const std::int64_t stride = operands.keys->stride[result.keys_for_each_line ? axis : 0];
    result.keys = along_axis(stride, length, operands.reverse);
  }
  arrange_batch(operands, factors, axis, result);
  if (operands.scalar_total && result.shape.lines != 1) {
    call.fail("a scalar total needs a single line, but " + operands.in.name() + " with extents " +
              operands.in.extents() + " has " + to_string(result.shape.lines));
  }

  result.ends = result.out;
  result.ends.origin = length * operands.out.stride[axis];
  if (operands.segments) {
    const int last = result.shape.batch_rank;
    if (operands.init) result.init.stride[last] = operands.init->stride[axis];
    if (operands.total) result.total.stride[last] = operands.total->stride[axis];
  }
  return result;
}

}  // namespace ksscan::impl
