// Checks a call's Views against each other, and reduces them to a Shape and Layouts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "../problem/shape.hpp"
#include "call.hpp"
#include "ranges.hpp"

namespace ksscan::impl {

// A call's type-erased Views, with its axis and direction.
struct ScanOperands {
  Operand in{};
  Operand out{};
  MaybeOperand factors{};  // each of these only if it is a View
  MaybeOperand init{};
  MaybeOperand total{};
  MaybeOperand segments{};
  MaybeOperand keys{};
  MaybeOperand scratch{};
  MaybeOperand loaded{};  // what is read of a View that stands for `load` or `predicate`
  int axis = -1;
  bool reverse = false;
  bool scalar_total = false;
  bool offsets = false;   // `out` has one more slot along the axis
  bool one_view = false;  // `in` is `out`, that slot included
};

// The shape of the batch, and the layout of each array.
struct ScanGeometry {
  Shape shape;
  Layout in;
  Layout out;
  Layout ends;  // the extra slot of `offsets`
  Layout init;  // with `segments`, these two have one more batch axis, for the segments
  Layout total;
  Layout factors;  // with a stride of 0 where they are broadcast
  Layout keys;
  bool keys_for_each_line = false;
  bool may_overwrite_keys = false;
  bool in_place = false;
};

// An operand as long as the range and without memory, for a call that has no View for `in` or
// `out`.
Operand indices(const Call& call, const char* role, const Range& range);

// The elements in that range of a rank-1 View whose indices start at `first`. Throws if it lacks
// any.
Operand part_of(const Call& call, Operand view, std::int64_t first, const Range& range);

Operand without_axis(Operand operand, int axis);

// The axis counted from the first. Throws if `in` lacks it.
int resolve_axis(const Call& call, const Operand& in, std::int64_t axis);

// Appends an axis, with its stride in each layout. It joins the last one if all layouts allow that.
void add_batch_axis(Shape& shape, Index extent,
                    std::initializer_list<std::pair<Layout*, Index>> strides);

// Throws if a View has no memory, or one that is written overlaps any other. Keys may lie in `out`:
// they are then all read first.
void check_memory(const Call& call, const ScanOperands& operands, bool in_place);

ScanGeometry arrange(const Call& call, const ScanOperands& operands);

[[noreturn]] void reject_segments(const Call& call, const ScanOperands& operands,
                                  const std::string& mistake);

}  // namespace ksscan::impl
