// Small problems with short lines or segments, which have kernels without tiles.
#include "gpu/tiles_only.hpp"
#include "support/invoke.hpp"

namespace ksscan::test {
namespace {

TEST(ShortLines, GetAThreadEachOnlyInASmallProblem) {
  const auto kernel = [](Index lines, Index length) {
    float never_read = 0;
    Plan plan;
    inclusive_sum(Kokkos::View<float**>(&never_read, lines, length), explain(plan));
    return plan.kernel;
  };
  EXPECT_EQ(kernel(4000, 7), "a thread per line");
  EXPECT_NE(kernel(4000, 700), "a thread per line");
  EXPECT_NE(kernel(1 << 26, 7), "a thread per line");
}

// The other tests are too small for such lines to reach the tiles of a large problem.
template <class K>
void expect_short_lines_in_tiles() {
  constexpr Index bytes = sizeof(typename K::In);
  Cases cases = row_cases(bytes, 40'000);
  for (const Case& scan : column_cases(bytes, 40'000)) cases.push_back(scan);
  std::erase_if(cases,
                [](const Case& scan) { return scan.length() > impl::vendor::Tuning::short_line; });
  for_each_case(cases, [](const Case& scan) {
    Trial trial = make_trial<K>(scan);
    const Plan plan = Invocation<K>(trial)(TilesOnly{});
    return verdict(trial, plan);
  });
}

TEST(ShortLines, AreRightInTilesToo) {
  expect_short_lines_in_tiles<Sum<BFloat16>>();
  expect_short_lines_in_tiles<Sum<double>>();
}

}  // namespace
}  // namespace ksscan::test
