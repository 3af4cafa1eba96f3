// Calls that two files make alike, each with its own flags.
#pragma once

#include "support/views.hpp"

namespace ksscan::test {

static std::vector<float> running_max(const std::vector<float>& values, bool portable) {
  const auto view = to_device(values);
  if (portable) inclusive_max(view, generic);
  else inclusive_max(view);
  return to_host(view);
}

static std::vector<float> segment_sums(const std::vector<float>& values) {
  const auto view = to_device(values);
  inclusive_sum(view, reproducible, segments(to_device<Index>({0, std::ssize(values)})));
  return to_host(view);
}

}  // namespace ksscan::test
