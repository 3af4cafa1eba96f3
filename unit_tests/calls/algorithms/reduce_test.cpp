// reduce and reduce_by_key, against serial loops.
#include <numeric>

#include "inputs.hpp"

namespace ksscan::test {
namespace {

KSSCAN_ON_EACH_PATH(Reducing);

// The indices from `begin` up to `end`. Only neighbours in order join, so any other call of the
// operator spoils the result.
struct Span {
  int begin;
  int end;

  bool operator==(const Span&) const = default;
};

struct JoinSpans {
  KOKKOS_FUNCTION Span operator()(const Span& a, const Span& b) const {
    return a.end == b.begin ? Span{a.begin, b.end} : Span{junk, junk};
  }
};

struct SpanAt {
  KOKKOS_FUNCTION Span operator()(int i) const { return {i, i + 1}; }
};

struct KeepSpan {
  Kokkos::View<Span*> spans;
  AddAt firsts;

  KOKKOS_FUNCTION void operator()(Index run, Index first, const Span& span) const {
    spans(run) = span;
    firsts(run, first + 1);
  }
};

template <class T>
struct KeepValue {
  Kokkos::View<T*> out;

  KOKKOS_FUNCTION void operator()(Index run, Index /*first*/, T value) const { out(run) = value; }
};

// Folds the indices of each row, and then of each run of rows' numbers.
template <class Count = Index>
void expect_spans(Path path, const std::vector<int>& starts) {
  const Index n = starts.back();
  SCOPED_TRACE(testing::Message() << n << " values, " << starts.size() << " offsets");
  const Span untouched{-1, -1};
  auto wanted = tabulate<Span>(std::ssize(starts) - 1, [&](Index row) {
    return starts[row] < starts[row + 1] ? Span{starts[row], starts[row + 1]} : untouched;
  });
  const auto values =
      to_device(tabulate<Span>(n, [](Index i) { return SpanAt{}(static_cast<int>(i)); }));
  const auto spans = filled(std::ssize(wanted), untouched);
  on(path, [&](auto... chosen) {
    reduce(values, spans, JoinSpans{}, segments(to_device(starts)), chosen...);
  });
  ASSERT_TRUE(holds(spans, wanted));

  std::erase(wanted, untouched);
  const KeepSpan emit{filled(std::ssize(wanted), untouched), {filled(std::ssize(wanted), 0)}};
  Count count = junk;
  on(path, [&](auto... chosen) {
    reduce_by_key(n, to_device(rows_of_slots(starts)), SpanAt{}, emit, JoinSpans{}, total(count),
                  chosen...);
  });
  ASSERT_EQ(count, std::ssize(wanted));
  ASSERT_TRUE(holds(emit.spans, wanted));
  ASSERT_TRUE(holds(emit.firsts.out,
                    tabulate<int>(count, [&](Index run) { return wanted[run].begin + 1; })));
}

TEST_P(Reducing, FoldsEachSegmentAndRunInOrder) {
  Random random(8);
  for (int trial = 0; trial < trials && !HasFailure(); ++trial)
    expect_spans(GetParam(), draw_offsets(random, draw_size(random, trial), trial));
}

// On a GPU, the passes take a range that might hold more runs than its total does.
TEST_P(Reducing, FoldsRowsThatAreSortedByLength) {
  Random random(10);
  for (int trial = 0; trial < 5 && !HasFailure(); ++trial) {
    auto starts = draw_offsets(random, 33'000 + log_uniform(random, 9'000), trial);
    std::adjacent_difference(starts.begin(), starts.end(), starts.begin());
    std::ranges::sort(starts);
    if (trial % 2 == 1) std::reverse(starts.begin() + 1, starts.end());
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    expect_spans<std::int16_t>(GetParam(), starts);
  }
}

// Each length puts the ends of rows at another place among the steps of a share.
TEST_P(Reducing, JoinsRowsThatEndWhereSharesDo) {
  for (const int length : {2046, 2047, 2048, 4095, 6143})
    expect_spans(GetParam(), tabulate<int>(7, [&](Index row) { return row * length; }));
  if (on_gpu && !emulated)  // which is too much work for groups of rows
    expect_spans(GetParam(), {0, 0, 1, 9'000'000, 9'000'007, 17'000'000, 17'000'000});
}

TEST_P(Reducing, FindsOneBadOffsetAmongManyAndThenWorksAgain) {
  Random random(11);
  for (int trial = 0; trial < 10; ++trial) {
    const auto starts = draw_offsets(random, 20'000, trial);
    auto bad = starts;
    const std::size_t place = random() % starts.size();
    bad[place] = trial % 2 == 1 ? -1 : 20'001;
    const Index rows = std::ssize(starts) - 1;
    const auto lengths = filled<float>(rows + 20, junk);
    const auto call = [&](const std::vector<int>& row_map) {
      on(GetParam(), [&](auto... path) {
        reduce(filled(20'000, 1.0F), slice(lengths, 0, rows), Plus{}, segments(to_device(row_map)),
               checked, path...);
      });
    };
    const std::string message = thrown_by([&] { call(bad); });
    EXPECT_TRUE(
        message.ends_with("offset " + std::to_string(place) + " is " + std::to_string(bad[place])))
        << message;
    call(starts);
    const auto length_of = [&](Index row) { return starts[row + 1] - starts[row]; };
    EXPECT_TRUE(holds(lengths, guarded(tabulate<float>(rows, length_of))));
  }
}

TEST_P(Reducing, SumsFromEachRowsInit) {
  Random random(9);
  for (int trial = 0; trial < trials; ++trial) {
    const Index n = draw_size(random, trial);
    const auto starts = draw_offsets(random, n, trial);
    const Index rows = std::ssize(starts) - 1;
    const auto values =
        tabulate<float>(n, [&](Index /*i*/) { return static_cast<int>(random() % 19) - 9; });
    const auto seeds = tabulate<float>(rows, [](Index row) { return row % 100; });
    auto wanted = seeds;
    for (Index row = 0; row < rows; ++row) {
      for (int i = starts[row]; i < starts[row + 1]; ++i) wanted[row] += values[i];
    }
    const auto sums = filled<float>(rows + 20, junk);
    on(GetParam(), [&](auto... path) {
      reduce(to_device(values), slice(sums, 0, rows), Plus{}, segments(to_device(starts)),
             init(to_device(seeds)), path...);
    });
    ASSERT_TRUE(holds(sums, guarded(wanted))) << "trial " << trial;
  }
}

TEST(ReducingArguments, FloatSumsDoNotDriftAndKeepTheirSign) {
  const int n = sized(2'000'000);
  std::vector<float> values(n + 40, 0.1F);
  std::fill_n(values.begin(), 3, -0.0F);
  const auto sums = filled<float>(4, junk);
  const auto row_map = to_device<int>({0, 3, 3, n + 3, n + 40});
  const auto call = [&](const auto& last) {
    reduce(to_device(values), sums, Plus{}, segments(row_map), last);
  };
  Plan plan;
  call(explain(plan));
  call(scratch(filled<char>(static_cast<Index>(plan.scratch_bytes), 99)));
  const auto got = to_host(sums);
  EXPECT_TRUE(got[0] == 0 && std::signbit(got[0]));
  EXPECT_TRUE(got[1] == 0 && !std::signbit(got[1]));
  EXPECT_NEAR(got[2], n * 0.1, n * 1e-7);
  EXPECT_NEAR(got[3], 3.7, 3.7e-6);
}

TEST(ReducingArguments, SmallCallsTakeOneLaunchOnAGpu) {
  if (!on_gpu) GTEST_SKIP() << "a CPU's passes cost no launch";
  const auto values = filled(100'000, 1.0F);
  const KeepValue<float> sums{filled(2, 0.0F)};
  Plan plan;
  reduce(values, sums.out, Plus{}, segments(to_device<int>({0, 3, 100'000})), explain(plan));
  EXPECT_EQ(plan.launches, 1);
  reduce_by_key(100'000, values, values, sums, Plus{}, explain(plan));
  EXPECT_EQ(plan.launches, 1);
}

TEST(ReducingArguments, RunsHaveTheAccumulatorOfATransform) {
  const auto keys = to_device<int>({9, 7, 7, 3});
  const KeepValue<Index> wide{filled<Index>(2, 0)};
  reduce_by_key(std::pair(1, 4), keys, filled(4, INT32_MAX), wide, Plus{}, init(1));
  EXPECT_TRUE(holds(wide.out, {2 * Index{INT32_MAX} + 1, Index{INT32_MAX} + 1}));

  const KeepValue<float> products{filled(3, 0.0F)};
  reduce_by_key(4, keys, to_device<float>({2, 3, 0.5F, -4}), products, Multiplies{});
  EXPECT_TRUE(holds(products.out, {2, 1.5F, -4}));
}

TEST(ReducingArguments, GivesTheTotalsOfAnyScan) {
  const auto values = to_device<int>({1, 2, 3, 4, 5, 6});
  const Kokkos::View<const int**, Kokkos::LayoutRight> matrix(values.data(), 2, 3);
  const auto columns = filled<Index>(3, junk);
  reduce(matrix, columns, Plus{}, axis(0), init(10));
  EXPECT_TRUE(holds(columns, {15, 17, 19}));
  const Kokkos::View<Index> sum("sum");
  reduce(values, sum, Plus{});
  EXPECT_TRUE(holds(sum, {21}));
  const Kokkos::View<Index**, Kokkos::LayoutRight> parts("parts", 2, 3);
  reduce(matrix, parts, Plus{}, segments(to_device<int>({0, 2, 2, 3})), reverse);
  EXPECT_TRUE(holds(parts, {3, 0, 3, 9, 0, 6}));
}

TEST_P(Reducing, RefusesBadSegments) {
  const auto sums = filled(3, 0.0F);
  for (const auto& [starts, mistake] :
       {std::pair<std::vector<int>, std::string>{{0, 5, 4, 8}, "offset 2 is 4"},
        {{1, 2, 3, 8}, "offset 0 is 1"},
        {{0, 9, 9, 8}, "offset 1 is 9"},
        {{0, 2, 3, 7}, "offset 3 is 7"}}) {
    const auto rows = segments(to_device(starts, "rows"));
    const std::string message = thrown_by([&] {
      on(GetParam(), [&](auto... path) {
        if constexpr (on_gpu) reduce(filled(8, 1.0F), sums, Plus{}, rows, checked, path...);
        else reduce(filled(8, 1.0F), sums, Plus{}, rows, path...);
      });
    });
    EXPECT_EQ(message,
              "ksscan::reduce: segments \"rows\" must start at 0, never fall, and end at 8, the "
              "length of values \"values\", but " +
                  mistake);
  }
}

}  // namespace
}  // namespace ksscan::test
