// group_by, fill_holes and offsets of a function, against serial loops.
#include <numeric>

#include "inputs.hpp"

namespace ksscan::test {
namespace {

KSSCAN_ON_EACH_PATH(Grouping);

struct Groups {
  std::vector<int> starts;
  std::vector<int> order;
};

Groups grouped(const std::vector<int>& keys, Index bins, int first = 0) {
  Groups groups{std::vector<int>(bins + 1), {}};
  for (int i = first; i < std::ssize(keys); ++i) {
    if (keys[i] < 0) continue;
    groups.order.push_back(i);
    ++groups.starts[keys[i] + 1];
  }
  std::ranges::stable_sort(groups.order, {}, [&](int i) { return keys[i]; });
  std::partial_sum(groups.starts.begin(), groups.starts.end(), groups.starts.begin());
  return groups;
}

// Even, all equal, skewed, nearly in order, or a third dropped.
std::vector<int> draw_keys(Random& random, Index n, Index bins, int trial) {
  return tabulate<int>(n, [&](Index i) -> Index {
    const auto any = static_cast<Index>(random() % bins);
    switch (trial % 5) {
      case 0:
        return any;
      case 1:
        return bins - 1;
      case 2:
        return any / (1 + any % 97);
      case 3:
        return random() % 10 == 0 ? any : i * bins / n;
      default:
        return random() % 3 == 0 ? -1 - any : any;
    }
  });
}

TEST_P(Grouping, IsAStableSort) {
  Random random(1);
  for (int trial = 0; trial < trials; ++trial) {
    // One size gives each part of a GPU several tiles.
    const Index several_tiles = emulated ? 270'000 : 3 * largest;
    const Index n = trial == 9 ? several_tiles : draw_size(random, trial);
    const Index sizes[] = {log_uniform(random, 256), 257 + log_uniform(random, 65'000),
                           65'537 + log_uniform(random, largest), 256};
    const Index bins = sizes[trial % 4];
    SCOPED_TRACE(testing::Message()
                 << "trial " << trial << ": " << n << " items, " << bins << " bins");
    const auto keys = draw_keys(random, n, bins, trial);
    const Groups wanted = grouped(keys, bins);
    const auto starts = filled(bins + 21, junk);
    const auto order = filled(n + 20, junk);
    int kept = junk;
    on(GetParam(), [&](auto... path) {
      group_by(n, to_device(keys), slice(starts, 0, bins + 1), order, total(kept), path...);
    });
    ASSERT_EQ(kept, wanted.starts.back());
    ASSERT_TRUE(holds(starts, guarded(wanted.starts)));
    ASSERT_TRUE(holds(order, guarded(wanted.order, n + 20 - kept)));
  }
}

TEST(GroupingArguments, TakesFunctionsARangeAStrideAndScratch) {
  Random random(2);
  for (const Index bins : {0, 1, 7, 3000}) {
    const Index n = 9000;
    const auto keys = bins > 0 ? draw_keys(random, n, bins, 4) : std::vector<int>(n, -1);
    const Groups wanted = grouped(keys, bins, 5);
    const Counted key(keys);
    const Kokkos::View<std::int64_t**, Kokkos::LayoutRight> matrix("matrix", bins + 1, 2);
    const AddAt emit{filled(wanted.starts.back(), 0)};
    const Kokkos::View<int> kept("kept");
    const auto call = [&](const auto& last) {
      group_by(Kokkos::RangePolicy<>(5, n), key, Kokkos::subview(matrix, Kokkos::ALL, 1), emit,
               total(kept), last);
    };
    Plan plan;
    call(explain(plan));
    EXPECT_EQ(plan.path, tuned_path);
    call(scratch(filled<char>(static_cast<Index>(plan.scratch_bytes), 99)));
    EXPECT_TRUE(holds(emit.out, wanted.order));
    EXPECT_TRUE(holds(matrix, tabulate<std::int64_t>(2 * bins + 2, [&](Index k) {
                        return k % 2 * wanted.starts[k / 2];
                      })));
    EXPECT_TRUE(holds(kept, {wanted.starts.back()}));
    EXPECT_LE(std::ranges::max(to_host(key.calls)), 2);
  }
}

TEST_P(Grouping, RefusesWhatDoesNotFit) {
  const auto starts = filled(4, junk, "cells");
  const auto refusal = [&](const std::vector<int>& keys, const Kokkos::View<int*>& order) {
    int kept = junk;
    const std::string message = thrown_by([&] {
      on(GetParam(), [&](auto... path) {
        group_by(std::ssize(keys), to_device(keys), starts, order, total(kept), path...);
      });
    });
    EXPECT_EQ(kept, junk);
    return message;
  };
  std::vector<int> many(9000, 1);
  many[8000] = 5;
  many[4321] = 3;
  EXPECT_EQ(refusal(many, filled(9000, 0)),
            "ksscan::group_by: starts \"cells\" has 3 bins, but key 4321 is 3");
  const auto order = filled(4, junk, "sorted");
  EXPECT_EQ(refusal({2, 0, -1, 2, 1}, slice(order, 0, 3)),
            "ksscan::group_by: order \"sorted\" has 3 slots, but needs 4");
  EXPECT_TRUE(holds(order, guarded<int>({}, 4)));
  EXPECT_TRUE(refusal({0}, starts).find("overlap") != std::string::npos);
}

TEST(GroupingArguments, RefusesStartsThatWouldWrap) {
  const Kokkos::View<std::int8_t*> starts("starts", 2);
  EXPECT_THROW(group_by(128, filled(128, 0), starts, filled(128, 0), checked), OverflowError);
  group_by(127, filled(127, 0), starts, filled(127, 0), checked);
  EXPECT_TRUE(holds(starts, {0, 127}));
}

TEST_P(Grouping, FillsTheKthHoleWithTheKthLastSurvivor) {
  Random random(3);
  for (int trial = 0; trial < trials; ++trial) {
    const Index n = draw_size(random, trial);
    const Index first = trial % 2 == 0 ? 0 : n / 7;
    const auto alive = tabulate<int>(n, [&](Index i) {
      const bool kinds[] = {
          random() % 10 != 0, random() % 300 == 0, i > n / 3, true, random() % 2 == 0, false};
      return kinds[trial % 6];
    });
    const Index survivors = std::count(alive.begin() + first, alive.end(), 1);
    std::vector<int> wanted(n);
    for (Index from = first + survivors, to = first; from < n; ++from) {
      while (alive[from] == 1 && alive[to] == 1) ++to;
      if (alive[from] == 1) wanted[to++] = static_cast<int>(from);
    }
    const Counted keep(alive);
    const AddAt move{filled(n, 0)};
    Index left = junk;
    on(GetParam(),
       [&](auto... path) { fill_holes(std::pair(first, n), keep, move, total(left), path...); });
    ASSERT_EQ(left, survivors) << "trial " << trial;
    ASSERT_TRUE(holds(move.out, wanted)) << "trial " << trial;
    ASSERT_TRUE(holds(keep.calls, tabulate<int>(n, [&](Index i) { return i >= first; })));
  }
}

TEST(GroupingArguments, MovesNothingIfTheCountDoesNotFit) {
  const AddAt move{filled(300, 0)};
  std::int8_t left = 0;
  EXPECT_THROW(fill_holes(300, to_device(tabulate<int>(300, [](Index i) { return i % 2; })), move,
                          total(left)),
               OverflowError);
  EXPECT_TRUE(holds(move.out, std::vector(300, 0)));
}

TEST_P(Grouping, OffsetsAskForEachCountOnce) {
  Random random(4);
  for (int trial = 0; trial < trials / 3; ++trial) {
    const auto wanted = draw_offsets(random, draw_size(random, trial) / 4, trial);
    const Index rows = std::ssize(wanted) - 1;
    const Counted count_of(
        tabulate<int>(rows, [&](Index row) { return wanted[row + 1] - wanted[row]; }));
    const auto out = filled(rows + 21, junk);
    int sum = junk;
    on(GetParam(), [&](auto... path) {
      offsets(rows, count_of, slice(out, 0, rows + 1), total(sum), path...);
    });
    ASSERT_EQ(sum, wanted.back());
    ASSERT_TRUE(holds(out, guarded(wanted)));
    ASSERT_TRUE(holds(count_of.calls, std::vector(rows, 1)));
  }
}

TEST(GroupingArguments, OffsetsOfAFunctionMustFit) {
  const auto out = filled(3, junk, "rows");
  int sum = 0;
  const auto refusal = [&](const std::vector<Index>& counts) {
    return thrown_by([&] { offsets(std::ssize(counts), to_device(counts), out, total(sum)); });
  };
  EXPECT_EQ(refusal({1}),
            "ksscan::offsets: out \"rows\" has extents (3) but needs (2), one more than the range "
            "has indices");
  EXPECT_TRUE(refusal({1, Index{1} << 32}).ends_with("count 1 is 4294967296"));
  EXPECT_TRUE(refusal({1, INT32_MAX}).ends_with("offset (2) is 2147483648"));
}

}  // namespace
}  // namespace ksscan::test
