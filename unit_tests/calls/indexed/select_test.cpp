// select_indices.
#include "support/device_trial.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

struct Marked {
  Kokkos::View<int*> marks;

  // Any value that converts to true counts once.
  KOKKOS_FUNCTION int operator()(std::int64_t i) const { return marks(i); }
};

// Selects about one index in `rarity`, into `share` of the room that they need.
testing::AssertionResult selects(Path path, Index n, int rarity, double share, bool backwards) {
  const auto marks =
      tabulate<int>(n, [&](Index i) { return hash(n, i) % rarity == 0 ? 2 + i % 3 : 0; });
  std::vector<int> wanted;
  for (int i = 0; i < n; ++i) {
    if (marks[i] != 0) wanted.push_back(i);
  }
  if (backwards) std::ranges::reverse(wanted);
  const Index all = std::ssize(wanted);
  const auto room = static_cast<Index>(share * static_cast<double>(all));
  wanted.resize(room, -7);
  wanted.insert(wanted.begin(), guard, -7);
  wanted.insert(wanted.end(), guard, -7);

  const auto buffer = filled(room + 2 * guard, -7);
  Index count = 99;
  on(path, [&](auto... options) {
    select_indices(n, Marked{to_device(marks)}, slice(buffer, guard, guard + room), total(count),
                   reverse(backwards), options...);
  });
  if (count != all) return testing::AssertionFailure() << "counted " << count << ", not " << all;
  return holds(buffer, wanted);
}

KSSCAN_ON_EACH_PATH(Select);

TEST_P(Select, WritesInOrderAsFarAsThereIsRoomAndCountsAll) {
  for (const Index n : edge_lengths(1, sized(on_gpu ? 3'000'000 : 200'000))) {
    const int rarity = std::array{1, 2, 3, 1000}.at(hash(1, n) % 4);
    const double share = std::array{1.0, 1.5, 0.5, 0.0, 1.0}.at(hash(2, n) % 5);
    const bool backwards = hash(3, n) % 4 == 0;
    ASSERT_TRUE(selects(GetParam(), n, rarity, share, backwards))
        << "n " << n << ", one in " << rarity << ", room " << share << ", reverse " << backwards;
  }
}

// A GPU's thread then calls the predicate in batches, but has no full tile.
TEST_P(Select, TakesRangesOfAboutAMillion) {
  EXPECT_TRUE(selects(GetParam(), 530'001, 3, 1.0, true));
  EXPECT_TRUE(selects(GetParam(), 1'050'700, 40, 1.0, false));
}

TEST_P(Select, QuickCaseForSanitizers) { EXPECT_TRUE(selects(GetParam(), 70'000, 2, 0.9, false)); }

TEST(SelectOutput, MayBeStridedAndOfAnyIntegerType) {
  const auto pairs = filled<std::uint8_t>(8, 9);
  const Kokkos::View<std::uint8_t*, Kokkos::LayoutStride> out(pairs.data(),
                                                              Kokkos::LayoutStride(4, 2));
  const Kokkos::View<Index> count("count");
  select_indices(Exec(), 5, Marked{to_device<int>({0, 1, 1, 0, 1})}, out, total(count));
  EXPECT_TRUE(holds(pairs, {1, 9, 2, 9, 4, 9, 9, 9}));
  EXPECT_TRUE(holds(count, {3}));
}

TEST(IndexCount, MustNotBeNegative) {
  Index count = 0;
  EXPECT_EQ(thrown_by([&] { select_indices(-3, Marked{}, filled(1, 0), total(count)); }),
            "ksscan::select_indices: n is -3 but must not be negative");
}

// Only the first to ask about an index gets it.
struct Claim {
  Kokkos::View<int*> asked;

  KOKKOS_FUNCTION bool operator()(std::int64_t i) const {
    return Kokkos::atomic_fetch_add(&asked(i), 1) == 0;
  }
};

TEST_P(Select, AsksThePredicateOnceForEachIndex) {
  constexpr Index n = 100'003;
  on(GetParam(), [&](auto... path) {
    const auto expect_once = [&](auto... more) {
      const Claim claim{filled(n, 0)};
      const auto out = filled(n, -1);
      select_indices(n, claim, out, path..., more...);
      EXPECT_TRUE(holds(out, tabulate<int>(n, std::identity())));
      EXPECT_TRUE(holds(claim.asked, std::vector(n, 1)));
    };
    expect_once();
    expect_once(checked);
  });
}

struct Between {
  Index first;
  Index end;

  KOKKOS_FUNCTION bool operator()(std::int64_t i) const { return first <= i && i < end; }
};

TEST_P(Select, ThrowsIfAWrittenIndexOrTheCountDoesNotFit) {
  const auto out = filled<std::uint8_t>(2, 0, "indices");
  const Kokkos::View<std::uint8_t> count("count");
  const auto select = [&](Index n, Between range, auto... more) {
    return thrown_by<OverflowError>([&] {
      on(GetParam(), [&](auto... path) { select_indices(n, range, out, path..., more...); });
    });
  };
  EXPECT_EQ(
      select(40'001, {40'000, 40'001}),
      "ksscan::select_indices: a result does not fit out \"indices\", whose range is [0, 255]");
  EXPECT_NE(select(300, {255, 257}), "nothing was thrown");
  Index all = 0;
  EXPECT_EQ(select(300, {254, 300}, total(all)), "nothing was thrown");  // the rest find no room
  EXPECT_TRUE(holds(out, {254, 255}));

  EXPECT_NE(select(256, {0, 256}, total(count)), "nothing was thrown");
  EXPECT_NE(select(200, {0, 200}, total(count), init(56)), "nothing was thrown");
  EXPECT_EQ(select(256, {1, 256}, total(count)), "nothing was thrown");
  EXPECT_TRUE(holds(count, {255}));
  std::uint8_t scalar = 9;
  EXPECT_NE(select(300, {0, 300}, total(scalar)), "nothing was thrown");
  EXPECT_EQ(scalar, 9);
}

}  // namespace
}  // namespace ksscan::test
