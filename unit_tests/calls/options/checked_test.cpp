// `checked`: an integer sum throws if, and only if, a value that it writes does not fit.
#include <limits>

#include "support/device_trial.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

constexpr int int_max = std::numeric_limits<int>::max();

template <class Body>
bool overflows(Body body) {
  return thrown_by<OverflowError>(body) != "nothing was thrown";
}

KSSCAN_ON_EACH_PATH(Checked);

TEST_P(Checked, OffsetsThatDoNotFitThrow) {
  const auto counts = to_device<int>({1 << 30, 1 << 30, 1}, "counts");
  const auto row_map = filled(4, 0, "row_map");
  on(GetParam(), [&](auto... path) {
    EXPECT_EQ(thrown_by<OverflowError>([&] { offsets(counts, row_map, checked, path...); }),
              "ksscan::offsets: a result does not fit out \"row_map\", whose range is "
              "[-2147483648, 2147483647]: offset (2) is 2147483648");
    EXPECT_TRUE(
        overflows([&] { offsets(slice(counts, 0, 2), slice(row_map, 0, 3), checked, path...); }));
    offsets(to_device<int>({int_max - 1, 0, 1}), row_map, checked, path...);
  });
  EXPECT_TRUE(holds(row_map, {0, int_max - 1, int_max - 1, int_max}));
}

// One output of one line is `excess` beyond an end of the range, and the next is back inside.
std::string peak(const Case& scan, int excess, Path path) {
  const Index lines = Geometry::of(scan.extents, {}, 0).size() / scan.length();
  const auto peak_line = static_cast<Index>(hash(scan.seed, 0) % lines);
  const auto at = static_cast<Index>(1 + hash(scan.seed, 1) % (scan.length() - 2));
  const int sign = scan.seed % 2 == 0 ? 1 : -1;
  Trial trial = make_trial<Sum<int>>(scan, [&](Index line, Index i) {
    if (i == 0) return sign > 0 ? int_max - 1 : -int_max;
    return line != peak_line ? 0 : i == at ? sign * (1 + excess) : i == at + 1 ? -sign * 5 : 0;
  });
  const std::vector<std::byte> input = trial.input().actual;
  const DeviceTrial device(trial);
  bool threw = false;
  on(path, [&](auto... options) {
    threw = overflows([&] {
      inclusive_sum(view_of<int, 2>(device.in, trial.in.geometry),
                    view_of<int, 2>(device.out, trial.out.geometry), axis(scan.scan_axis()),
                    checked, options...);
    });
  });
  device.copy_back();

  const std::string name = testing::PrintToString(scan) + ", peak at " + std::to_string(at);
  if (threw != (excess > 0)) return name + (threw ? ": threw" : ": did not throw");
  if (threw) return trial.input().actual == input ? "" : name + ": lost its input";
  return trial.mismatch();
}

TEST_P(Checked, SeesOneOverflowAnywhereAndKeepsTheInput) {
  Cases cases;
  for (Case scan : shapes_of(60'000)) {
    for (int variant = 0; variant < 4; ++variant) {
      scan.seed = cases.size();
      scan.in_place = variant >= 2;
      cases.push_back(scan);
    }
  }
  for_each_case(cases, [&](const Case& scan) {
    return peak(scan, 1, GetParam()) + peak(scan, 0, GetParam());
  });
}

TEST(CheckedEnds, OnlyWrittenValuesCount) {
  const auto in = to_device<int>({int_max, 1});
  const auto out = filled(2, 0);
  exclusive_sum(in, out, checked);
  EXPECT_TRUE(holds(out, {0, int_max}));

  int narrow = 99;
  EXPECT_TRUE(overflows([&] { exclusive_sum(in, out, checked, total(narrow)); }));
  EXPECT_EQ(narrow, 99);
  const auto totals = Kokkos::View<int>("total");
  EXPECT_TRUE(overflows([&] { exclusive_sum(in, out, checked, total(totals)); }));
}

TEST(CheckedEnds, AWiderTotalTakesWhatTheOutputCannot) {
  const auto in = to_device<int>({int_max, 1});
  std::int64_t wide = 0;
  exclusive_sum(in, filled(2, 0), checked, total(wide));
  EXPECT_EQ(wide, std::int64_t{int_max} + 1);
  EXPECT_EQ(thrown_by<OverflowError>([&] { inclusive_sum(in, checked, total(wide)); }),
            "ksscan::inclusive_sum: a result does not fit out \"values\", whose range is "
            "[-2147483648, 2147483647], or the total, whose range is "
            "[-9223372036854775808, 9223372036854775807]");
}

TEST(CheckedEnds, InitCounts) {
  EXPECT_TRUE(overflows([] { inclusive_sum(filled(1, 1), checked, init(int_max)); }));
  EXPECT_FALSE(overflows([] { inclusive_sum(filled(1, -1), checked, init(int_max)); }));
}

TEST(CheckedTypes, SixtyFourBitsAndSignsAreCovered) {
  constexpr std::int64_t half = std::int64_t{1} << 62;
  const auto out = filled<std::uint64_t>(5, 0);
  const auto scan = [&](const std::vector<std::int64_t>& in) {
    return overflows([&] { inclusive_sum(to_device(in), out, checked); });
  };
  EXPECT_TRUE(scan({half, half, half, half, -1}));
  EXPECT_TRUE(scan({1, -2, 5, 0, 0}));
  EXPECT_FALSE(scan({half, half, half, half - 1, -1}));
  EXPECT_EQ(to_host(out)[3], std::numeric_limits<std::uint64_t>::max());
}

#if !defined(KOKKOS_ENABLE_SYCL)  // whose kernels have no 128-bit integers
TEST(CheckedTypes, SoAre128Bits) {
  using impl::Int128;
  constexpr Int128 quarter = Int128{1} << 126;
  const auto values =
      to_device<Int128>({-quarter, -quarter, quarter, quarter, quarter, quarter - 1});
  inclusive_sum(values, checked);
  EXPECT_TRUE(to_host(values).back() == quarter - 1 + quarter);
  EXPECT_TRUE(overflows([&] { inclusive_sum(filled(3, quarter), checked); }));
  EXPECT_TRUE(overflows([&] { inclusive_sum(filled(3, -quarter), checked); }));
  EXPECT_EQ(thrown_by([&] { inclusive_sum(filled<impl::UInt128>(4, quarter), checked); }),
            "ksscan::inclusive_sum: a result does not fit out \"values\", whose range is "
            "[0, 340282366920938463463374607431768211455]");
}
#endif

TEST(CheckedSegments, EachSegmentHasTheWholeRange) {
  const auto values = to_device<int>({int_max, int_max - 1, 1});
  EXPECT_TRUE(
      overflows([&] { inclusive_sum(values, segments(to_device<int>({0, 2, 3})), checked); }));
  inclusive_sum(values, segments(to_device<int>({0, 1, 3})), checked);
  EXPECT_TRUE(holds(values, {int_max, int_max - 1, int_max}));
}

}  // namespace
}  // namespace ksscan::test
