// Small inputs that other libraries get wrong. Each is checked against a literal result, and then
// planted across tile edges in every shape.
#include <algorithm>
#include <cmath>
#include <limits>

#include "support/run.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

constexpr float inf = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();

template <class K>
std::string small(Path path, Case scan, const std::vector<typename K::In>& in,
                  const std::vector<typename K::Out>& out, typename K::Out init = {}) {
  scan.extents = {std::ssize(in)};
  Trial trial =
      make_trial<K>(scan, [&](Index, Index i) { return in[i]; }, [&](Index) { return init; });
  for (Index i = 0; i < std::ssize(out); ++i) trial.out.expect(guard + i, out[i]);
  return attempt<K>(std::move(trial), path);
}

// element(line, i, at) gives the input, where `at` is a place in the line near an edge.
template <class K, class Element>
void planted(Path path, Element element) {
  constexpr Index item_bytes = sizeof(typename K::In);
  Cases cases;
  for (Case scan : shapes_of(300'000 / std::max<Index>(item_bytes, 4))) {
    for (int variant = 0; variant < 6; ++variant) {
      scan.form = variant % 3 == 2 ? Form::exclusive : Form::inclusive;
      scan.reverse = variant >= 4;
      scan.extras = variant % 2 == 0 ? Extras::none : Extras::total;
      scan.seed = cases.size();
      cases.push_back(scan);
    }
  }
  for_each_case(cases, [&](const Case& scan) {
    const std::vector<Index> edges = edge_lengths(item_bytes, scan.length() - 1);
    const auto in_scan_order = [&](Index line, Index i) {
      const std::size_t back = (line + scan.seed) * (line % 2 == 0 ? 1 : 7) % edges.size();
      const Index at = edges[edges.size() - 1 - back];
      return typename K::In(element(line, scan.reverse ? scan.length() - 1 - i : i, at));
    };
    return attempt<K>(make_trial<K>(scan, in_scan_order), path);
  });
}

KSSCAN_ON_EACH_PATH(SpecialValues);

TEST_P(SpecialValues, NarrowInputsAccumulateInTheOutputType) {
  using Bytes = Sum<std::uint8_t, std::uint64_t>;
  using Flags = Sum<bool, int>;
  std::vector<int> counts(300);
  std::ranges::generate(counts, [n = 0]() mutable { return ++n; });
  EXPECT_EQ(small<Bytes>(GetParam(), {}, std::vector<std::uint8_t>(260, 1),
                         {counts.begin(), counts.begin() + 260}),
            "");
  EXPECT_EQ(small<Flags>(GetParam(), {}, std::vector<bool>(300, true), counts), "");
  planted<Bytes>(GetParam(), [](Index, Index, Index) { return 255; });
  planted<Flags>(GetParam(), [](Index, Index, Index) { return true; });
}

TEST_P(SpecialValues, HalfSumsRecoverFromLeavingTheRangeOfHalf) {
  std::vector<Half> in(1000, 0.0F);
  std::vector<Half> out(1000, inf);
  in[0] = in[1] = out[0] = out[999] = 60000.0F;
  in[999] = -60000.0F;
  EXPECT_EQ(small<Sum<Half>>(GetParam(), {}, in, out), "");
  planted<Sum<Half>>(GetParam(), [](Index, Index i, Index at) {
    return i < 2 ? 60000.0F : i == at ? -60000.0F : 0.0F;
  });
}

TEST_P(SpecialValues, SixteenBitSumsDoNotStall) {
  planted<Sum<Half>>(GetParam(), [](Index, Index, Index) { return 0.5F; });
  planted<Sum<BFloat16>>(GetParam(), [](Index, Index, Index) { return 1.0F; });
}

TEST_P(SpecialValues, MaxOfNegativesIsNegative) {
  using Max = Kind<Maximum, float>;
  EXPECT_EQ(small<Max>(GetParam(), {}, {-3, -5, -1}, {-3, -3, -1}), "");
  EXPECT_EQ(small<Max>(GetParam(), {}, {-inf, -inf}, {-inf, -inf}), "");
  EXPECT_EQ(small<Max>(GetParam(), {.form = Form::exclusive}, {-3, -5}, {-inf, -3}), "");
  planted<Max>(GetParam(), [](Index, Index i, Index at) { return i < at ? -inf : -3.0F; });
  planted<Kind<Minimum, Half>>(GetParam(),
                               [](Index, Index i, Index at) { return i < at ? inf : 3.0F; });
}

TEST_P(SpecialValues, NanSpreadsThroughMinAndMax) {
  using Max = Kind<Maximum, float>;
  EXPECT_EQ(small<Max>(GetParam(), {}, {1, 3, nan, 5}, {1, 3, nan, nan}), "");
  EXPECT_EQ((small<Kind<Minimum, Half>>(GetParam(), {}, {3, 1, nan, 0}, {3, 1, nan, nan})), "");
  const auto one_nan = [](Index, Index i, Index at) { return i == at ? nan : float(1 + i % 9); };
  planted<Max>(GetParam(), one_nan);
  planted<Kind<Minimum, Half>>(GetParam(), one_nan);
}

TEST_P(SpecialValues, AnInfinityTouchesOnlyLaterOutputs) {
  EXPECT_EQ(small<Sum<float>>(GetParam(), {.form = Form::exclusive}, {1, inf, 1}, {0, 1, inf}), "");
  const auto one_infinity = [](Index, Index i, Index at) { return i == at ? inf : 1.0F; };
  planted<Sum<float>>(GetParam(), one_infinity);
  planted<Sum<BFloat16>>(GetParam(), one_infinity);
}

TEST_P(SpecialValues, LinesDoNotTouchEachOther) {
  const auto huge_then_ones = [](Index line, Index i, Index at) {
    return line % 2 == 1 ? 1.0F : i == 0 ? 1e30F : i == std::max<Index>(at, 1) ? inf : 0.0F;
  };
  Trial pair = make_trial<Sum<float>>(
      {.extents = {2, 2}}, [&](Index line, Index i) { return huge_then_ones(line, i, 1); });
  pair.out.expect(guard + 2, 1.0F);
  pair.out.expect(guard + 3, 2.0F);
  EXPECT_EQ(attempt<Sum<float>>(std::move(pair), GetParam()), "");
  planted<Sum<float>>(GetParam(), huge_then_ones);
  planted<Sum<double>>(GetParam(), huge_then_ones);
}

TEST_P(SpecialValues, NegativeZeroSurvivesOnlyAnInclusiveSum) {
  EXPECT_EQ(small<Sum<float>>(GetParam(), {}, {-0.0F, -0.0F}, {-0.0F, -0.0F}), "");
  EXPECT_EQ(small<Sum<float>>(GetParam(), {.form = Form::exclusive}, {-0.0F, -0.0F}, {0, 0}), "");
  const auto one_positive_zero = [](Index, Index i, Index at) { return i == at ? 0.0F : -0.0F; };
  planted<Sum<float>>(GetParam(), one_positive_zero);
  planted<Sum<double>>(GetParam(), one_positive_zero);
  planted<Sum<Half>>(GetParam(), one_positive_zero);
  planted<Sum<BFloat16>>(GetParam(), one_positive_zero);
}

TEST_P(SpecialValues, LogAddExpHandlesInfinities) {
  using Log = Kind<LogAddExp, double>;
  EXPECT_EQ(small<Log>(GetParam(), {}, {-inf, 1}, {-inf, 1}), "");
  EXPECT_EQ(small<Log>(GetParam(), {}, {inf, inf, 1}, {inf, inf, inf}), "");
  EXPECT_EQ(small<Log>(GetParam(), {}, {1000, 1000, nan}, {1000, 1000 + std::log(2.0), nan}), "");
  planted<Log>(GetParam(), [](Index, Index i, Index at) {
    return i < at / 2 ? -inf : i == at || i == at + 1 ? inf : 1.0F;
  });
}

// The sum stays near 1, so its logarithm is tiny and must still be accurate.
TEST_P(SpecialValues, LogAddExpKeepsTheDigitsOfSmallTerms) {
  constexpr Index length = 300, lines = 40;
  const auto logit = [](Index k) {
    const Index depth = k / length + k % 5;
    return k % length == 0 ? 0 : -0.5 * static_cast<double>(depth);
  };
  const auto values = to_device(tabulate<float>(lines * length, logit));
  on(GetParam(), [&](auto... path) {
    inclusive_scan(Kokkos::View<float**, Kokkos::LayoutRight>(values.data(), lines, length),
                   LogAddExp{}, path...);
  });
  const auto results = to_host(values);
  double rest = 0;
  for (Index k = 0; k < lines * length; ++k) {
    rest = k % length == 0 ? 0 : rest + std::exp(logit(k));
    ASSERT_NEAR(results[k], std::log1p(rest), 1e-5 * std::log1p(rest)) << k;
  }
}

TEST_P(SpecialValues, AffineMapsComposeInOrder) {
  const std::vector<Affine> maps{{2, 1}, {3, 1}, {4, 1}};
  EXPECT_EQ(small<Maps>(GetParam(), {}, maps, {{2, 1}, {6, 4}, {24, 17}}), "");
  EXPECT_EQ(small<Maps>(GetParam(), {.reverse = true}, maps, {{24, 9}, {12, 4}, {4, 1}}), "");
}

TEST_P(SpecialValues, AnOperatorMayReturnAReference) {
  using Fill = Kind<LastNonZero, std::int16_t>;
  EXPECT_EQ(small<Fill>(GetParam(), {}, {0, 4, 0, 2, 0}, {0, 4, 4, 2, 2}), "");
}

TEST_P(SpecialValues, CountsGoIntoAWiderUnalignedSubview) {
  using Widening = Sum<std::int32_t, std::int64_t>;
  Trial trial = make_trial<Widening>({.extents = {2}, .out = {.offset = 1}},
                                     [](Index, Index i) { return int(3 + i); });
  trial.out.expect<std::int64_t>(guard + 1, 3);
  trial.out.expect<std::int64_t>(guard + 2, 7);
  EXPECT_EQ(attempt<Widening>(std::move(trial), GetParam()), "");
}

TEST_P(SpecialValues, OffsetsHaveBothEnds) {
  for (const bool in_place : {false, true}) {
    Case scan{.form = Form::offsets, .in_place = in_place};
    EXPECT_EQ(small<Sum<int>>(GetParam(), scan, {}, {0}), "");
    EXPECT_EQ(small<Sum<int>>(GetParam(), scan, {1, 2, 3}, {0, 1, 3, 6}), "");
    scan.reverse = true;
    scan.extras = Extras::common_init;
    EXPECT_EQ(small<Sum<int>>(GetParam(), scan, {1, 2, 3}, {16, 15, 13, 10}, 10), "");
  }
}

TEST_P(SpecialValues, IntegersWrap) {
  constexpr int largest = std::numeric_limits<int>::max();
  using Product = Kind<Multiplies, int>;
  EXPECT_EQ(small<Sum<int>>(GetParam(), {}, {largest, 1, -1}, {largest, -largest - 1, largest}),
            "");
  EXPECT_EQ(small<Sum<std::int8_t>>(GetParam(), {}, {100, 100}, {100, -56}), "");
  EXPECT_EQ(
      small<Product>(GetParam(), {.form = Form::exclusive}, {largest, 2, 7}, {1, largest, -2}), "");
}

TEST_P(SpecialValues, BitOperatorsStartFromTheirIdentities) {
  const Case scan{.form = Form::exclusive};
  EXPECT_EQ((small<Kind<BitAnd, std::uint64_t>>(GetParam(), scan, {6, 3, 0}, {~0ULL, 6, 2})), "");
  EXPECT_EQ((small<Kind<BitOr, std::int64_t>>(GetParam(), scan, {6, 3, 0}, {0, 6, 7})), "");
  EXPECT_EQ((small<Kind<BitXor, std::uint8_t>>(GetParam(), scan, {6, 3, 0}, {0, 6, 5})), "");
}

}  // namespace
}  // namespace ksscan::test
