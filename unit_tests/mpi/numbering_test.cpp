// Selections and offsets of a function across ranks, and the collectives that integers take.
#include <gtest/gtest.h>

#include <limits>

#include "pieces.hpp"

namespace {
int gathers = 0;
}

// MPI's profiling interface lets a program count its calls. A gather's bytes grow with the ranks.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int MPI_Allgather(const void* from, int sent, MPI_Datatype type, void* to, int received,
                  MPI_Datatype to_type, MPI_Comm comm) {
  ++gathers;
  return PMPI_Allgather(from, sent, type, to, received, to_type, comm);
}

namespace ksscan::mpi_test {
namespace {

struct Number {
  Kokkos::View<int*> ids;

  KOKKOS_FUNCTION void operator()(int slot, int i) const { ids(i) = slot; }
};

TEST(AcrossNumbering, ContinuesThroughTheRanksWithoutGathering) {
  std::mt19937 random(33);
  gathers = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const Span span = random_span(random, trial < 4 ? 9000 : 300);
    const bool backwards = trial % 2 == 1;
    const auto counts = test::tabulate<int>(span.length, [&](auto /*i*/) { return random() % 3; });
    std::vector<int> ids(span.length, -1);
    std::vector<int> starts{0};
    int next = 7;
    for (int k = 0; k < span.length; ++k) {
      const int i = backwards ? span.length - 1 - k : k;
      if (counts[i] != 0) ids[i] = next++;
      starts.push_back(starts.back() + counts[k]);
    }
    const auto own = to_device(part(counts, span));

    const Number number{test::filled(span.size(), -1)};
    int end = 0;
    compact(span.size(), own, number,
            init(my_rank() == (backwards ? rank_count() - 1 : 0) ? 7 : 99), reverse(backwards),
            total(end), world());
    EXPECT_EQ(to_host(number.ids), part(ids, span));
    EXPECT_EQ(end, next);

    const auto out = test::filled(next, -1);
    select_indices(span.size(), own, out, init(7), reverse(backwards), world());
    std::vector<int> wanted(next, -1);
    for (int i = span.begin; i < span.end; ++i) {
      if (ids[i] >= 0) wanted[ids[i]] = i - span.begin;
    }
    EXPECT_EQ(to_host(out), wanted);

    const auto row_map = test::filled(span.size() + 1, -1);
    offsets(span.size(), own, row_map, total(end), world());
    EXPECT_EQ(to_host(row_map), part(starts, {span.begin, span.end + 1}));
    EXPECT_EQ(end, starts.back());

    const Kokkos::View<int> sum("sum");
    reduce(own, sum, Plus{}, world());
    EXPECT_TRUE(test::holds(sum, {starts.back()}));
  }
  EXPECT_EQ(gathers, 0);
}

TEST(AcrossNumbering, OneRanksMistakeStopsAll) {
  const auto ones = test::filled(2, 1);
  const auto thrown = [&](int n, int room) {
    return test::thrown_by(
        [&] { select_indices(n, ones, test::filled(room, 0), init(0), reverse(false), world()); });
  };
  EXPECT_NE(thrown(2, 2 * rank_count() - 1).find("slots, but the selection needs"),
            std::string::npos);
  EXPECT_NE(thrown(is_last_rank() ? -1 : 2, 99).find("n is -1"), std::string::npos);
  int end = 0;
  EXPECT_THROW(offsets(2, ones, test::filled(is_last_rank() ? 2 : 3, 0), total(end), world()),
               Error);
  EXPECT_THROW(compact(2, ones, Number{test::filled(2, 0)},
                       init(std::numeric_limits<int>::max() - 2 * rank_count() + 1), reverse(false),
                       total(end), world()),
               OverflowError);
}

}  // namespace
}  // namespace ksscan::mpi_test
