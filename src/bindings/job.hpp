// What the C interface hands to the code that knows the element type.
#pragma once

#include <cstddef>
#include <optional>

#include "../arguments/arrange.hpp"
#include "../ksscan.h"
#include "../problem/path_plan.hpp"

namespace ksscan::impl {

// Arguments that have passed their checks.
struct Job {
  ksscan_args args;
  ScanGeometry geometry;
  void* scratch;
  std::size_t* scratch_bytes;

  // Answers a size query and returns nothing, or else returns the caller's scratch. Throws if that
  // is too small for a path that needs `path_bytes`.
  std::optional<Scratch> take_scratch(std::size_t path_bytes) const;
};

// Defined in typed.hpp and instantiated in types/, so that the types build in parallel.
template <class T>
struct Typed {
  static void scan(const Job& job);
};

}  // namespace ksscan::impl
