// The accumulator rule, and how `init`, `total`, `accumulate_in` and `sequential` bear on results.
#include "support/device_trial.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

TEST(Init, NeverNarrowsTheAccumulator) {
  const auto halves = filled(100'000, 0.5);
  exclusive_sum(halves, init(0));
  EXPECT_TRUE(holds(halves, tabulate<double>(100'000, [](Index i) { return 0.5 * double(i); })));
}

TEST(Init, IsNotRoundedToASixteenBitOutput) {
  const auto values = to_device<BFloat16>({-1000.0F, 0.0F});
  inclusive_sum(values, init(1001.0F));
  EXPECT_TRUE(holds(values, {1.0F, 1.0F}));
}

TEST(Init, AViewMayHaveAnotherType) {
  const auto values = filled(4, 0.5);
  const Kokkos::View<double**, Kokkos::LayoutRight> rows(values.data(), 2, 2);
  inclusive_sum(rows, init(to_device<int>({10, -20})));
  EXPECT_TRUE(holds(values, {10.5, 11, -19.5, -19}));
}

KSSCAN_ON_EACH_PATH(Total);

TEST_P(Total, AScalarIsReadyOnReturnAndIncludesInit) {
  on(GetParam(), [](auto... path) {
    for (const Index n : edge_lengths(4, 300'000)) {
      int sum = 99;
      exclusive_sum(filled(n, 2), total(sum), init(5), reverse(n % 2 == 0), path...);
      ASSERT_EQ(sum, 5 + 2 * n) << "n " << n;
    }
  });
}

TEST_P(Total, OfNoElementsIsTheIdentity) {
  on(GetParam(), [](auto... path) {
    int sum = 99;
    const auto row_map = filled(1, 99);
    offsets(filled(0, 0), row_map, total(sum), path...);
    EXPECT_EQ(sum, 0);
    EXPECT_TRUE(holds(row_map, {0}));
  });
}

TEST(EmptyLine, HasAPositiveZeroForItsSum) {
  float sum = 99;
  inclusive_sum(filled(0, 0.0F), total(sum));
  EXPECT_EQ(sum, 0);
  EXPECT_FALSE(std::signbit(sum));
}

TEST(WideTotal, WidensAnIntegerSum) {
  const auto values = filled(100'000, 1 << 30);
  std::int64_t sum = 0;
  inclusive_sum(values, total(sum));
  EXPECT_EQ(sum, std::int64_t{100'000} << 30);
  EXPECT_TRUE(holds(values, tabulate<int>(100'000, [](Index i) { return (i + 1) << 30; })));
}

TEST(WideTotal, KeepsTheSignOfTheAccumulator) {
  double sum = 0;
  inclusive_sum(to_device<int>({-1, -2}), total(sum));
  EXPECT_EQ(sum, -3);
}

TEST(WideTotal, LeavesAFloatSumAsItIs) {
  const auto in = to_device(tabulate<float>(100'000, [](Index i) { return 1.0 / double(i + 1); }));
  const auto plain = filled(100'000, 0.0F);
  inclusive_sum(in, plain);
  double sum = 0;
  inclusive_sum(in, total(sum));
  EXPECT_TRUE(holds(in, to_host(plain)));
  EXPECT_EQ(sum, static_cast<float>(sum));
  EXPECT_NEAR(sum, to_host(plain).back(), 1e-5);
}

// Their sums round differently in almost any two bracketings.
Kokkos::View<float*> reciprocals(Index n) {
  return to_device(tabulate<float>(n, [](Index i) { return 1.0 / double(i % 97 + 3); }));
}

TEST_P(Total, ChangesNoBitOfRowsOrColumns) {
  for (const Index length : {2, 3, 4, 33, 1000}) {
    for (const int along : {0, 1}) {
      const auto plain = reciprocals(200 * length), totalled = reciprocals(200 * length);
      using Matrix = Kokkos::View<float**, Kokkos::LayoutRight>;
      const auto sums = filled(along == 0 ? length : 200, 0.0F);
      on(GetParam(), [&](auto... path) {
        inclusive_sum(Matrix(plain.data(), 200, length), axis(along), path...);
        inclusive_sum(Matrix(totalled.data(), 200, length), axis(along), total(sums), path...);
      });
      EXPECT_TRUE(holds(totalled, to_host(plain))) << "200 x " << length << ", axis " << along;
    }
  }
}

TEST(SegmentTotals, ChangeNoBitOfTheOutput) {
  const auto starts = to_device<int>({0, 64, 64, 67, 5000});
  const auto plain = reciprocals(5000), totalled = reciprocals(5000), sums = filled(4, 1.0F);
  inclusive_sum(plain, segments(starts));
  inclusive_sum(totalled, segments(starts), total(sums));
  const auto wanted = to_host(plain);
  EXPECT_TRUE(holds(totalled, wanted));
  EXPECT_TRUE(holds(sums, {wanted[63], 0.0F, wanted[66], wanted[4999]}));
}

TEST(WideTotal, GetsTheUnroundedSumOfSixteenBitValues) {
  float sum = 0;
  inclusive_sum(filled<BFloat16>(1001, 1.0F), total(sum));
  EXPECT_EQ(sum, 1001);
}

TEST(Accumulator, IsTheInputTypeWhenThatIsWider) {
  const auto out = filled(3, 0.0F);
  inclusive_sum(to_device<double>({1e9, 1.25, -1e9}), out);
  EXPECT_TRUE(holds(out, {1e9F, 1e9F, 1.25F}));
}

TEST(Accumulator, CanBeChosen) {
  const auto values = to_device<float>({1e9F, 1.25F, -1e9F});
  inclusive_sum(values, accumulate_in<double>);
  EXPECT_TRUE(holds(values, {1e9F, 1e9F, 1.25F}));
}

// The operator takes and returns int, so that is what bytes accumulate in.
int add_bytes(const Kokkos::View<std::uint8_t*>& bytes, int sum) {
  inclusive_scan(bytes, KOKKOS_LAMBDA(int a, int b) { return a + b; }, total(sum));
  return sum;
}

TEST(Accumulator, IsWhatAUsersOperatorReturns) {
  const auto bytes = filled<std::uint8_t>(100'000, 200);
  EXPECT_EQ(add_bytes(bytes, 99), 20'000'000);
  EXPECT_TRUE(holds(bytes, tabulate<std::uint8_t>(100'000, [](Index i) { return 200 * (i + 1); })));
}

TEST(EmptyLine, LeavesTheTotalOfAUsersOperatorAlone) { EXPECT_EQ(add_bytes({}, 99), 99); }

// The reference is a plain loop, so on values that round it matches only that very order.
TEST(Sequential, MatchesALoopBitForBit) {
  Cases cases = random_cases(60, 5000, 1);
  for (const Case& scan : shapes_of(40'000)) cases.push_back(scan);
  for_each_case(cases, [](Case scan) {
    scan.extras = Extras::own_init;
    const auto any = [](Index key, Index i) {
      return std::ldexp(float(hash(key, i) % 9973) - 4000, int(i % 23) - 20);
    };
    Trial trial = make_trial<Sum<float>>(scan, any, [&](Index k) { return any(-1, k); });
    const DeviceTrial device(trial);
    const auto with = [&](auto call) {
      call(view_of<float, 8>(device.in, trial.in.geometry),
           view_of<float, 8>(device.out, trial.out.geometry), axis(scan.scan_axis()),
           reverse(scan.reverse), sequential,
           init(view_of<float, 7>(device.init, trial.init.geometry)),
           total(view_of<float, 7>(device.total, trial.total.geometry)));
    };
    if (scan.form == Form::inclusive) with([](const auto&... args) { inclusive_sum(args...); });
    if (scan.form == Form::exclusive) with([](const auto&... args) { exclusive_sum(args...); });
    if (scan.form == Form::offsets) with([](const auto&... args) { offsets(args...); });
    device.copy_back();
    return trial.mismatch();
  });
}

TEST(Sequential, StallsAsALoopDoesAndRestartsAtSegments) {
  constexpr float big = 0x1p24F;
  const auto values = filled(5, 1.0F);
  inclusive_sum(values, sequential, init(big - 1), segments(to_device<int>({0, 4, 5})));
  EXPECT_TRUE(holds(values, {big, big, big, big, big}));
}

}  // namespace
}  // namespace ksscan::test
