// Compiled with -ffast-math, for the sake of what it instantiates.
#include "scans.hpp"

std::vector<float> scan_with_fast_math(const std::vector<float>& values, bool portable) {
  return ksscan::test::segment_sums(ksscan::test::running_max(values, portable));
}
