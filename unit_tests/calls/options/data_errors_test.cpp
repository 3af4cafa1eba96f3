// Mistakes that only the data show: bad segments, offsets that overflow, and a short selection.
#include <cstdlib>
#include <limits>
#include <random>

#include "support/views.hpp"

namespace ksscan::test {
namespace {

// A call that does not wait throws `thrown` on a CPU, and stops its kernel with a message that
// matches `aborted` on a GPU.
template <class Exception, class Body>
void expect_refusal(Body body, const std::string& thrown, [[maybe_unused]] const char* aborted) {
  if constexpr (on_gpu) {
#if !defined(KOKKOS_ENABLE_SYCL)  // whose abort ends no process
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto run = [&] {
      const std::string failure = thrown_by<std::exception>([&] {
        body();
        Kokkos::fence();
      });
      if (failure != "nothing was thrown") std::abort();  // a later launch saw the kernel stop
    };
    EXPECT_DEATH(run(), aborted);
#endif
  } else {
    EXPECT_EQ(thrown_by<Exception>(body), thrown);
  }
}

KSSCAN_ON_EACH_PATH(DataErrors);

TEST_P(DataErrors, BadSegmentsAreNeverSilent) {
  struct Bad {
    std::vector<int> offsets;
    std::string mistake;
  };
  for (const Bad& bad : {Bad{{0, 2, 5}, "offset 2 is 5"}, Bad{{1, 3, 6, 8}, "offset 0 is 1"},
                         Bad{{0, 1, 2, 3, 4, 5, 4, 6, 7, 8}, "offset 6 is 4"}}) {
    const auto values = filled(8, 1.0F);
    const auto rows = segments(to_device(bad.offsets, "rows"));
    const std::string start =
        "ksscan::inclusive_sum: segments \"rows\" must start at 0, never fall, and end at 8";
    const auto scan = [&] {
      on(GetParam(), [&](auto... path) {
        inclusive_sum(values, rows, reverse(bad.offsets.size() > 3), path...);
      });
    };
    expect_refusal<Error>(scan, start + ", the length of in \"values\", but " + bad.mistake,
                          (start + ", but " + bad.mistake).c_str());
    EXPECT_TRUE(holds(values, std::vector(8, 1.0F)));
  }
}

// The line is long enough for a GPU's tiles, whose searches the bad offset misleads.
TEST(BadSegments, OfALongLineAreNeverSilent) {
  constexpr int n = 300'000;
  for (const int place : {0, 3125, n / 3}) {
    auto starts = tabulate<int>(n / 3 + 1, [](Index k) { return 3 * k; });
    starts[place] = -1;
    const auto values = filled(n, 1.0F);
    const auto rows = segments(to_device(starts, "rows"));
    const std::string start =
        "ksscan::inclusive_sum: segments \"rows\" must start at 0, never fall, and end at 300000";
    const std::string mistake = ", but offset " + std::to_string(place) + " is -1";
    expect_refusal<Error>([&] { inclusive_sum(values, rows, reverse(place > 0)); },
                          start + ", the length of in \"values\"" + mistake,
                          (start + mistake).c_str());
  }
}

TEST_P(DataErrors, OneBadOffsetAmongManyIsFound) {
  constexpr int n = sized(200'000);
  const auto values = filled(n, 1.0F);
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    std::vector<int> starts{0};
    while (starts.back() < n)
      starts.push_back(
          std::min(n, starts.back() + static_cast<int>(hash(seed, starts.size()) % (3 << seed))));
    const std::size_t place = hash(seed, 0) % starts.size();
    starts[place] = seed % 2 == 0 ? -1 : n + 1;
    const std::string thrown = thrown_by([&] {
      on(GetParam(), [&](auto... path) {
        const auto rows = segments(to_device(starts));
        if constexpr (on_gpu) inclusive_sum(values, rows, reverse(seed % 3 == 0), checked, path...);
        else inclusive_sum(values, rows, reverse(seed % 3 == 0), path...);
      });
    });
    EXPECT_TRUE(thrown.ends_with("offset " + std::to_string(place) + " is " +
                                 std::to_string(starts[place])))
        << thrown;
  }
  EXPECT_TRUE(holds(values, std::vector(n, 1.0F)));
}

TEST_P(DataErrors, OffsetsDoNotWrap) {
  const auto counts = to_device<int>({1'000'000'000, 1'000'000'000, 1'000'000'000, 1});
  const auto row_map = filled(5, 0, "row_map");
  const std::string thrown =
      "ksscan::offsets: a result does not fit out \"row_map\", whose range is "
      "[-2147483648, 2147483647]: offset (3) is 3000000000";
  on(GetParam(), [&](auto... path) {
    expect_refusal<OverflowError>(
        [&] { offsets(counts, row_map, path...); }, thrown,
        "ksscan::offsets: out \"row_map\" cannot hold offset 3, which is 2000000000 . 1000000000");
    EXPECT_EQ(thrown_by<OverflowError>([&] { offsets(counts, row_map, checked, path...); }),
              thrown);
  });
  std::int64_t entries = -1;
  EXPECT_EQ(thrown_by<OverflowError>([&] { offsets(counts, row_map, total(entries)); }), thrown);
  EXPECT_EQ(entries, -1);
}

// Two lines of counts, of which the second ends `excess` beyond one end of the range somewhere.
template <class Count, class Offset>
void expect_exact_limits(Path path, bool in_place) {
  using Limits = std::numeric_limits<Offset>;
  for (unsigned seed = 0; seed < (emulated ? 8 : 48); ++seed) {
    std::mt19937 random(seed);
    const Index n = 2 + random() % (seed % 3 == 0 ? sized(300'000) : 300);
    const int excess = static_cast<int>(seed % 2);
    const bool backwards = random() % 2 == 0;
    const int sign = std::is_signed_v<Count> && random() % 2 == 0 ? -1 : 1;
    const Offset start = sign > 0 ? Limits::max() - 9 : Limits::min() + 9;
    const Index peak = random() % (n - 1);  // in the order of the scan
    const auto slot = [&](Index i) { return backwards ? n - 1 - i : i; };

    std::vector<Count> counts(2 * (n + 1), 0);
    counts[n + 1 + slot(peak)] = static_cast<Count>(Index{sign} * (9 + excess));
    if (std::is_signed_v<Count>)
      counts[n + 1 + slot(peak + 1)] = static_cast<Count>(Index{sign} * -5);
    const auto in = to_device(counts);
    const auto out = filled<Offset>(2 * (n + 1), 0);
    Offset* const first = in_place ? reinterpret_cast<Offset*>(in.data()) : out.data();
    const Kokkos::View<Offset**, Kokkos::LayoutRight> rows(first, 2, n + 1);
    const std::string thrown = thrown_by<OverflowError>([&] {
      on(path, [&](auto... options) {
        offsets(Kokkos::View<Count**, Kokkos::LayoutStride>(in.data(),
                                                            Kokkos::LayoutStride(2, n + 1, n, 1)),
                rows, reverse(backwards), init(start), checked, options...);
      });
    });

    SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << thrown);
    if (excess == 0) {
      EXPECT_EQ(thrown, "nothing was thrown");
      EXPECT_EQ(to_host(rows)[n + 1 + slot(peak) + (backwards ? 0 : 1)],
                sign > 0 ? Limits::max() : Limits::min());
    } else {
      const std::string value = impl::signed_decimal(impl::Int128{start} + sign * impl::Int128{10});
      EXPECT_TRUE(thrown.ends_with(
          "offset (1, " + std::to_string(slot(peak) + (backwards ? 0 : 1)) + ") is " + value));
      EXPECT_TRUE(holds(in, counts));
    }
  }
}

TEST_P(DataErrors, OffsetsThrowJustBeyondTheirRangeAndKeepTheCounts) {
  expect_exact_limits<int, int>(GetParam(), false);
  expect_exact_limits<int, int>(GetParam(), true);
  expect_exact_limits<unsigned, unsigned>(GetParam(), true);
  expect_exact_limits<int, std::uint64_t>(GetParam(), false);
  expect_exact_limits<std::int64_t, int>(GetParam(), false);
}

TEST(OffsetsInPlace, GiveTheCountsBackWhenTheyThrow) {
  constexpr Index n = sized(300'000);
  auto counts = tabulate<int>(n + 1, [](Index i) { return hash(1, i) % 1'000'000; });
  counts.back() = 0;
  const auto view = to_device(counts);
  for (const bool backwards : {false, true}) {
    std::int64_t entries = 0;
    EXPECT_THROW(offsets(view, reverse(backwards), total(entries)), OverflowError);
    EXPECT_TRUE(holds(view, counts)) << backwards;
  }
}

TEST(OffsetsInPlace, WriteNothingUnderCheckedIfOnlyTheirEndOverflows) {
  for (int length = 2; length < 50; ++length) {
    std::vector<int> counts(length + 1, 0);
    counts.front() = std::numeric_limits<int>::max();
    counts[length - 1] = 1;
    counts.back() = -7;
    const auto view = to_device(counts);
    EXPECT_THROW(offsets(view, checked), OverflowError);
    EXPECT_TRUE(holds(view, counts)) << length;
  }
}

TEST(OffsetEnds, MustFitToo) {
  const auto counts = to_device<int>({2'000'000'000, 2'000'000'000});
  const auto row_map = filled(3, 0U);
  const auto overflows = [&](const auto&... options) {
    return thrown_by<OverflowError>([&] { offsets(counts, row_map, checked, options...); }) !=
           "nothing was thrown";
  };
  int entries = 0;
  const auto too_large = filled(1, std::int64_t{1} << 32);
  EXPECT_TRUE(overflows(total(entries)));
  EXPECT_TRUE(overflows(init(std::int64_t{1} << 32)));
  EXPECT_TRUE(overflows(init(Kokkos::View<std::int64_t>(too_large.data()))));
  EXPECT_FALSE(overflows());
  EXPECT_TRUE(holds(row_map, {0, 2'000'000'000, 4'000'000'000}));
}

TEST_P(DataErrors, ASelectionWithoutATotalNeedsRoomForAll) {
  const auto hits = filled(10, 1);
  const auto memory = filled(11, -1, "indices");
  const std::string message =
      "ksscan::select_indices: out \"indices\" has 4 slots, but the selection needs those from 0 "
      "up to 10";
  const std::string thrown = message + "; with a total it may be shorter";
  on(GetParam(), [&](auto... path) {
    const auto out = slice(memory, 0, 4);
    expect_refusal<Error>([&] { select_indices(10, hits, out, path...); }, thrown, message.c_str());
    EXPECT_EQ(thrown_by([&] { select_indices(10, hits, out, checked, path...); }), thrown);
    EXPECT_TRUE(holds(slice(memory, 4, 11), std::vector(7, -1)));
    select_indices(10, hits, slice(memory, 0, 10), path...);
  });
  EXPECT_TRUE(holds(memory, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, -1}));
}

}  // namespace
}  // namespace ksscan::test
