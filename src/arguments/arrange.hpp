// Checks a call's Views against each other, and reduces them to a Shape and Layouts.
#pragma once

#include <cstdint>
#include <optional>

#include "../problem/shape.hpp"
#include "call.hpp"
#include "ranges.hpp"

namespace ksscan::impl {

// A call's type-erased Views, with its axis and direction.
struct ScanOperands {
  Operand in;
  Operand out;
  std::optional<Operand> factors;  // each of these five only if it is a View
  std::optional<Operand> init;
  std::optional<Operand> total;
  std::optional<Operand> segments;
  std::optional<Operand> keys;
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

Operand without_axis(Operand operand, int axis);

// The layout of one line, in the order of the scan.
Layout along_axis(std::int64_t stride, std::int64_t length, bool reverse);

// Throws if a View that is written overlaps any other. Keys are exempt: those that may be
// overwritten are all read first.
void check_overlap(const Call& call, const ScanOperands& operands, bool in_place);

ScanGeometry arrange(const Call& call, const ScanOperands& operands);

[[noreturn]] void reject_segments(const Call& call, const ScanOperands& operands);

}  // namespace ksscan::impl
