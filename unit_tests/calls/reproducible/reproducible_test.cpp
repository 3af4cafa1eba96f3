// `reproducible` has the bits of the manual's bracketing, whatever the path and the shape.
#include <cstdint>
#include <vector>

#include "support/bracketing.hpp"
#include "support/invoke.hpp"
#include "support/views.hpp"

#if defined(KSSCAN_HAVE_HIGHWAY)
#include <hwy/targets.h>
#endif

namespace ksscan::test {
namespace {

constexpr Index most = 150'000;

template <class K, int rank, int end_rank = rank - 1, class... Options>
std::string attempt_bracketed(const Case& scan, const Options&... options) {
  Trial trial = make_bracketed_trial<K>(scan);
  const Plan plan = Invocation<K, rank, end_rank>(trial)(reproducible, options...);
  return verdict(trial, plan);
}

template <class K>
void expect_bracketing(const Cases& cases) {
  for_each_case(cases, [](const Case& scan) { return attempt_bracketed<K, 8>(scan); });
}

template <class T>
std::vector<T> weights(Index n) {
  std::vector<T> values(n);
  for (Index i = 0; i < n; ++i) values[i] = static_cast<T>(heavy_tailed(1, i));
  return values;
}

template <class T>
std::vector<T> bracketed(std::vector<T> values) {
  bracketed_sum(values.data(), std::ssize(values));
  return values;
}

template <class T, class... Options>
std::vector<T> scanned(const std::vector<T>& values, const Options&... options) {
  const auto view = to_device(values);
  inclusive_sum(view, reproducible, options...);
  return to_host(view);
}

// FNV-1a, a word at a time.
template <class T>
std::uint64_t fingerprint(const std::vector<T>& values) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::uint64_t state = 0xcbf29ce484222325U;
  for (const T value : values) state = (state ^ std::bit_cast<Bits>(value)) * 0x100000001b3U;
  return state;
}

template <class K>
using ReproducibleSum = testing::Test;
using Sums =
    testing::Types<Sum<Half>, Sum<BFloat16>, Sum<float>, Sum<double>, Sum<BFloat16, float>>;
TYPED_TEST_SUITE(ReproducibleSum, Sums, );

TYPED_TEST(ReproducibleSum, EveryRoute) { expect_bracketing<TypeParam>(route_cases(75'000)); }

TYPED_TEST(ReproducibleSum, AnyShape) {
  expect_bracketing<TypeParam>(random_cases(30, 50'000, sizeof(typename TypeParam::In)));
}

TEST(Reproducible, Lines) { expect_bracketing<Sum<float>>(line_cases(4, most)); }
TEST(Reproducible, Rows) { expect_bracketing<Sum<float>>(row_cases(16, most / 4)); }
TEST(Reproducible, Columns) { expect_bracketing<Sum<double>>(column_cases(16, most)); }

// Long enough for threads to share each column.
TEST(Reproducible, AFewLongColumns) {
  Cases cases;
  for (const Index columns : {2, 3, 10, 11}) {
    for (const bool odd : {false, true}) {
      cases.push_back({.extents = {most / columns, columns},
                       .axis = 0,
                       .in = {.order = odd ? Order::left : Order::right},
                       .form = odd ? Form::exclusive : Form::inclusive,
                       .reverse = odd,
                       .in_place = !odd,
                       .extras = Extras::own_init});
    }
  }
  expect_bracketing<Sum<float>>(cases);
}

// On a GPU a tile then holds several pieces of each line, and may pass their carries to the next.
TEST(Reproducible, LinesOfSeveralPieces) {
  const Placement left{Order::left};
  expect_bracketing<Sum<BFloat16>>(
      {{.extents = {40, 401}}, {.extents = {40, 777}, .extras = Extras::own_init}});
  expect_bracketing<Sum<float>>(
      {{.extents = {2100, 1101}, .form = Form::exclusive, .reverse = true},
       {.extents = {8, 4500}, .in = left, .out = left, .extras = Extras::own_init},
       {.extents = {333, 1300}, .in = left, .out = left, .form = Form::offsets}});
}

TEST(Reproducible, GenericPath) {
  for_each_case(route_cases(most),
                [](const Case& scan) { return attempt_bracketed<Sum<float>, 8>(scan, generic); });
}

TEST(Reproducible, ASegmentHasTheBitsOfALoneLine) {
  Cases cases = segment_cases(4, most / 4);
  // Long segments whose pieces start on, just before and just after those of the line.
  for (const Index shift : {0, 1, 255, 4095}) {
    const Index n = 3 * 70'000 + shift;
    cases.push_back({.extents = {n},
                     .extras = Extras::own_init,
                     .segments = {0, shift, shift + 65'536, shift + 65'536, n - 4097, n}});
  }
  for_each_case(cases, [](const Case& scan) {
    return attempt_bracketed<Sum<float>, 1, 1>(scan, segments(to_device(scan.segments)));
  });
}

TEST(Reproducible, KeysRestartTheBracketing) {
  const auto run = weights<float>(5000);
  const auto run_sums = bracketed(run);
  std::vector<float> values;
  std::vector<float> expected;
  std::vector<int> run_of;
  for (int k = 0; k < 9; ++k) {
    values.insert(values.end(), run.begin(), run.end());
    expected.insert(expected.end(), run_sums.begin(), run_sums.end());
    run_of.resize(values.size(), k % 2);
  }
  EXPECT_TRUE(scanned(values, keys(to_device(run_of))) == expected);
}

// The multiplication must be rounded on its own, even where the hardware could fuse it.
template <class... Options>
std::vector<float> scaled_and_scanned(const std::vector<float>& values, const Options&... options) {
  const auto view = to_device(values);
  const auto load = KOKKOS_LAMBDA(Index i) { return 0.3F * view(i); };
  const auto store = KOKKOS_LAMBDA(Index i, float value) { view(i) = value; };
  transform_inclusive_scan(view.size(), load, store, Plus{}, reproducible, options...);
  return to_host(view);
}

TEST(Reproducible, TransformsHaveTheSameBits) {
  const auto values = weights<float>(200'003);
  std::vector<float> scaled = values;
  for (float& value : scaled) value *= 0.3F;
  const auto expected = bracketed(scaled);
  float sum = 0;
  EXPECT_TRUE(scaled_and_scanned(values, total(sum)) == expected);
  EXPECT_EQ(sum, expected.back());
  EXPECT_TRUE(scaled_and_scanned(values, generic) == expected);
}

TEST(Reproducible, GivesTheValuesInTheManual) {
  const auto s = scanned(std::vector<float>(5000, 0.1F));
  const std::vector<float> listed{0.700000048F, 1.60000002F, 10.1000004F,
                                  25.6000042F,  409.600067F, 500.000061F};
  EXPECT_EQ((std::vector<float>{s[6], s[15], s[100], s[255], s[4095], s[4999]}), listed);
}

// These are a promise to users. A change that breaks this test is wrong.
TEST(Reproducible, KeepsItsKnownHashes) {
  if (emulated) GTEST_SKIP() << "too long; ThreeLevelsOfTiles stands in";
  constexpr Index n = (Index{1} << 24) + 70'001;
  const auto floats = weights<float>(n);
  constexpr std::uint64_t of_floats = 0xe080fb09d3eeb6baU;
  EXPECT_EQ(fingerprint(bracketed(floats)), of_floats);
  EXPECT_EQ(fingerprint(scanned(floats)), of_floats);
  EXPECT_EQ(fingerprint(scanned(floats, generic)), of_floats);
  EXPECT_EQ(fingerprint(scanned(weights<double>(n / 8))), 0xee88aa2600894e43U);
}

TEST(Reproducible, ThreeLevelsOfTiles) {
  const auto floats = weights<float>(274 * 4096 + 5);
  EXPECT_TRUE(scanned(floats) == bracketed(floats));
}

TEST(Reproducible, NeverStepsDownAndRepeatsAtZeros) {
  const auto values = weights<float>(most);
  const auto sums = scanned(values, init(0.3F));
  for (Index i = 1; i < most; ++i) {
    ASSERT_TRUE(values[i] == 0 ? sums[i] == sums[i - 1] : sums[i] >= sums[i - 1]) << i;
  }
}

TEST(Reproducible, KeepsSpecialValues) {
  std::vector<float> values(150'000, -0.0F);
  values[140'000] = std::numeric_limits<float>::infinity();
  std::vector<float> expected = values;
  std::fill(expected.begin() + 140'000, expected.end(), values[140'000]);
  EXPECT_EQ(fingerprint(scanned(values)), fingerprint(expected));
}

// The only way in which the bracketing could show in a maximum.
TEST(Reproducible, MaximumKeepsTheFirstOfTwoZeros) {
  for (const float first : {0.0F, -0.0F}) {
    std::vector<float> values(150'000, -first);
    values[0] = first;
    const auto view = to_device(values);
    inclusive_max(view, reproducible);
    EXPECT_EQ(fingerprint(to_host(view)), fingerprint(std::vector<float>(values.size(), first)));
  }
}

#if defined(KSSCAN_HAVE_HIGHWAY) && !defined(VENDOR)
// Runs a test once for each instruction set that has kernels, and skips those that this CPU lacks.
class ReproducibleOnTarget : public testing::TestWithParam<std::int64_t> {
  void SetUp() override {
    if ((hwy::SupportedTargets() & GetParam()) == 0) {
      GTEST_SKIP() << "this CPU lacks " << hwy::TargetName(GetParam());
    }
    hwy::SetSupportedTargetsForTest(GetParam());
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

#if HWY_ARCH_X86
INSTANTIATE_TEST_SUITE_P(, ReproducibleOnTarget, testing::Values(HWY_AVX3, HWY_AVX2, HWY_SSE2));
#else
INSTANTIATE_TEST_SUITE_P(, ReproducibleOnTarget, testing::Values(HWY_STATIC_TARGET));
#endif

TEST_P(ReproducibleOnTarget, HasTheSameBits) {
  Cases cases = random_cases(20, 20'000, 5);
  for (const Form form : {Form::inclusive, Form::exclusive}) {
    cases.push_back({.extents = {135'061}, .form = form});
  }
  expect_bracketing<Sum<Half>>(cases);
  expect_bracketing<Sum<BFloat16>>(cases);
  expect_bracketing<Sum<float>>(cases);
  expect_bracketing<Sum<double>>(cases);
}
#endif

}  // namespace
}  // namespace ksscan::test
