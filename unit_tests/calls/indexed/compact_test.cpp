// `compact`, and the ranges that calls take in place of a count.
#include "support/views.hpp"

namespace ksscan::test {
namespace {

// Keeps multiples of 3, and counts how often it is asked about each index from `first` on.
struct CountedThirds {
  Kokkos::View<int*> asked;
  Index first;

  KOKKOS_FUNCTION bool operator()(Index i) const {
    Kokkos::atomic_inc(&asked(i - first));
    return i % 3 == 0;
  }
};

// Writes to the slots from `first` on.
struct EmitSquare {
  Kokkos::View<Index*> out;
  Index first = 0;

  KOKKOS_FUNCTION void operator()(Index slot, Index i) const { out(slot - first) = i * i; }
};

KSSCAN_ON_EACH_PATH(Compact);

TEST_P(Compact, EmitsInOrderOverAnyRangeAndAsksOnce) {
  for (const Index n : edge_lengths(1, sized(200'000))) {
    const Index begin = static_cast<Index>(hash(1, n) % 2000) - 1000;
    const int first_slot = static_cast<int>(hash(2, n) % 7) - 3;
    const bool backwards = hash(3, n) % 3 == 0;
    std::vector<Index> wanted;
    for (Index i = begin; i < begin + n; ++i) {
      if (i % 3 == 0) wanted.push_back(i * i);
    }
    if (backwards) std::ranges::reverse(wanted);

    const CountedThirds keep{filled(n, 0), begin};
    const EmitSquare emit{filled<Index>(std::ssize(wanted), -1), first_slot};
    int end = 99;
    on(GetParam(), [&](auto... path) {
      compact(std::pair(begin, begin + n), keep, emit, init(first_slot), total(end),
              reverse(backwards), path...);
    });
    ASSERT_TRUE(holds(emit.out, wanted)) << "n " << n;
    ASSERT_TRUE(holds(keep.asked, std::vector(n, 1))) << "n " << n;
    ASSERT_EQ(end, first_slot + std::ssize(wanted)) << "n " << n;
  }
}

// Keeps every index in some stretches, and few in the others.
struct Patchy {
  KOKKOS_FUNCTION bool operator()(Index i) const { return i / 9000 % 3 == 0 || i % 97 == 0; }
};

// A GPU's block decides by its first tile whether to emit at once, or a tile later.
TEST_P(Compact, HitsMayBeDenseInSomePlacesAndSparseInOthers) {
  const Index n = sized(on_gpu ? 16'000'000 : 100'000);
  std::vector<Index> wanted;
  for (Index i = 0; i < n; ++i) {
    if (Patchy{}(i)) wanted.push_back(i * i);
  }
  for (const bool backwards : {false, true}) {
    if (backwards) std::ranges::reverse(wanted);
    const EmitSquare emit{filled<Index>(std::ssize(wanted), -1)};
    on(GetParam(), [&](auto... path) { compact(n, Patchy{}, emit, reverse(backwards), path...); });
    EXPECT_TRUE(holds(emit.out, wanted)) << backwards;
  }
}

TEST(CompactTotal, MustHoldTheCount) {
  const EmitSquare emit{filled<Index>(300, 0)};
  std::uint8_t count = 0;
  compact(255, filled<char>(300, 1), emit, total(count));
  EXPECT_EQ(count, 255);
  EXPECT_EQ(
      thrown_by<OverflowError>([&] { compact(256, filled<char>(300, 1), emit, total(count)); }),
      "ksscan::compact: the count does not fit the total, whose range is [0, 255]");
}

struct Own {
  KOKKOS_FUNCTION int operator()(Index i) const { return static_cast<int>(i); }
};

struct Save {
  Kokkos::View<int*> out;

  KOKKOS_FUNCTION void operator()(Index i, int sum) const { out(i) = sum; }
};

TEST(Ranges, ATransformTakesPairsAndPolicies) {
  const auto expect_sums = [](const auto& range) {
    const auto out = filled(6, -1);
    transform_inclusive_scan(range, Own{}, Save{out}, Plus{});
    EXPECT_TRUE(holds(out, {-1, -1, 2, 5, 9, -1}));
    transform_inclusive_scan(range, Own{}, Save{out}, Plus{}, reverse);
    EXPECT_TRUE(holds(out, {-1, -1, 9, 7, 4, -1}));
  };
  expect_sums(std::pair(2, std::size_t{5}));
  expect_sums(Kokkos::pair(2, 5));
  expect_sums(Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>>(Exec(), 2, 5));
}

TEST(Ranges, APolicyBringsItsExecutionSpace) {
  Plan plan;
  compact(Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>(0, 9), Own{}, Save{},
          explain(plan));
  EXPECT_EQ(plan.path, "host");
}

TEST(Ranges, SelectedIndicesMustFitAtBothEnds) {
  const auto out = filled<std::uint8_t>(3, 9);
  const auto select = [&](int begin, int end) {
    return thrown_by<OverflowError>([&] { select_indices(std::pair(begin, end), Own{}, out); });
  };
  EXPECT_EQ(select(253, 256), "nothing was thrown");
  EXPECT_TRUE(holds(out, {253, 254, 255}));
  EXPECT_NE(select(255, 257), "nothing was thrown");
  EXPECT_NE(select(-1, 2), "nothing was thrown");
}

TEST(Ranges, MustNotEndBeforeTheyBegin) {
  EXPECT_EQ(thrown_by([] { transform_inclusive_scan(std::pair(5, 3), Own{}, Save{}, Plus{}); }),
            "ksscan::transform_inclusive_scan: the range from 5 to 3 has a negative length");
}

}  // namespace
}  // namespace ksscan::test
