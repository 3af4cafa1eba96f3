// What only shows over millions of elements: drift, bracketing that varies, and operand order.
#include "support/run.hpp"

namespace ksscan::test {
namespace {

template <class T>
Trial uniform(const Case& scan, double tolerance) {
  Trial trial = make_trial<Precise<T>>(scan, [&](Index line, Index i) {
    return T(static_cast<float>(hash(hash(scan.seed, line), i) >> 40) * 0x1p-24F);
  });
  trial.tolerance = tolerance;
  return trial;
}

KSSCAN_ON_EACH_PATH(LongLines);

TEST_P(LongLines, FloatSumsStayWithinOneInAHundredThousand) {
  Cases cases = shapes_of(sized(3'000'000));
  cases.push_back(
      {.extents = {sized(12'000'000)}, .form = Form::exclusive, .extras = Extras::total});
  cases.push_back({.extents = {sized(3'000'000)}, .in = {.step = 2}, .reverse = true});
  cases.push_back({.extents = {2, sized(3'000'000)}, .in = {Order::left}, .extras = Extras::total});
  cases.push_back({.extents = {2, 2, 2, 2, 2, 300'000}, .in = {Order::left}});
  for_each_case(cases, [&](const Case& scan) {
    return attempt<Sum<float>>(uniform<float>(scan, 1e-5), GetParam());
  });
}

// Rounding errors of a constant all lean the same way, where random ones would cancel.
TEST_P(LongLines, SumsOfOneConstantDoNotDrift) {
  for_each_case(shapes_of(sized(2'000'000)), [&](const Case& scan) {
    Trial trial = make_trial<Precise<float>>(scan, [](Index, Index) { return 0.1F; });
    trial.tolerance = 1e-5;
    return attempt<Sum<float>>(std::move(trial), GetParam());
  });
}

TEST_P(LongLines, BFloat16RowsAreWithinOneStepOfADoubleSum) {
  Cases cases;
  for (const Index length : {129, 257, 1000, 4096, 10'000, 65'537, 1'000'000}) {
    for (const Order order : {Order::right, Order::left}) {
      cases.push_back({.extents = {3 + 100'000 / length, length}, .in = {order}, .out = {order}});
    }
  }
  for_each_case(cases, [&](const Case& scan) {
    return attempt<Sum<BFloat16>>(uniform<BFloat16>(scan, 1.01 * 0x1p-7), GetParam());
  });
}

TEST_P(LongLines, EveryRunGivesTheSameBits) {
  for_each_case(shapes_of(sized(on_gpu ? 6'000'000 : 1'000'000)), [&](const Case& scan) {
    Trial trial = uniform<float>(scan, 0);
    const std::vector<std::byte> poisoned = trial.out.actual;
    const Plan plan = run<Sum<float>>(trial, GetParam());
    trial.out.expected = trial.out.actual;
    std::string failure;
    for (int repeat = 0; repeat < 4 && failure.empty(); ++repeat) {
      trial.out.actual = poisoned;
      run<Sum<float>>(trial, GetParam());
      failure = verdict(trial, plan);
    }
    return failure;
  });
}

TEST_P(LongLines, OperandsKeepTheirOrder) {
  constexpr Index n = sized(on_gpu ? 20'000'003 : 9'000'001);
  Cases cases{{.extents = {n}, .in_place = true, .extras = Extras::total}};
  if (on_gpu) {
    cases.push_back({.extents = {n / 2}, .form = Form::exclusive, .reverse = true});
    cases.push_back({.extents = {2, n / 3}, .in = {Order::left}, .out = {Order::left}});
  }
  for_each_case(
      cases, [&](const Case& scan) { return attempt<Maps>(make_trial<Maps>(scan), GetParam()); });
}

}  // namespace
}  // namespace ksscan::test
