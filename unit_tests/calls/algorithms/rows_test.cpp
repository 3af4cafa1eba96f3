// expand and runs, against serial loops.
#include <limits>

#include "inputs.hpp"

namespace ksscan::test {
namespace {

KSSCAN_ON_EACH_PATH(Expanding);

struct AddPlace {
  AddAt rows;
  AddAt places;

  KOKKOS_FUNCTION void operator()(int slot, int row, int k) const {
    rows(slot, row);
    places(slot, k + 1);
  }
};

TEST_P(Expanding, VisitsEachSlotOnce) {
  Random random(5);
  for (int trial = 0; trial < trials; ++trial) {
    const Index n = draw_size(random, trial);
    const auto starts = draw_offsets(random, n, trial);
    SCOPED_TRACE(testing::Message()
                 << "trial " << trial << ": " << n << " slots, " << starts.size() << " offsets");
    const auto rows = rows_of_slots(starts);
    const auto row_map = to_device(starts);
    const auto out = filled(n + 20, junk);
    const AddPlace emit{{filled(n, 0)}, {filled(n, 0)}};
    on(GetParam(), [&](auto... path) {
      expand(row_map, out, path...);
      expand(row_map, emit, path...);
    });
    ASSERT_TRUE(holds(out, guarded(rows)));
    ASSERT_TRUE(holds(emit.rows.out, rows));
    ASSERT_TRUE(holds(emit.places.out,
                      tabulate<int>(n, [&](Index slot) { return slot - starts[rows[slot]] + 1; })));
  }
}

TEST_P(Expanding, FindsOneBadOffsetAmongMany) {
  Random random(6);
  for (int trial = 3; trial < 13; ++trial) {
    auto starts = draw_offsets(random, 20'000, trial);
    const std::size_t place = trial == 3   ? 0
                              : trial == 4 ? starts.size() - 1
                                           : random() % starts.size();
    starts[place] = trial % 2 == 1 ? -1 : 20'001;
    const auto out = filled(20'020, junk, "rows");
    const std::string message = thrown_by([&] {
      on(GetParam(), [&](auto... path) {
        if constexpr (on_gpu)
          expand(to_device(starts, "map"), slice(out, 0, 20'000), checked, path...);
        else expand(to_device(starts, "map"), slice(out, 0, 20'000), path...);
      });
    });
    EXPECT_EQ(message,
              "ksscan::expand: offsets \"map\" must start at 0, never fall, and not pass 20000, "
              "the length of out \"rows\", but offset " +
                  std::to_string(place) + " is " + std::to_string(starts[place]));
    EXPECT_TRUE(holds(slice(out, 20'000, 20'020), guarded<int>({})));
  }
}

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
template <class Body>
void run_until_stopped(const Body& body) {
  const std::string failure = thrown_by<std::exception>([&] {
    body();
    Kokkos::fence();
  });
  if (failure != "nothing was thrown") std::abort();  // a later launch saw the kernel stop
}

TEST(RowArguments, AKernelThatNoCallWaitsForAborts) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(run_until_stopped([] { expand(to_device<int>({0, 3, 2, 4}), filled(4, 0)); }),
               "never fall.*offset 2 is 2");
  EXPECT_DEATH(
      run_until_stopped([] { group_by(2, to_device<int>({0, 3}), filled(4, 0), filled(2, 0)); }),
      "has 3 bins, but key 1 is 3");
}
#endif

TEST_P(Expanding, RunsUndoIt) {
  Random random(7);
  for (int trial = 0; trial < trials / 2; ++trial) {
    const Index n = trial == 4 ? 270'000 : draw_size(random, trial);  // which takes a sum
    auto wanted = draw_offsets(random, n, trial);
    const auto keys = to_device(rows_of_slots(wanted));
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    const auto starts = filled(std::ssize(wanted) + 20, junk);
    int count = junk;
    on(GetParam(), [&](auto... path) { runs(n, keys, starts, total(count), path...); });
    ASSERT_EQ(count + 1, std::ssize(wanted)) << "trial " << trial;
    ASSERT_TRUE(holds(starts, guarded(wanted))) << "trial " << trial;
  }
}

TEST(RowArguments, RunsTakeARangeAndEmitAndCompareAsKeysDo) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const AddAt emit{filled(5, 0)};
  int count = 0;
  runs(std::pair(1, 7), to_device<float>({7, 7, 7, nan, nan, 0.0F, -0.0F, 1}), emit, total(count));
  EXPECT_EQ(count, 4);
  EXPECT_TRUE(holds(emit.out, {1, 3, 4, 5, 0}));

  const auto starts = filled(3, junk, "starts");
  const auto keys = to_device<int>({7, 7, 3, 7});
  EXPECT_EQ(thrown_by([&] { runs(4, keys, starts, total(count)); }),
            "ksscan::runs: starts \"starts\" has 3 slots, but needs 4");
  EXPECT_TRUE(holds(starts, guarded<int>({}, 3)));
}

}  // namespace
}  // namespace ksscan::test
