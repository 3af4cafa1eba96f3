// What the `explain` option reports.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>

namespace ksscan {

/// How a call would run.
struct Plan {
  std::string path;               ///< "generic", "host", "hip" or "cuda"
  std::string kernel;             ///< for people to read; the wording may change
  int launches = 0;               ///< kernels or parallel regions
  std::size_t scratch_bytes = 0;  ///< enough for the `scratch` option, at any alignment
};

std::ostream& operator<<(std::ostream& stream, const Plan& plan);

}  // namespace ksscan
