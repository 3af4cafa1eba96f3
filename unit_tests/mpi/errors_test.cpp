// When one rank fails, every rank throws and none hangs.
#include <gtest/gtest.h>

#include <limits>
#include <string>

#include "pieces.hpp"

namespace ksscan::mpi_test {
namespace {

template <class Exception = Error, class Call>
void expect_thrown(const std::string& words, const Call& call) {
  const std::string message = test::thrown_by<Exception>(call);
  EXPECT_NE(message.find(words), std::string::npos) << message << "\nlacks: " << words;
}

TEST(AcrossErrors, OneRanksBadArgumentsStopAllBeforeTheyWrite) {
  const auto in = to_device<int>({1, 2, 3});
  const std::vector<int> poison(is_last_rank() ? 2 : 3, -7);
  const auto out = to_device(poison);
  const std::string where = is_last_rank() ? "" : " (on rank " + std::to_string(rank_count() - 1);
  expect_thrown(
      "ksscan::inclusive_sum: out \"values\" has extents (2) but needs (3), as in \"values\" has "
      "(3)" +
          where,
      [&] { inclusive_sum(in, out, world()); });
  expect_thrown("axis 1", [&] { inclusive_sum(out, axis(my_rank() == 0 ? 1 : 0), world()); });

  const Kokkos::View<char*> bytes("bytes", is_last_rank() ? 1 : 1 << 20);
  expect_thrown("has 1 bytes", [&] { inclusive_sum(out, scratch(bytes), world()); });
  EXPECT_EQ(to_host(out), poison);

  inclusive_sum(in, world());
  EXPECT_EQ(to_host(in).back(), 6 * (my_rank() + 1));
}

struct One {
  KOKKOS_FUNCTION int operator()(std::int64_t /*i*/) const { return 1; }
};

struct Ignore {
  KOKKOS_FUNCTION void operator()(std::int64_t /*i*/, int /*value*/) const {}
};

TEST(AcrossErrors, ALengthThatNoMemoryHolds) {
  for (const int bits : {55, 62}) {
    expect_thrown("ksscan::transform_inclusive_scan: cannot allocate", [&] {
      const std::int64_t n = is_last_rank() ? std::int64_t{1} << bits : 4;
      transform_inclusive_scan(n, One{}, Ignore{}, Plus{}, generic, world());
    });
  }
}

TEST(AcrossErrors, ANegativeLength) {
  expect_thrown("n is -1", [] {
    transform_inclusive_scan(is_last_rank() ? -1 : 4, One{}, Ignore{}, Plus{}, generic, world());
  });
}

TEST(AcrossErrors, RanksMustAgree) {
  if (rank_count() == 1) GTEST_SKIP() << "one rank always agrees";
  const auto scan = [](int rows, int columns, bool backwards) {
    inclusive_sum(Kokkos::View<int***>("block", rows, columns, 4), reverse(backwards), world());
  };
  const bool odd_one = is_last_rank();
  expect_thrown("has 0 lines, but rank 0 has 6", [&] { scan(odd_one ? 0 : 2, 3, false); });
  expect_thrown("differ", [&] { scan(odd_one ? 3 : 2, odd_one ? 2 : 3, false); });
  expect_thrown("differ", [&] { scan(2, 3, odd_one); });
}

TEST(AcrossErrors, ANullCommunicator) {
  const auto view = to_device<int>({1});
  expect_thrown("MPI_COMM_NULL", [&] { inclusive_sum(view, across(MPI_COMM_NULL)); });
}

TEST(AcrossErrors, ExplainNeedsNoOtherRank) {
  if (!is_last_rank()) return;
  Plan plan;
  inclusive_sum(to_device<int>({1}), world(), explain(plan));
  EXPECT_GE(plan.launches, 3);
  EXPECT_GT(plan.scratch_bytes, 0U);
}

constexpr int most = std::numeric_limits<int>::max();

// The sum over all ranks is `most + excess`, though each piece's own sum is far smaller or fits.
std::vector<int> counts_reaching(int excess) {
  const int first = my_rank() == 0 ? most - 2 * rank_count() : 0;
  return {first, 2 + (is_last_rank() ? excess : 0), -7};
}

TEST(AcrossChecked, TheLargestSumPasses) {
  const auto view = to_device(counts_reaching(0));
  offsets(view, checked, world());
  EXPECT_EQ(to_host(view).back(), most - 2 * (rank_count() - 1 - my_rank()));
}

TEST(AcrossChecked, AnOverflowOnOneRankCostsNoRankItsInput) {
  const auto view = to_device(counts_reaching(1));
  expect_thrown<OverflowError>("does not fit", [&] { offsets(view, checked, world()); });
  EXPECT_EQ(to_host(view), counts_reaching(1));
}

TEST(AcrossOffsets, DoNotWrapWithoutCheckedEither) {
  auto counts = counts_reaching(1);
  counts.back() = 0;
  const auto view = to_device(counts);
  expect_thrown<OverflowError>("offset (2) is 2147483648", [&] { offsets(view, world()); });
  EXPECT_EQ(to_host(view), counts);
}

TEST(AcrossChecked, TheGlobalTotalMustFitToo) {
  auto counts = counts_reaching(1);
  counts.pop_back();
  const auto in = to_device(counts);
  const Kokkos::View<int*> out("out", 2);
  int narrow = 0;
  expect_thrown<OverflowError>("does not fit",
                               [&] { exclusive_sum(in, out, total(narrow), checked, world()); });

  std::int64_t wide = 0;
  exclusive_sum(in, out, total(wide), checked, world());
  EXPECT_EQ(wide, std::int64_t{most} + 1);
}

}  // namespace
}  // namespace ksscan::mpi_test
