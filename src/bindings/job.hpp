// What the C interface hands to the code that knows the element type.
#pragma once

#include <cstddef>

#include "../arguments/arrange.hpp"
#include "../ksscan.h"
#include "../problem/path_plan.hpp"

namespace ksscan::impl {

// Arguments that have passed their checks.
struct Job {
  ksscan_args args;
  ScanGeometry geometry;
};

// The members are defined in typed.hpp and instantiated in types/, so that they build in parallel.
template <class T>
struct Typed {
  static std::size_t scratch_bytes(const Job& job);
  static void run(const Job& job, Scratch scratch);
};

}  // namespace ksscan::impl
