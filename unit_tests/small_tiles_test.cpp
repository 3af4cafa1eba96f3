// The GPU kernel with tiles and grids so small that short lines climb several levels of the tree of
// totals, and few lines fill a launch. hip/ runs this on copies of the source with faults in them.
#include "support/invoke.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

struct SmallTuning : impl::vendor::Tuning {
  static constexpr int threads = 128;  // still two waves
  static constexpr int light_threads = threads;
  static constexpr int bytes_per_thread = 28;
  static constexpr int radix_bits = 2;
  static constexpr int unshared_chains = 8;
};

struct SmallTiles : Exec {};

}  // namespace
}  // namespace ksscan::test

template <>
inline constexpr int ksscan::impl::gpu::max_blocks<ksscan::test::SmallTuning> = 5;

template <>
struct ksscan::impl::Backend<ksscan::test::SmallTiles> : GpuBackend<test::SmallTuning> {};

namespace ksscan::test {
namespace {

// With rocPRIM's or CUB's block scan, and with the guarded one.
template <class K>
struct WithSmallTiles : testing::Test {
  static constexpr Index item_bytes = sizeof(typename K::In);

  static void expect_agreement(const Cases& cases) {
    const auto attempt = [](const Case& scan) {
      Trial trial = make_trial<K>(scan);
      const Plan plan = Invocation<K>(trial)(SmallTiles{});
      return verdict(trial, plan);
    };
    for_each_case(cases, attempt, 600'000);
  }
};
using Kinds = testing::Types<Sum<float>, Maps>;
TYPED_TEST_SUITE(WithSmallTiles, Kinds, );

TYPED_TEST(WithSmallTiles, Lines) { this->expect_agreement(line_cases(this->item_bytes, 9000)); }
TYPED_TEST(WithSmallTiles, Rows) { this->expect_agreement(row_cases(this->item_bytes, 4000)); }
TYPED_TEST(WithSmallTiles, Columns) {
  this->expect_agreement(column_cases(this->item_bytes, 4000));
}
TYPED_TEST(WithSmallTiles, RandomCases) { this->expect_agreement(random_cases(80, 5000, 1)); }

TYPED_TEST(WithSmallTiles, ManyColumnsThatStartOffAlignment) {
  Cases cases;
  for (const Index offset : {1, 2, 3}) {
    const Placement out{Order::left, offset};
    cases.push_back({.extents = {2400, 3},
                     .in = offset == 2 ? Placement{Order::left} : out,
                     .out = out,
                     .reverse = offset == 3,
                     .extras = Extras::own_init});
  }
  this->expect_agreement(cases);
}

TYPED_TEST(WithSmallTiles, MoreChainsThanALaunchHasBlocks) {
  Cases cases;
  for (const Index lines : {10, 11, 14}) cases.push_back({.extents = {lines, 1000}});
  cases.push_back({.extents = {100, 500}, .in = {Order::left}, .out = {Order::left}});
  this->expect_agreement(cases);
}

TYPED_TEST(WithSmallTiles, OneLineUnderManySchedules) {
  this->expect_agreement(Cases(12, {.extents = {70'001 / this->item_bytes}, .in_place = true}));
}

}  // namespace
}  // namespace ksscan::test
