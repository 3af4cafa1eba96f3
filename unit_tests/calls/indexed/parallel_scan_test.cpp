// `parallel_scan`, with the bodies and arguments that Kokkos's takes.
#include <algorithm>

#include "support/user_operators.hpp"
#include "support/user_values.hpp"
#include "support/views.hpp"

namespace ksscan::test {

// These have members that must not be used, of which nvcc would warn in an unnamed namespace.

struct Forwards {};

// Its scan has a tag, a `join` that does not commute, and an `init` that reads device memory.
struct ComposeMaps {
  Kokkos::View<Affine*> maps;
  Kokkos::View<unsigned*> one;

  KOKKOS_FUNCTION void operator()(Index i) const { maps(i) = {}; }
  KOKKOS_FUNCTION void operator()(const Forwards& tag, Index i, Affine& all, bool final) const {
    join(tag, all, maps(i));
    if (final) maps(i) = all;
  }

  KOKKOS_FUNCTION void init(Forwards /*tag*/, Affine& all) const { all = {one(0), 0}; }
  KOKKOS_FUNCTION static void join(Forwards /*tag*/, Affine& earlier, const Affine& later) {
    earlier = Compose{}(earlier, later);
  }
  KOKKOS_FUNCTION static void join(Affine& earlier, const Affine& /*later*/) { earlier = {}; }
};

// Running maxima, whose `join` Kokkos finds in two less usual forms.
struct HighestSoFar {
  Kokkos::View<int*> values;

  KOKKOS_FUNCTION void operator()(Index i, int& highest, bool final) const {
    highest = Kokkos::max(highest, values(i));
    if (final) values(i) = highest;
  }
  KOKKOS_FUNCTION void operator()(Forwards /*tag*/, Index i, int& highest, bool final) const {
    (*this)(i, highest, final);
  }
};

struct ForwardingJoin : HighestSoFar {
  template <class A, class B>
  KOKKOS_FUNCTION void join(A&& earlier, B&& later) const {
    earlier = earlier < later ? later : earlier;
  }

  KOKKOS_FUNCTION static bool init(int& unrelated) { return (unrelated = 1'000'000) > 0; }
};

struct OwnReducer : HighestSoFar {
  using reducer = OwnReducer;
  using value_type = int;

  KOKKOS_FUNCTION static void init(int& highest) { highest = -1000; }
  KOKKOS_FUNCTION static void join(int& earlier, const int& later) {
    earlier = Kokkos::max(earlier, later);
  }
};

// Only a result names its value type. Its `init` is no part of the scan.
struct CountOnTheHost {
  using execution_space = Kokkos::DefaultHostExecutionSpace;

  template <class I, class T>
  KOKKOS_FUNCTION void operator()(I /*i*/, T& count, bool /*final*/) const {
    ++count;
  }

  static void init(int /*seed*/) { ADD_FAILURE(); }
};

namespace {

// An exclusive sum in place, which is wrong if a final call is repeated, missing or too early.
template <class T>
struct SumInPlace {
  Kokkos::View<T*> values;

  KOKKOS_FUNCTION void operator()(int i, T& sum, bool final) const {
    const T own = values(i);
    if (final) values(i) = sum;
    sum += own;
  }
};

// Moves each element up by one. Its `join` has an identity only on the left.
struct Shift {
  Kokkos::View<short*> values;

  KOKKOS_FUNCTION static void join(short& earlier, const short& later) { earlier = later; }
  KOKKOS_FUNCTION void operator()(int i, short& last, bool final) const {
    const short own = values(i);
    if (final) values(i) = last;
    last = own;
  }
};

template <class T>
std::vector<T> exclusive_sums(std::vector<T> values, Index begin, T& sum) {
  for (Index i = begin; i < std::ssize(values); ++i) {
    values[i] = std::exchange(sum, Plus{}(sum, values[i]));
  }
  return values;
}

KSSCAN_ON_EACH_PATH(ParallelScan);

TEST_P(ParallelScan, GivesEachFinalCallTheSumBeforeIt) {
  for (const Index n : edge_lengths(sizeof(int), sized(on_gpu ? 2'000'000 : 200'000))) {
    const Index begin = static_cast<Index>(hash(1, n) % 3 * 50);
    const auto input = tabulate<int>(begin + n, [&](Index i) { return hash(n, i) % 100; });
    const SumInPlace<int> body{to_device(input)};
    int wanted = 0;
    int sum = -1;
    on(GetParam(), [&](auto... path) {
      ksscan::parallel_scan("sum", Kokkos::RangePolicy<Exec>(begin, begin + n), body, sum, path...);
    });
    ASSERT_TRUE(holds(body.values, exclusive_sums(input, begin, wanted))) << "n " << n;
    ASSERT_EQ(sum, wanted) << "n " << n;
  }
}

TEST_P(ParallelScan, UsesTheTagsInitAndJoinInOrder) {
  for (const Index n : {Index{0}, Index{1}, Index{5000}, sized(300'007)}) {
    auto maps = tabulate<Affine>(n, [](Index i) { return Affine::from(hash(4, i)); });
    const ComposeMaps body{to_device(maps), filled(1, 1U)};
    const Kokkos::View<Affine> all("all");
    on(GetParam(), [&](auto... path) {
      ksscan::parallel_scan(Kokkos::RangePolicy<Forwards, Kokkos::IndexType<Index>>(0, n), body,
                            all, path...);
    });
    Affine wanted{1, 0};
    for (Affine& map : maps) map = wanted = Compose{}(wanted, map);
    EXPECT_TRUE(holds(body.maps, maps)) << "n " << n;
    EXPECT_TRUE(holds(all, {wanted})) << "n " << n;
  }
}

// A GPU's tiles are full from about half a million indices on, and the last may end in any wave.
TEST(ParallelScanValues, SmallOnesKeepTheirOrderWhereverTheLastTileEnds) {
  for (int trial = 0; trial < 8; ++trial) {
    const auto n = static_cast<Index>(hash(6, trial) % 3000 + (trial % 2 == 0 ? 1 : 600'000));
    auto wanted = tabulate<short>(n, [&](Index i) { return hash(trial, i) % 999 + 1; });
    const Shift shift{to_device(wanted)};
    short last = 0;
    ksscan::parallel_scan(n, shift, last);
    ASSERT_EQ(last, wanted.back()) << "n " << n;
    std::shift_right(wanted.begin(), wanted.end(), 1);
    wanted[0] = 0;
    ASSERT_TRUE(holds(shift.values, wanted)) << "n " << n;

    const auto input = tabulate<int>(n, [&](Index i) { return hash(trial, i) % 100; });
    const SumInPlace<int> add{to_device(input)};
    int wanted_sum = 0;
    int sum = -1;
    ksscan::parallel_scan(n, add, sum);
    ASSERT_TRUE(holds(add.values, exclusive_sums(input, 0, wanted_sum))) << "n " << n;
    ASSERT_EQ(sum, wanted_sum) << "n " << n;
  }
}

TEST(ParallelScanForms, TakeALabelAResultBothOrNeither) {
  const auto expect_sums = [](const auto& scan) {
    const SumInPlace<int> body{to_device<int>({3, 1, 4})};
    scan(body);
    EXPECT_TRUE(holds(body.values, {0, 3, 4}));
  };
  const Kokkos::View<int> on_device("on_device");
  const Kokkos::View<int, Kokkos::HostSpace> on_host("on_host");
  const auto hinted = Kokkos::Experimental::require(
      Kokkos::RangePolicy<Kokkos::Schedule<Kokkos::Dynamic>>(Exec(), 0, 3),
      Kokkos::Experimental::WorkItemProperty::HintLightWeight);
  enum : unsigned char { three = 3 };
  expect_sums([&](const auto& body) { ksscan::parallel_scan(three, body); });
  expect_sums([&](const auto& body) { ksscan::parallel_scan(std::string("sum"), hinted, body); });
  expect_sums([&](const auto& body) { ksscan::parallel_scan("sum", 3U, body, on_device); });
  expect_sums([&](const auto& body) { ksscan::parallel_scan(std::size_t{3}, body, on_host); });
  EXPECT_TRUE(holds(on_device, {8}));
  EXPECT_EQ(on_host(), 8);

  int sum = 9;
  ksscan::parallel_scan(0, SumInPlace<int>{}, sum);
  EXPECT_EQ(sum, 0);
}

TEST(ParallelScanForms, FindInitAndJoinAsKokkosDoes) {
  constexpr int n = sized(300'000);
  const auto rising = tabulate<int>(n, [](Index i) { return i / 3 - 5; });
  const ForwardingJoin forwarding{{to_device(rising)}};
  int highest = 0;
  ksscan::parallel_scan(n, forwarding, highest);
  EXPECT_TRUE(
      holds(forwarding.values, tabulate<int>(n, [&](Index i) { return std::max(rising[i], 0); })));

  const OwnReducer reducer{{to_device(rising)}};
  ksscan::parallel_scan(Kokkos::RangePolicy<Forwards>(0, n), reducer, highest);
  EXPECT_TRUE(holds(reducer.values, rising));
  EXPECT_EQ(highest, rising.back());
}

// Kokkos's would run it on indices that do not fit.
struct NothingOfAnInt {
  KOKKOS_FUNCTION void operator()(int /*i*/, int& /*sum*/, bool /*final*/) const {}
};

TEST(ParallelScanForms, AUsingDeclarationHidesKokkoss) {
  using ksscan::parallel_scan;
  constexpr Index far = Index{1} << 31;
  const Kokkos::RangePolicy<Kokkos::IndexType<Index>> range(far, far + 1);
  int sum = 0;
  EXPECT_THROW(parallel_scan(range, NothingOfAnInt{}), Error);
  EXPECT_THROW(parallel_scan(std::string("sum"), range, NothingOfAnInt{}, sum), Error);
}

struct Cumulate {
  Kokkos::View<float*> values;

  KOKKOS_FUNCTION void operator()(int i, float& sum, bool final) const {
    sum += values(i);
    if (final) values(i) = sum;
  }
};

TEST_P(ParallelScan, GivesTheValueAfterTheLastFinalCall) {
  for (const Index n : edge_lengths(sizeof(float), sized(1'200'000))) {
    const Cumulate body{to_device(tabulate<float>(
        n, [&](Index i) { return 1e-3 * static_cast<double>(hash(n, i) % 1000); }))};
    float sum = -1;
    on(GetParam(), [&](auto... path) { ksscan::parallel_scan(n, body, sum, path...); });
    ASSERT_EQ(sum, n > 0 ? to_host(body.values).back() : 0) << "n " << n;
  }
}

TEST(ParallelScanForms, TakeExplainAndScratch) {
  const Index n = sized(640'000);
  const SumInPlace<int> body{filled(n, 1)};
  Plan plan;
  ksscan::parallel_scan(n, body, explain(plan));
  EXPECT_EQ(plan.path, tuned_path);
  ksscan::parallel_scan(n, body, scratch(Kokkos::View<char*>("bytes", plan.scratch_bytes)));
  EXPECT_TRUE(holds(body.values, tabulate<int>(n, std::identity())));
  ksscan::parallel_scan(n, body, generic, explain(plan));
  EXPECT_EQ(plan.path, "generic");
}

TEST(ParallelScanForms, RefuseARangeThatIsNone) {
  EXPECT_EQ(thrown_by([] { ksscan::parallel_scan(-2, SumInPlace<int>{}); }),
            "ksscan::parallel_scan: n is -2 but must not be negative");
  EXPECT_EQ(thrown_by([] { ksscan::parallel_scan(Index{1} << 31, SumInPlace<int>{}); }),
            "ksscan::parallel_scan: the range from 0 to 2147483648 does not fit the index type, "
            "whose range is [-2147483648, 2147483647]");
}

TEST(ParallelScanForms, TakeTheFunctorsSpaceAndTheResultsType) {
  std::uint8_t wrapped = 0;
  Plan plan;
  ksscan::parallel_scan(3000, CountOnTheHost{}, wrapped);
  ksscan::parallel_scan(3000, CountOnTheHost{}, wrapped, explain(plan));
  EXPECT_EQ(wrapped, 3000 % 256);
  EXPECT_EQ(plan.path, "host");
}

float add_trifles(Index n, const Kokkos::View<float*>& counts) {
  float total = 0;
  ksscan::parallel_scan(
      n,
      KOKKOS_LAMBDA(int i, float& count, bool final) {
        if (final) counts(i) = count;
        count += i == 0 ? 0x1p24F : 0.25F;
      },
      total);
  return total;
}

TEST(ParallelScanValues, FloatSumsDoNotStall) {
  const Index n = sized(128'000) + 1;
  const auto counts = filled(n, 0.0F);
  const double wanted = 0x1p24 + 0.25 * static_cast<double>(n - 1);
  EXPECT_NEAR(add_trifles(n, counts), wanted, 1e-5 * wanted);
  EXPECT_NEAR(to_host(counts).back(), wanted, 1e-5 * wanted);
}

TEST_P(ParallelScan, TakesWideValuesThatHaveOnlyAddAssign) {
  using Bins = Counters<27>;
  for (const Index n : {Index{3}, Index{4099}, sized(200'003)}) {
    const auto input = tabulate<Bins>(n + 1, [](Index i) { return Bins::from(hash(5, i)); });
    const SumInPlace<Bins> body{to_device(input)};
    Bins wanted;
    Bins all;
    on(GetParam(),
       [&](auto... path) { ksscan::parallel_scan(std::pair(1, n + 1), body, all, path...); });
    EXPECT_TRUE(holds(body.values, exclusive_sums(input, 1, wanted))) << "n " << n;
    EXPECT_EQ(all, wanted) << "n " << n;
  }
}

#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP) && !defined(KOKKOS_ENABLE_SYCL)
TEST(ParallelScanBodies, TakeSubviewsWithoutCountingReferences) {
  const Kokkos::View<int*> owners("owners", 1);
  ksscan::parallel_scan(1, [owners, original = &owners](int i, int& /*sum*/, bool /*final*/) {
    const auto part = Kokkos::subview(owners, std::pair(i, i + 1));
    part(0) = original->use_count();
  });
  EXPECT_EQ(owners(0), 2);  // the variable and the lambda
}
#endif

struct CountTwice {
  using value_type = int[];

  Kokkos::View<int*> out;
  int value_count = 2;

  KOKKOS_FUNCTION void operator()(int i, int* counts, bool final) const {
    counts[0] += 1;
    counts[1] += 2;
    if (final) out(i) = counts[0] + counts[1];
  }
};

struct CountInATeam {
  Kokkos::View<int*> out;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<>::member_type& team) const {
    int total = 0;
    ksscan::parallel_scan(
        Kokkos::TeamThreadRange(team, 3),
        [&](int i, int& count, bool final) {
          if (final) out(i) = count;
          ++count;
        },
        total);
    ksscan::parallel_scan(Kokkos::ThreadVectorRange(team, 2), [&](int i, int& sum, bool final) {
      sum += total;
      if (final) out(3 + i) = sum;
    });
  }
};

TEST(ParallelScanForms, PassArraysAndNestedRangesToKokkos) {
  const auto out = filled(5, -1);
  Kokkos::parallel_for(Kokkos::TeamPolicy<>(1, 1), CountInATeam{out});
  EXPECT_TRUE(holds(out, {0, 1, 2, 3, 6}));
#if !defined(KOKKOS_ENABLE_SYCL)  // where Kokkos takes no arrays
  ksscan::parallel_scan(5, CountTwice{out});
  EXPECT_TRUE(holds(out, {3, 6, 9, 12, 15}));
#endif
}

}  // namespace
}  // namespace ksscan::test
