// The HIP kernel of `reproducible` against the manual's bracketing, bit for bit.
#include "reproducible.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "attempt.hpp"
#include "support/bracketing.hpp"
#include "support/run.hpp"

namespace ksscan::test {
namespace {

template <class K>
void expect_bracketing(Cases cases) {
  using Hip = HipReproduciblePath<PlainProblem<K>>;
  std::erase_if(cases, [](const Case& scan) { return std::ranges::count(scan.extents, 0) > 0; });
  std::uint32_t taken = 0;
  for_each_case(cases, [&](const Case& scan) -> std::string {
    Trial trial = make_bracketed_trial<K>(scan);
    StagedTrial staged(trial);
    const PlainProblem<K> problem = problem_of<K>(trial, staged);
    if (!Hip::takes(problem)) return "";
    emulator::schedule = emulator::Schedule::from_seed(taken++);
    Hip::run(problem, staged.scratch(Hip::plan(problem).scratch_bytes));
    staged.copy_back();
    return trial.mismatch();
  });
  EXPECT_GE(3 * taken, cases.size());
}

template <class K>
using Reproducible = testing::Test;
using Kinds = testing::Types<Sum<BFloat16>, Sum<float>, Sum<Half, double>>;
TYPED_TEST_SUITE(Reproducible, Kinds, );

TYPED_TEST(Reproducible, Lines) { expect_bracketing<TypeParam>(line_cases(4, 9000)); }

TYPED_TEST(Reproducible, AnyShape) { expect_bracketing<TypeParam>(random_cases(40, 9000, 7)); }

TYPED_TEST(Reproducible, RowsOfEveryAlignment) {
  Cases cases;
  for (const Index length : {3, 8, 17, 40, 272, 1000, 1363, 4096, 4104}) {
    for (const bool reverse : {false, true}) {
      cases.push_back({.extents = {2 + 6000 / (length + 16), length},
                       .form = reverse ? Form::exclusive : Form::inclusive,
                       .reverse = reverse,
                       .extras = Extras::own_init});
    }
  }
  expect_bracketing<TypeParam>(cases);
}

TEST(ReproducibleTree, ThreeLevelsOfTiles) {
  expect_bracketing<Sum<float>>(
      {{.extents = {2, 140'001}, .in_place = true}, {.extents = {274 * 4096 + 5}}});
}

}  // namespace
}  // namespace ksscan::test
