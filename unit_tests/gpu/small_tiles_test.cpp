// The GPU kernel with tiles and grids so small that short lines climb several levels of the tree of
// totals, and few lines fill a launch. emulated/ runs this on faulty copies of the source.
#include "support/invoke.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

struct SmallTuning : impl::vendor::Tuning {
  static constexpr int threads = 128;  // still two waves
  static constexpr int light_threads = threads;
  static constexpr int bytes_per_thread = 28;
  static constexpr bool rows_in_registers = true;  // on NVIDIA too
  static constexpr int row_threads = threads;
  static constexpr int row_bytes_per_thread = 28;
  static constexpr int radix_bits = 2;
  static constexpr int strip_radix_bits = 2;
  static constexpr int unshared_chains = 8;
  static constexpr int max_blocks = 5;
  static constexpr int short_line = 0;
};

struct SmallTiles : Exec {};

}  // namespace
}  // namespace ksscan::test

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

// The last tile of each line is too short for a packet, or has one with loose ends.
TYPED_TEST(WithSmallTiles, ShortTilesAtEveryAlignment) {
  constexpr Index tile = SmallTuning::row_threads * SmallTuning::row_bytes_per_thread / 4;
  Cases cases;
  for (Index k = 0; k < 96; ++k) {
    const auto draw = [&](int key, int choices) {
      return static_cast<Index>(hash(key, k) % choices);
    };
    cases.push_back({.extents = {1 + draw(0, 2) * 8, draw(1, 3) * tile + 1 + k / 8},
                     .in = {.offset = k % 8},
                     .out = {.offset = draw(2, 2) == 0 ? k % 8 : draw(3, 8)},
                     .reverse = draw(4, 2) == 0,
                     .extras = static_cast<Extras>(draw(5, 4))});
  }
  this->expect_agreement(cases);
}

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

TEST(ManyShortRows, GetAThreadEach) {
  const auto expect_a_thread_each = [](const Case& scan, const auto&... space) {
    Trial trial = make_trial<Sum<float>>(scan);
    const Plan plan = Invocation<Sum<float>>(trial)(space...);
    EXPECT_EQ(plan.kernel, "a thread per line, in tiles") << scan;
    EXPECT_EQ(verdict(trial, plan), "") << scan;
  };
  for (Index length = 24; length <= 48; ++length) {
    const auto draw = [&](int key, int choices) {
      return static_cast<int>(hash(key, length) % choices);
    };
    expect_a_thread_each({.extents = {150 + draw(0, 100), length},
                          .in = {.offset = draw(1, 4), .padding = 1 + draw(2, 8)},
                          .out = {.offset = draw(3, 4), .padding = draw(4, 8)},
                          .form = static_cast<Form>(draw(5, 3)),
                          .reverse = draw(6, 2) == 0,
                          .extras = static_cast<Extras>(draw(7, 4))},
                         SmallTiles{});
  }
  // Only full-sized tiles have room for enough dense rows.
  using Tuning = impl::vendor::Tuning;
  const Index elements = Tuning::unshared_chains * Tuning::threads * Tuning::bytes_per_thread / 8;
  if (!Tuning::rows_in_registers)
    expect_a_thread_each({.extents = {elements / 32 + 1, 32}}, Exec());
}

TYPED_TEST(WithSmallTiles, MoreChainsThanALaunchHasBlocks) {
  Cases cases;
  for (const Index lines : {10, 11, 14}) cases.push_back({.extents = {lines, 1000}});
  cases.push_back({.extents = {100, 500}, .in = {Order::left}, .out = {Order::left}});
  this->expect_agreement(cases);
}

// The widest have more chains than scratch has room for, and so take several rounds.
TYPED_TEST(WithSmallTiles, ChainsPassTheirCarries) {
  for (const Index columns : {600, 1500, 2700, 3333}) {
    const Case scan{.extents = {columns, 500'000 / columns},
                    .in = {Order::left, columns % 4},
                    .out = {Order::left, columns % 3},
                    .form = static_cast<Form>(columns % 7 % 3),
                    .reverse = columns > 2000,
                    .extras = Extras::own_init};
    Trial trial = make_trial<TypeParam>(scan);
    const Plan plan = Invocation<TypeParam>(trial)(SmallTiles{});
    EXPECT_EQ(plan.kernel, "tiles that pass their carries on") << scan;
    EXPECT_EQ(verdict(trial, plan), "") << scan;
  }
}

TYPED_TEST(WithSmallTiles, OneLineUnderManySchedules) {
  this->expect_agreement(Cases(12, {.extents = {70'001 / this->item_bytes}, .in_place = true}));
}

}  // namespace
}  // namespace ksscan::test
