// Values that a plain conversion would cut: the ends of minima and maxima, and the bytes of a bool.
#include <limits>

#include "support/views.hpp"

namespace ksscan::test {
namespace {

constexpr int most_int = std::numeric_limits<int>::max();
constexpr int least_int = std::numeric_limits<int>::min();
constexpr std::int64_t most_int64 = std::numeric_limits<std::int64_t>::max();

TEST(Extrema, TakeAnInitBeyondTheirType) {
  const auto values = to_device<int>({1, 2, 3});
  const auto out = filled(3, 0);
  inclusive_min(values, out, init(most_int64));
  EXPECT_TRUE(holds(out, {1, 1, 1}));
  const auto wide = filled(1, most_int64);
  exclusive_min(values, out, init(Kokkos::View<std::int64_t>(wide.data())));
  EXPECT_TRUE(holds(out, {most_int, 1, 1}));

  const auto bytes = to_device<std::uint8_t>({0, 7, 3});
  inclusive_max(bytes, init(-1));
  EXPECT_TRUE(holds(bytes, {0, 7, 7}));
}

KSSCAN_ON_EACH_PATH(NarrowExtrema);

TEST_P(NarrowExtrema, Saturate) {
  constexpr Index n = sized(100'000);
  const auto wide =
      tabulate<std::int64_t>(n, [](Index i) { return (n / 2 - i) * (Index{1} << 33) / n * 3; });
  const auto out = filled(n, 0);
  int least = 0;
  on(GetParam(), [&](auto... path) { exclusive_min(to_device(wide), out, total(least), path...); });
  EXPECT_TRUE(holds(out, tabulate<int>(n, [&](Index i) {
                      return i == 0 ? most_int
                                    : std::clamp<Index>(wide[i - 1], least_int, most_int);
                    })));
  EXPECT_EQ(least, least_int);
}

TEST(Extrema, OfOtherTypesStartAtTheEndOfTheOutputs) {
  const auto out = filled(4, 0);
  exclusive_max(to_device<float>({-2.5F, 3e9F, 1, 1}), out);
  EXPECT_TRUE(holds(out, {least_int, -2, most_int, most_int}));
  exclusive_max(to_device<unsigned>({0, 5, 4'000'000'000, 1}), out, init(-1));
  EXPECT_TRUE(holds(out, {-1, 0, 5, most_int}));
}

struct StoreInt {
  Kokkos::View<int*> out;

  KOKKOS_FUNCTION void operator()(Index i, int value) const { out(i) = value; }
};

TEST(Extrema, SaturateForTheParameterOfStore) {
  const StoreInt store{filled(2, 0)};
  transform_exclusive_scan(2, to_device<std::int64_t>({4, 5}), store, Minimum{});
  EXPECT_TRUE(holds(store.out, {most_int, 4}));
}

struct CutInATeam {
  Kokkos::View<std::int64_t*> wide;
  Kokkos::View<const bool*> mask;
  Kokkos::View<int*> least;
  Kokkos::View<int*> counts;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<>::member_type& team) const {
    exclusive_min(team, wide, least);
    inclusive_sum(team, mask, counts);
  }
};

Kokkos::View<const bool*> as_bools(const Kokkos::View<std::uint8_t*>& bytes) {
  return Kokkos::View<const bool*>(reinterpret_cast<const bool*>(bytes.data()), bytes.size());
}

TEST(Conversions, AreTheSameInAKernel) {
  const auto bytes = to_device<std::uint8_t>({255, 0, 2, 1});
  const CutInATeam body{to_device<std::int64_t>({4, 5, -most_int64, 0}), as_bools(bytes),
                        filled(4, 0), filled(4, 0)};
  Kokkos::parallel_for(Kokkos::TeamPolicy<>(1, 1), body);
  EXPECT_TRUE(holds(body.least, {most_int, 4, 4, least_int}));
  EXPECT_TRUE(holds(body.counts, {1, 1, 2, 3}));
}

TEST(BoolBytes, AreTrueUnlessZero) {
  constexpr Index n = sized(100'000);
  const auto values =
      tabulate<std::uint8_t>(n, [](Index i) { return hash(1, i) % 2 * hash(2, i); });
  const auto bytes = to_device(values);
  const auto mask = as_bools(bytes);
  const auto out = filled(n, 0);

  int count = 0;
  inclusive_sum(mask, out);
  EXPECT_TRUE(holds(out, tabulate<int>(n, [&](Index i) { return count += values[i] != 0; })));

  int selected = 0;
  select_indices(n, mask, out, total(selected));
  EXPECT_EQ(selected, count);
  transform_inclusive_scan(n, mask, StoreInt{out}, Plus{});
  EXPECT_EQ(to_host(out).back(), count);

  int run = 0;
  inclusive_sum(filled(n, 1), out, keys(mask));
  EXPECT_TRUE(holds(out, tabulate<int>(n, [&](Index i) {
                      return run = i > 0 && (values[i] != 0) == (values[i - 1] != 0) ? run + 1 : 1;
                    })));

  float state = 0;
  const auto states = filled(n, 1.0F);
  recurrence(mask, states, states);
  EXPECT_TRUE(holds(states, tabulate<float>(n, [&](Index i) {
                      return state = (values[i] != 0 ? state : 0) + 1;
                    })));
}

}  // namespace
}  // namespace ksscan::test
