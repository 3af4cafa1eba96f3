// Values with their own copy constructor, with only +=, or of many bytes.
#include "support/user_values.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

template <class T>
Plan expect_sums() {
  Plan plan;
  for (const Index n : {Index{0}, Index{1}, Index{65}, sized(70'001)}) {
    auto values = tabulate<T>(n, [](Index i) { return T::from(hash(7, i)); });
    const auto view = to_device(values);
    T sum;
    for (T& value : values) value = std::exchange(sum, Plus{}(sum, value));
    T result = T::from(1);
    exclusive_sum(view, total(result));
    exclusive_sum(view, total(result), explain(plan));
    EXPECT_TRUE(holds(view, values)) << "n " << n;
    EXPECT_EQ(result, sum) << "n " << n;
  }
  return plan;
}

TEST(ValueTypes, APackTakesTheTunedPath) {
  static_assert(!std::is_trivially_copyable_v<Pack>);
  EXPECT_EQ(expect_sums<Pack>().path, tuned_path);
}

TEST(ValueTypes, SoDoTwentySevenCounters) {
  EXPECT_EQ(expect_sums<Counters<27>>().path, tuned_path);
}

TEST(ValueTypes, WiderOnesTakeTheGenericPathOfAGpu) {
  EXPECT_EQ(expect_sums<Counters<70>>().path, on_gpu ? "generic" : tuned_path);
}

struct AnchoredOne {
  KOKKOS_FUNCTION Anchored operator()(Index /*i*/) const {
    Anchored one;
    one.sum = 1;
    return one;
  }
};

struct KeepSum {
  Kokkos::View<int*> sums;

  KOKKOS_FUNCTION void operator()(Index i, const Anchored& value) const { sums(i) = value.sum; }
};

KSSCAN_ON_EACH_PATH(Destructible);

TEST_P(Destructible, ValuesAreNeverMovedAsBytes) {
  const Index n = sized(100'000);
  const auto sums = filled(n, 0);
  Anchored sum;
  on(GetParam(), [&](auto... path) {
    transform_exclusive_scan(n, AnchoredOne{}, KeepSum{sums}, Plus{}, total(sum), path...);
  });
  EXPECT_TRUE(holds(sums, tabulate<int>(n, std::identity())));
  EXPECT_EQ(sum.sum, n);
}

}  // namespace
}  // namespace ksscan::test
