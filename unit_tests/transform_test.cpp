// The calls that take functions of the index: transform scans and select_indices.
#include "support/device_trial.hpp"
#include "support/views.hpp"

namespace ksscan::test {
namespace {

constexpr Index most_indices = on_gpu ? 3'000'000 : 200'000;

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
  for (const Index n : edge_lengths(1, most_indices)) {
    const int rarity = std::array{1, 2, 3, 1000}.at(hash(1, n) % 4);
    const double share = std::array{1.0, 1.5, 0.5, 0.0, 1.0}.at(hash(2, n) % 5);
    const bool backwards = hash(3, n) % 4 == 0;
    ASSERT_TRUE(selects(GetParam(), n, rarity, share, backwards))
        << "n " << n << ", one in " << rarity << ", room " << share << ", reverse " << backwards;
  }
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

}  // namespace
}  // namespace ksscan::test
