// What the calls of a team promise beyond their results: order, accuracy and synchronisation.
#include <gtest/gtest.h>
#include <ksscan/team.hpp>

#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "expected.hpp"
#include "launch.hpp"

namespace ksscan::test {
namespace {

template <class T>
using Row = Kokkos::View<T*, Kokkos::MemoryUnmanaged>;
template <class T>
using Cell = Kokkos::View<T, Kokkos::MemoryUnmanaged>;

// Runs Body{data, n} with one team of each shape, on a copy of `input`.
template <class Body, class T>
void expect_result(const std::vector<T>& input, int n, const std::vector<T>& expected,
                   int scratch_bytes = 0) {
  for (const TeamShape shape : team_shapes()) {
    Buffer<T> data(input);
    launch_teams(1, shape, Body{data.data(), n}, scratch_bytes);
    EXPECT_TRUE(same_bits(data.values(), expected)) << shape;
  }
}

struct ChainThroughScratch {
  int* data;
  int n;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Kokkos::View<int*, ScratchSpace, Kokkos::MemoryUnmanaged> shared(team.team_scratch(0),
                                                                           n + 1);
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, n), [&](int i) { shared(i) = data[i]; });
    offsets(team, shared);
    inclusive_max(team, shared, reverse);
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, n + 1), [&](int i) { data[i] = shared(i); });
  }
};

TEST(TeamCalls, FollowLoopsAndEachOtherWithoutBarriers) {
  constexpr int n = 1500;
  std::mt19937_64 random(1);
  auto input = random_values<int>(n, random);
  for (int& value : input) value -= 4;  // so that the sums wander
  auto sums = serial_scan<int, Plus>(input, true, false, 0);
  sums.outputs.push_back(*sums.total);
  input.push_back(99);
  expect_result<ChainThroughScratch>(
      input, n, serial_scan<int, Maximum>(sums.outputs, false, true, std::nullopt).outputs, 8 * n);
}

// The cell after the line carries the result from one half to the other.
struct InOrderByHalves {
  float* data;
  int n;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Cell<float> carry(data + n);
    inclusive_sum(team, Row<float>(data, n / 2), sequential, init(carry), total(carry));
    if (team.team_rank() == team.team_size() - 1) {
      inclusive_sum(vector_lanes(team), Row<float>(data + n / 2, n / 2), sequential, init(carry),
                    total(carry));
    }
  }
};

TEST(TeamCalls, SequentialMatchesALoopBitForBit) {
  constexpr int n = 600;
  std::mt19937_64 random(2);
  std::vector<float> input(n);
  for (float& value : input) value = std::uniform_real_distribution<float>(-1, 3)(random);
  auto scan = serial_scan<float, Plus>(input, false, false, 0.1F);
  input.push_back(0.1F);
  scan.outputs.push_back(*scan.total);
  expect_result<InOrderByHalves>(input, n, scan.outputs);
}

struct EachOperator {
  double* data;
  int n;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const auto row = [&](int k) { return Row<double>(data + k * n, n); };
    inclusive_product(team, row(0));
    exclusive_product(team, row(1));
    inclusive_min(team, row(2));
    exclusive_min(team, row(3));
    exclusive_max(team, row(4));
    inclusive_sum(team, row(5));
    exclusive_scan(team, row(6), Plus{}, accumulate_in<int>);
  }
};

TEST(TeamCalls, EachNameHasItsOperatorAndIdentity) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  expect_result<EachOperator, double>(
      {3, 2, 4, 3, 2, 4, 3, 2, 4, 3, 2, 4, 3, 2, 4, -0.0, -0.0, 1, 1.5, 2.5, 3}, 3,
      {3, 6, 24, 1, 3, 6, 3, 2, 2, inf, 3, 2, -inf, 3, 3, -0.0, -0.0, 1, 0, 1, 3});
}

// Each element is under half a float's spacing at the initial value, and so is a small tile's sum.
struct AddTrifles {
  float* data;
  int n;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    transform_inclusive_scan(
        team, n, [](std::int64_t) { return 0x1p-4F; }, [](std::int64_t, float) {}, Plus{},
        init(0x1p24F), total(Cell<float>(data)));
  }
};

TEST(TeamCalls, FloatSumsDoNotStall) {
  expect_result<AddTrifles, float>({0}, 1 << 12, {0x1p24F + 0x1p8F});
}

// The line is followed by a tally for each index, and then by the count.
struct ClaimEveryThird {
  int* data;
  int n;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const auto claim = [&](std::int64_t i) {
      return Kokkos::atomic_fetch_add(data + n + i, 1) == 0 && i % 3 == 0;
    };
    select_indices(team, n, claim, Row<int>(data, n), total(Cell<int>(data + 2 * n)));
  }
};

TEST(TeamCalls, APredicateRunsOnceForEachIndex) {
  constexpr int n = 6600;
  std::vector<int> expected(2 * n + 1, 1);
  for (int k = 0; k < n; ++k) expected[k] = k < n / 3 ? 3 * k : 0;
  expected.back() = n / 3;
  expect_result<ClaimEveryThird>(std::vector(2 * n + 1, 0), n, expected);
}

// Indices count from 100. The line is followed by the count.
struct CompactNegated {
  int* data;
  int n;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    compact(
        team, Kokkos::pair(100, 100 + n), [](std::int64_t i) { return i % 2 == 0; },
        [&](std::int64_t slot, std::int64_t i) { data[slot] = static_cast<int>(-i); }, init(1),
        total(Cell<int>(data + n)));
  }
};

TEST(TeamCalls, CompactEmitsEachSlotOfARange) {
  constexpr int n = 700;
  std::vector<int> expected(n + 1, 0);
  for (int k = 0; k < n / 2; ++k) expected[1 + k] = -100 - 2 * k;
  expected.back() = 1 + n / 2;
  expect_result<CompactNegated>(std::vector(n + 1, 0), n, expected);
}

struct CountTrues {
  int* data;
  int n;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    transform_inclusive_scan(
        team, n, [](std::int64_t) { return true; },
        [&](std::int64_t i, int count) { data[i] = count; }, Plus{});
  }
};

TEST(TeamCalls, ATransformSumsInAtLeastInt) {
  expect_result<CountTrues, int>({0, 0, 0, 0}, 4, {1, 2, 3, 4});
}

struct Multiply {
  float* data;
  int n;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    inclusive_product(team, Row<float>(data, n));
  }
};

TEST(TeamCalls, AProductStaysZeroThoughItsPartsOverflow) {
  constexpr int n = 3000;
  std::vector<float> input(n, 7);
  input[0] = 0;
  expect_result<Multiply>(input, n, std::vector<float>(n, 0));
}

#if !defined(KSSCAN_TEST_GPU) && !defined(KOKKOS_ENABLE_SYCL)  // whose abort ends no process
struct Misfit {
  int* data;
  int n;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    if (n < 0) select_indices(team, n, [](std::int64_t) { return true; }, Row<int>(data, 2));
    if (n == 0) offsets(team, Row<int>(data, 0));
    if (n == 1) offsets(team, Row<int>(data, 1), Row<int>(data + 1, 1));
    if (n == 2) inclusive_sum(team, Row<int>(data, 2), Row<int>(data + 2, 1));
    const Row<std::int8_t> bytes(reinterpret_cast<std::int8_t*>(data), 1);
    std::int8_t count = 0;
    if (n == 3) select_indices(team, 200, [](std::int64_t i) { return i == 128; }, bytes);
    if (n == 4) select_indices(team, 128, [](std::int64_t) { return true; }, bytes, total(count));
    if (n == 5) select_indices(team, 2, [](std::int64_t) { return true; }, bytes);
    if (n == 6) select_indices(team, 3, Row<int>(data + 1, 2), bytes);
    if (n == 7) select_indices(team, 300, [](std::int8_t) { return false; }, bytes);
    if (n == 8) inclusive_sum(team, bytes, init(Kokkos::View<int>()));
    if (n == 9) offsets(team, bytes, init(128));
    if (n == 10) offsets(team, Row<int>(data + 2, 1), Row<int>(data, 2), init(0x7fffffff));
  }
};

TEST(TeamCallsDeathTest, BadLengthsAndOverflowsAbort) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  Buffer<int> data({0, 0, 1});
  const auto run = [&](int n) { launch_teams(1, {1, 1}, Misfit{data.data(), n}); };
  EXPECT_DEATH(run(-1), "select_indices: `n` is negative");
  EXPECT_DEATH(run(0), "offsets: the length of `out`");
  EXPECT_DEATH(run(1), "offsets: the length of `out`");
  EXPECT_DEATH(run(2), "inclusive_sum: the length of `out`");
  EXPECT_DEATH(run(3), "select_indices: a selected index or the count does not fit");
  EXPECT_DEATH(run(4), "select_indices: a selected index or the count does not fit");
  EXPECT_DEATH(run(5), "select_indices: `out` is too short");
  EXPECT_DEATH(run(6), "select_indices: the range does not fit");
  EXPECT_DEATH(run(7), "select_indices: the range does not fit");
  EXPECT_DEATH(run(8), "inclusive_sum: .* never allocated");
  EXPECT_DEATH(run(9), "offsets: an offset or the total does not fit");
  EXPECT_DEATH(run(10), "offsets: an offset or the total does not fit");
}
#endif

// The data are n factors, n terms and a total.
struct TwoRecurrences {
  float* data;
  int n;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Row<float> h(data + n, n);
    float state = 0;
    recurrence(team, Row<const float>(data, n), h, h, init(3), total(state));
    recurrence(team, -1, h, h, reverse, init(state), total(Cell<float>(data + n + n)));
    recurrence(team, Row<const float>(data, 1), h, h, sequential);
  }
};

TEST(TeamRecurrence, AgreesWithASerialLoop) {
  std::mt19937 random(2);
  for (const int n : {1, 5, 700}) {
    std::vector<float> input(n + n + 1);
    for (int i = 0; i < n; ++i) {
      input[i] = random() % 2 == 0 ? 1 : -1;
      input[n + i] = static_cast<float>(1 + random() % 5) + 0.5F;
    }
    std::vector<float> expected = input;
    float* const h = &expected[n];
    float state = 3;
    for (int i = 0; i < n; ++i) h[i] = state = input[i] * state + h[i];
    for (int i = n - 1; i >= 0; --i) h[i] = state = h[i] - state;
    h[n] = state;
    for (int i = 1; i < n; ++i) h[i] += input[0] * h[i - 1];
    expect_result<TwoRecurrences>(input, n, expected);
  }
}

}  // namespace
}  // namespace ksscan::test
