// A file's results follow its own flags, though the same calls come first in the link from a file
// that was compiled with -ffast-math.
#include <gtest/gtest.h>

#include <cmath>

#include "scans.hpp"
#include "support/bracketing.hpp"

namespace ksscan::test {
namespace {

TEST(BesideFastMath, NanStillSpreads) {
  for (const bool portable : {false, true}) {
    const std::vector<float> results = running_max({1, NAN, 2}, portable);
    EXPECT_EQ(results[0], 1);
    EXPECT_TRUE(std::isnan(results[1]) && std::isnan(results[2])) << results[2];
  }
}

TEST(BesideFastMath, ReproducibleKeepsItsBits) {
  std::vector<float> values(70'000);
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = static_cast<float>(heavy_tailed(1, i));
  const std::vector<float> results = segment_sums(values);
  bracketed_sum(values.data(), std::ssize(values));
  EXPECT_TRUE(results == values);
}

}  // namespace
}  // namespace ksscan::test
