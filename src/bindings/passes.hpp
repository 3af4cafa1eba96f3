// The small kernels that run before and after a scan. They take any element types.
#pragma once

#include "job.hpp"

namespace ksscan::impl {

// Converts each element of `from`, or else `value`, into `to`. The two arrays have the same
// extents, and are the same elements or share none.
struct Conversion {
  TypedArray from;
  TypedArray to;
  Scalar value{};
  bool saturates = false;
};

// Unless it `saturates`, integers wrap, and so does a real that is truncated to one. Beyond 64 bits
// a real saturates, and NaN gives 0.
void run_conversion(const Target& target, const Conversion& conversion);
Scalar converted(const Scalar& value, TypeCode type, bool saturates = false);

Scalar identity_of(std::int32_t op, TypeCode type);

// Writes 0 to the first output of each line or segment.
void clear_first_outputs(const Job& job);

}  // namespace ksscan::impl
