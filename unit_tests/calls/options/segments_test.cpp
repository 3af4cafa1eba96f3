// `segments` and `keys`.
#include "support/invoke.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

constexpr Index most_segmented = sized(on_gpu ? 3'000'000 : 300'000);

template <class K>
std::string by_offsets(Trial trial, Path path) {
  const std::vector<Index>& starts = trial.scan.segments;
  const auto restart = segments(to_device(std::vector<int>(starts.begin(), starts.end())));
  Invocation<K, 1, 1> invocation(trial);
  Plan plan;
  on(path, [&](auto... options) { plan = invocation(restart, options...); });
  return verdict(trial, plan);
}

// Keys take no Views for `init` and `total`. They repeat, so only a change can mark a restart.
template <class K>
std::string by_keys(Case scan, Path path) {
  scan.extras = scan.form == Form::exclusive ? Extras::common_init : Extras::none;
  std::vector<std::int64_t> changing(scan.length());
  for (std::size_t k = 1, key = 0; k < scan.segments.size(); ++k) {
    if (scan.segments[k] > scan.segments[k - 1]) key ^= std::uint64_t{1} << 40;
    std::fill(changing.begin() + scan.segments[k - 1], changing.begin() + scan.segments[k], key);
  }
  Trial trial = make_trial<K>(scan);
  const DeviceTrial device(trial);
  const auto in = view_of<typename K::In, 1>(device.in, trial.in.geometry);
  const auto out = view_of<typename K::Out, 1>(device.out, trial.out.geometry);
  const auto restart = keys(to_device(changing));
  on(path, [&](auto... options) {
    if (scan.form == Form::inclusive) {
      inclusive_scan(in, out, typename K::Op{}, restart, reverse(scan.reverse), options...);
    } else {
      exclusive_scan(in, out, typename K::Op{}, restart, reverse(scan.reverse),
                     init(trial.init.get<typename K::Out>(guard)), options...);
    }
  });
  device.copy_back();
  return trial.mismatch();
}

KSSCAN_ON_EACH_PATH(Segments);

TEST_P(Segments, SumsRestartAtOffsets) {
  for_each_case(segment_cases(4, most_segmented), [&](const Case& scan) {
    return by_offsets<Sum<float>>(make_trial<Sum<float>>(scan), GetParam());
  });
}

// The lines are long enough for a GPU's tiles.
TEST_P(Segments, NoneOfWhichIsEmptyHaveTheirTotals) {
  for (const Index longest : {1, 25, 70, 5000}) {
    Case scan{.form = longest % 2 == 0 ? Form::inclusive : Form::exclusive,
              .reverse = longest > 1 && longest < 5000,
              .extras = longest == 70 ? Extras::own_init : Extras::total,
              .segments = {0}};
    for (Index k = 0; scan.segments.back() < 300'000; ++k)
      scan.segments.push_back(scan.segments.back() + 1 +
                              static_cast<Index>(hash(longest, k) % longest));
    scan.extents = {scan.segments.back()};
    EXPECT_EQ(by_offsets<Sum<float>>(make_trial<Sum<float>>(scan), GetParam()), "") << longest;
  }
}

// A GPU gives the shorter line a block for each run of segments, and cuts the longer into tiles.
TEST_P(Segments, OneLongOneMayLieAmongShortAndEmptyOnes) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Case scan{.form = seed < 3 ? Form::inclusive : Form::exclusive,
              .reverse = seed % 4 > 1,
              .in_place = seed % 5 == 0,
              .extras = std::array{Extras::own_init, Extras::total, Extras::none}[seed % 3],
              .segments = {0}};
    const Index count = seed % 2 == 0 ? 5000 : 90'000;
    const auto longest = static_cast<Index>(hash(seed, count) % count);
    for (Index k = 0; k < count; ++k) {
      const auto length = static_cast<Index>(k / 1500 % 8 == 2 ? 0 : hash(seed, k) % 5);
      scan.segments.push_back(scan.segments.back() + (k == longest ? 2 * count : length));
    }
    scan.extents = {scan.segments.back()};
    EXPECT_EQ(by_offsets<Sum<float>>(make_trial<Sum<float>>(scan), GetParam()), "") << seed;
  }
}

TEST_P(Segments, AUsersOperatorRestartsAtOffsets) {
  for_each_case(segment_cases(8, most_segmented), [&](const Case& scan) {
    return by_offsets<Maps>(make_trial<Maps>(scan), GetParam());
  });
}

TEST_P(Segments, ScansRestartWhereKeysChange) {
  for_each_case(segment_cases(8, most_segmented / 2),
                [&](const Case& scan) { return by_keys<Maps>(scan, GetParam()); });
}

TEST_P(Segments, ShortRunsOfKeysFillWholeTiles) {
  for (const bool backwards : {false, true}) {
    Case scan{.reverse = backwards, .segments = {0}};
    for (Index k = 0; scan.segments.back() < 160'000; ++k)
      scan.segments.push_back(scan.segments.back() + 1 + static_cast<Index>(hash(7, k) % 9));
    scan.extents = {scan.segments.back()};
    EXPECT_EQ(by_keys<Maps>(scan, GetParam()), "") << backwards;
  }
}

TEST_P(Segments, ALongSegmentDoesNotDriftAndAnInfinityStaysInItsOwn) {
  constexpr Index n = sized(4'000'000);
  Trial trial = make_trial<Precise<float>>(
      {.extents = {n}, .segments = {0, 5, 5, n - 9, n}}, [](Index, Index i) {
        return i == 2 ? HUGE_VALF : static_cast<float>(hash(1, i) >> 40) * 0x1p-24F;
      });
  trial.tolerance = 1e-5;
  EXPECT_EQ(by_offsets<Sum<float>>(std::move(trial), GetParam()), "");
}

TEST_P(Segments, QuickCasesForSanitizers) {
  const Case scan{
      .extents = {30'000}, .extras = Extras::own_init, .segments = {0, 0, 7, 8, 9000, 30'000}};
  EXPECT_EQ(by_offsets<Sum<float>>(make_trial<Sum<float>>(scan), GetParam()), "");
  EXPECT_EQ(by_keys<Maps>(scan, GetParam()), "");
}

TEST(Keys, AKeyThatComesBackStartsAnew) {
  const auto ones = filled(4, 1.0F);
  inclusive_sum(ones, keys(to_device<int>({0, 0, 1, 0})));
  EXPECT_TRUE(holds(ones, {1, 2, 1, 1}));
}

TEST(Keys, OfOneLineNeedNoLaunchOfTheirOwn) {
  const auto ones = filled(4, 1.0F);
  Plan plan;
  inclusive_sum(ones, keys(to_device<int>({0, 0, 1, 0})), explain(plan));
  EXPECT_EQ(plan.launches, 1);
}

TEST(Keys, IgnoreWhatTheCallersScratchHolds) {
  constexpr Index n = emulated ? 100'000 : 3'000'000;
  const auto ones = filled(n, 1);
  const auto restart = keys(to_device(tabulate<int>(n, [](Index i) { return i / 37; })));
  Plan plan;
  inclusive_sum(ones, restart, explain(plan));
  inclusive_sum(ones, restart, scratch(junk_scratch(plan.scratch_bytes)));
  EXPECT_TRUE(holds(ones, tabulate<int>(n, [](Index i) { return i % 37 + 1; })));
}

// The first half of the results overwrites the second half of the keys.
TEST(Keys, MayBeOverwrittenByTheResults) {
  constexpr Index n = emulated ? 100'000 : 10'000'000;
  const auto ones = filled(n, 1.0F);
  const auto memory = filled(n + n / 2, 1.0F);
  const auto out = slice(memory, n / 2, n + n / 2);
  const auto restart = keys(slice(memory, 0, n));
  Plan plan;
  inclusive_sum(ones, out, restart, explain(plan));
  EXPECT_EQ(plan.launches, 2);
  inclusive_sum(ones, out, restart);
  EXPECT_TRUE(holds(out, tabulate<float>(n, [](Index i) { return i + 1; })));
}

TEST(Keys, MayBeAStridedViewOfFloats) {
  const auto ones = filled(4, 1.0F);
  const auto pairs = to_device<double>({0.0, 9, -0.0, 8, 1.5, 7, 1.5, 6});
  inclusive_sum(ones,
                keys(Kokkos::View<const double*, Kokkos::LayoutStride>(pairs.data(),
                                                                       Kokkos::LayoutStride(4, 2))),
                reverse);
  EXPECT_TRUE(holds(ones, {2, 1, 2, 1}));
}

TEST(SegmentOffsets, NeedNoLaunchOfTheirOwnOnATunedPath) {
  for (const int n : {4, 1'000'000}) {
    Plan plan;
    inclusive_sum(filled(n, 1.0F), segments(to_device<int>({0, 1, n})), explain(plan));
    EXPECT_TRUE(plan.launches == 1 || plan.path == "generic") << plan;
  }
}

TEST(SegmentOffsets, MayBeAnyIntegerType) {
  const auto values = to_device<float>({1, 2, 3, 4, 5});
  exclusive_sum(values, segments(to_device<std::size_t>({0, 2, 2, 5})), reverse, init(10));
  EXPECT_TRUE(holds(values, {12, 10, 19, 15, 10}));
}

TEST(SegmentOffsets, CheckedRejectsBadOnesBeforeWriting) {
  const auto values = filled(4, 1.0F);
  const auto scan = [&](const std::vector<int>& starts) {
    return thrown_by([&] { inclusive_sum(values, segments(to_device(starts, "rows")), checked); });
  };
  for (const std::vector<int>& bad :
       {std::vector{1, 4}, {0, 3}, {0, 5}, {0, 3, 2, 4}, {0, -1, 4}, {0}}) {
    EXPECT_TRUE(scan(bad).starts_with(
        "ksscan::inclusive_sum: segments \"rows\" must start at 0, never fall, and end at 4, "
        "the length of in \"values\", but "));
  }
  EXPECT_TRUE(holds(values, {1, 1, 1, 1}));
  EXPECT_EQ(scan({0, 0, 3, 4, 4}), "nothing was thrown");
  EXPECT_TRUE(holds(values, {1, 2, 3, 1}));
}

}  // namespace
}  // namespace ksscan::test
