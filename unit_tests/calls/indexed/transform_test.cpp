// Transform scans.
#include "support/device_trial.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

constexpr Index most_indices = sized(on_gpu ? 3'000'000 : 200'000);

// Each load adds 1 to an element's tally, and each store 100.
struct Load {
  ViewOf<Affine, 1> in;
  Kokkos::View<int*> tally;

  KOKKOS_FUNCTION Affine operator()(std::int64_t i) const {
    if (Kokkos::atomic_fetch_add(&tally(i), 1) >= 100) Kokkos::atomic_add(&tally(i), 1000);
    return in(i);
  }
};

struct Store {
  ViewOf<Affine, 1> out;
  Kokkos::View<int*> tally;

  KOKKOS_FUNCTION void operator()(std::int64_t i, const Affine& value) const {
    Kokkos::atomic_add(&tally(i), 100);
    out(i) = value;
  }
};

std::string transform(Case scan, Path path) {
  scan.extras = scan.form == Form::inclusive ? Extras::none : Extras::own_init;
  Trial trial = make_trial<Maps>(scan);
  const DeviceTrial device(trial);
  const Index n = scan.length();
  const Kokkos::View<int*> tally("tally", n);
  const Load load{view_of<Affine, 1>(device.in, trial.in.geometry), tally};
  const Store store{view_of<Affine, 1>(device.out, trial.out.geometry), tally};
  on(path, [&](auto... options) {
    if (scan.form == Form::inclusive) {
      transform_inclusive_scan(n, load, store, Compose{}, reverse(scan.reverse), options...);
    } else {
      transform_exclusive_scan(Exec(), n, load, store, Compose{}, reverse(scan.reverse),
                               init(view_of<Affine, 0>(device.init, trial.init.geometry)),
                               total(view_of<Affine, 0>(device.total, trial.total.geometry)),
                               options...);
    }
  });
  device.copy_back();

  const std::vector<int> tallies = to_host(tally);
  const auto odd = std::ranges::find_if(tallies, [](int sum) { return sum != 101 && sum != 102; });
  if (odd == tallies.end()) return trial.mismatch();
  return testing::PrintToString(scan) + ": element " + std::to_string(odd - tallies.begin()) +
         " has the tally " + std::to_string(*odd);
}

KSSCAN_ON_EACH_PATH(Transform);

TEST_P(Transform, LoadsAtMostTwiceAndThenStoresOnce) {
  for_each_case(line_cases(sizeof(Affine), most_indices),
                [&](const Case& scan) { return transform(scan, GetParam()); });
}

TEST_P(Transform, QuickCaseForSanitizers) {
  EXPECT_EQ(transform({.extents = {30'000}, .in_place = true}, GetParam()), "");
}

Index sum_odd_numbers(const Kokkos::View<Index*>& squares) {
  Index sum = 99;
  transform_inclusive_scan(
      squares.extent(0), KOKKOS_LAMBDA(std::int64_t i) { return static_cast<int>(2 * i + 1); },
      KOKKOS_LAMBDA(std::int64_t i, Index value) { squares(i) = value; }, Plus{}, total(sum));
  return sum;
}

TEST(TransformLambdas, AnIntegerSumWidensToItsTotal) {
  constexpr Index n = 100'000;
  const Kokkos::View<Index*> squares("squares", n);
  EXPECT_EQ(sum_odd_numbers(squares), n * n);
  EXPECT_TRUE(holds(squares, tabulate<Index>(n, [](Index i) { return (i + 1) * (i + 1); })));
  EXPECT_EQ(sum_odd_numbers({}), 0);
}

template <class T>
struct Constant {
  T value;

  KOKKOS_FUNCTION T operator()(std::int64_t /*i*/) const { return value; }
};

template <class T>
struct Keep {
  Kokkos::View<T*> out;

  KOKKOS_FUNCTION void operator()(std::int64_t i, T value) const { out(i) = value; }
};

struct KeepAny {
  template <class T>
  KOKKOS_FUNCTION void operator()(std::int64_t /*i*/, T /*value*/) const {}
};

template <class Loaded, class Stores, class Op = Plus, class... Options>
using AccumulatorOf = typename impl::Signature<impl::Form::transform_inclusive, int,
                                               Constant<Loaded>, Stores, Op, Options...>::Acc;

static_assert(std::same_as<AccumulatorOf<bool, KeepAny>, int>);
static_assert(std::same_as<AccumulatorOf<std::uint8_t, Keep<short>, Multiplies>, int>);
static_assert(std::same_as<AccumulatorOf<unsigned, Keep<int>>, unsigned>);
static_assert(std::same_as<AccumulatorOf<int, Keep<std::uint64_t>>, std::uint64_t>);
static_assert(std::same_as<AccumulatorOf<int, Keep<double>>, Index>);
static_assert(std::same_as<AccumulatorOf<int, KeepAny, Plus, decltype(init(Index{}))>, Index>);
static_assert(std::same_as<AccumulatorOf<short, Keep<Index>, Maximum>, short>);
static_assert(std::same_as<AccumulatorOf<float, Keep<double>>, float>);

TEST_P(Transform, SumsIntegersInTheWidestTypeAtHand) {
  const Keep<int> ints{filled(300, 0)};
  const Keep<Index> longs{filled<Index>(2, 0)};
  on(GetParam(), [&](auto... path) {
    transform_inclusive_scan(300, Constant<bool>{true}, ints, Plus{}, path...);
    EXPECT_TRUE(holds(ints.out, tabulate<int>(300, [](Index i) { return i + 1; })));
    transform_inclusive_scan(2, Constant<int>{1}, longs, Plus{}, init(5'000'000'000), path...);
    EXPECT_TRUE(holds(longs.out, {5'000'000'001, 5'000'000'002}));
  });
}

Index triple_and_keep(const Kokkos::View<Index*>& out) {
  transform_inclusive_scan(
      out.size(), KOKKOS_LAMBDA(Index) { return std::int8_t{3}; },
      KOKKOS_LAMBDA(Index i, const Index& product) { out(i) = product; }, Multiplies{});
  return to_host(out).back();
}

TEST(TransformLambdas, AnIntegerProductWidensToItsStore) {
  EXPECT_EQ(triple_and_keep(filled<Index>(21, 0)), 10'460'353'203);
}

TEST(TransformChecks, AreAgainstTheTypeThatStoreTakes) {
  const Keep<std::uint8_t> bytes{filled<std::uint8_t>(256, 0)};
  const auto count = [&](Index n) {
    transform_inclusive_scan(n, Constant<bool>{true}, bytes, Plus{}, checked);
  };
  EXPECT_NO_THROW(count(255));
  EXPECT_THROW(count(256), OverflowError);
}

// More than a GPU takes as a kernel's arguments.
struct Lookup {
  int table[9000];

  KOKKOS_FUNCTION int operator()(std::int64_t i) const { return table[i]; }
};

TEST(TransformFunctions, MayBeAsLargeAsKokkosAllows) {
  Lookup lookup;
  std::ranges::fill(lookup.table, 2);
  const Keep<int> keep{filled(9000, 0)};
  Plan plan;
  transform_inclusive_scan(9000, lookup, keep, Plus{}, explain(plan));
  transform_inclusive_scan(9000, lookup, keep, Plus{});
  EXPECT_EQ(plan.path, on_gpu ? "generic" : "host");
  EXPECT_TRUE(holds(keep.out, tabulate<int>(9000, [](Index i) { return 2 * i + 2; })));
}

}  // namespace
}  // namespace ksscan::test
