// Errors that only show at run time. Each is thrown before anything is written.
#include <set>

#include "support/views.hpp"

namespace ksscan::test {
namespace {

using Matrix = Kokkos::View<int**, Kokkos::LayoutRight>;
using Strided = Kokkos::View<int*, Kokkos::LayoutStride>;

static_assert(std::derived_from<Error, std::runtime_error>);
static_assert(std::derived_from<OverflowError, Error>);

class Errors : public testing::Test {
 protected:
  void SetUp() override { Kokkos::deep_copy(matrix, 1); }

  void TearDown() override {
    EXPECT_TRUE(holds(four, std::vector(4, 1)));
    EXPECT_TRUE(holds(five, std::vector(5, 1)));
    EXPECT_TRUE(holds(matrix, std::vector(6, 1)));
  }

  Kokkos::View<int*> four = filled(4, 1, "four");
  Kokkos::View<int*> five = filled(5, 1, "five");
  Matrix matrix{"matrix", 2, 3};
};

TEST_F(Errors, UnequalExtents) {
  EXPECT_EQ(
      thrown_by([&] { inclusive_sum(four, five); }),
      R"(ksscan::inclusive_sum: out "five" has extents (5) but needs (4), as in "four" has (4))"
      "; pass Kokkos::subview(out, std::pair(0, 4))");
  EXPECT_EQ(
      thrown_by([&] { exclusive_sum(Matrix("tall", 3, 2), matrix); }),
      R"(ksscan::exclusive_sum: out "matrix" has extents (2, 3) but needs (3, 2), as in "tall" has (3, 2))");
}

TEST_F(Errors, OffsetsWithoutTheExtraSlot) {
  EXPECT_EQ(thrown_by([&] { offsets(five, four); }),
            R"(ksscan::offsets: out "four" has extents (4) but needs (6), as in "five" has (5))");
  EXPECT_EQ(
      thrown_by([&] { offsets(filled(0, 0, "none")); }),
      R"(ksscan::offsets: in "none" has extents (0), but offsets need at least one element along axis 0)");
}

TEST_F(Errors, BadAxis) {
  for (const int k : {2, -3}) {
    EXPECT_EQ(thrown_by([&] { inclusive_sum(matrix, axis(k)); }),
              "ksscan::inclusive_sum: axis " + std::to_string(k) +
                  R"( is out of range for in "matrix" of rank 2)");
  }
}

TEST_F(Errors, InitOrTotalForOtherLines) {
  EXPECT_EQ(
      thrown_by([&] { inclusive_sum(matrix, init(four)); }),
      R"(ksscan::inclusive_sum: init "four" has extents (4) but needs (2), as in "matrix" has (2, 3))"
      "; pass Kokkos::subview(init, std::pair(0, 2))");
  EXPECT_EQ(
      thrown_by([&] { inclusive_sum(matrix, total(four), axis(0)); }),
      R"(ksscan::inclusive_sum: total "four" has extents (4) but needs (3), as in "matrix" has (2, 3))"
      "; pass Kokkos::subview(total, std::pair(0, 3))");
}

TEST_F(Errors, ScalarTotalOfSeveralLines) {
  int sum = 99;
  EXPECT_EQ(
      thrown_by([&] { inclusive_sum(matrix, total(sum)); }),
      R"(ksscan::inclusive_sum: a scalar total needs a single line, but in "matrix" with extents (2, 3) has 2)");
  EXPECT_EQ(sum, 99);
}

// With `explain`, since arguments are checked then too and no kernels need compiling.
TEST_F(Errors, SegmentsOrKeysOfTheWrongSize) {
  Plan plan;
  EXPECT_EQ(
      thrown_by([&] { inclusive_sum(four, keys(five), explain(plan)); }),
      R"(ksscan::inclusive_sum: keys "five" has extents (5) but needs (4), as in "four" has (4))"
      "; pass Kokkos::subview(keys, std::pair(0, 4))");
  const auto scan = [&](const std::vector<int>& starts) {
    return thrown_by([&] {
      inclusive_sum(four, segments(to_device(starts, "rows")), total(five), explain(plan));
    });
  };
  EXPECT_EQ(
      scan({}),
      R"(ksscan::inclusive_sum: segments "rows" has extents (0), but offsets need at least one element along axis 0)");
  EXPECT_EQ(
      scan({0, 1, 4}),
      R"(ksscan::inclusive_sum: total "five" has extents (5) but needs (2), as segments "rows" has (3))"
      "; pass Kokkos::subview(total, std::pair(0, 2))");
}

TEST_F(Errors, PartialOverlap) {
  const auto scan = [](const auto& in, const auto& out) {
    return thrown_by([&] { inclusive_sum(in, out); });
  };
  const std::string shifted =
      R"(ksscan::inclusive_sum: in "five" and out "five" overlap: their extents are (4) and (4), and they start 4 bytes apart)";
  EXPECT_EQ(scan(slice(five, 0, 4), slice(five, 1, 5)), shifted);
  EXPECT_EQ(scan(slice(five, 1, 5), slice(five, 0, 4)), shifted);

  const Kokkos::View<int**, Kokkos::LayoutLeft> transposed(matrix.data(), 2, 3);
  EXPECT_EQ(
      scan(transposed, matrix),
      R"(ksscan::inclusive_sum: in and out "matrix" overlap: their extents are (2, 3) and (2, 3), and they start 0 bytes apart)");
}

TEST_F(Errors, ATotalOrInitInsideTheOutput) {
  const Kokkos::View<int> last(four.data() + 3);
  EXPECT_EQ(
      thrown_by([&] { inclusive_sum(four, total(last)); }),
      R"(ksscan::inclusive_sum: out "four" and total overlap: their extents are (4) and (), and they start 12 bytes apart)");
  EXPECT_EQ(
      thrown_by([&] { inclusive_sum(four, init(last)); }),
      R"(ksscan::inclusive_sum: init and out "four" overlap: their extents are () and (4), and they start 12 bytes apart)");
}

struct Always {
  KOKKOS_FUNCTION bool operator()(Index /*i*/) const { return true; }
};

TEST_F(Errors, ATotalInsideASelection) {
  const Kokkos::View<int> first(four.data());
  EXPECT_EQ(
      thrown_by([&] { select_indices(4, Always{}, four, total(first)); }),
      R"(ksscan::select_indices: out "four" and total overlap: their extents are (4) and (), and they start 0 bytes apart)");
}

TEST_F(Errors, AViewThatLacksIndicesOfTheRange) {
  EXPECT_EQ(
      thrown_by([&] { select_indices(5, four, five); }),
      R"(ksscan::select_indices: predicate "four" has the indices from 0 to 4, but the range is from 0 to 5)");
  EXPECT_EQ(
      thrown_by([&] { select_indices(std::pair(-1, 2), four, five); }),
      R"(ksscan::select_indices: predicate "four" has the indices from 0 to 4, but the range is from -1 to 2)");
}

TEST_F(Errors, APredicateInsideItsSelection) {
  EXPECT_EQ(
      thrown_by([&] { select_indices(4, four, four, reverse); }),
      R"(ksscan::select_indices: predicate "four" and out "four" overlap: their extents are (4) and (4), and they start 0 bytes apart)");
  Plan plan;
  select_indices(std::pair(2, 4), four, slice(four, 0, 2), explain(plan));  // not what it reads
}

struct TakesInt {
  KOKKOS_FUNCTION int operator()(int /*i*/) const { return 0; }
};
template <class First, class Second>
struct TakesTwo {
  KOKKOS_FUNCTION void operator()(First /*first*/, Second /*second*/) const {}
};

TEST_F(Errors, AParameterThatCannotHoldTheIndices) {
  constexpr Index far = Index{1} << 31;
  const std::pair beyond(far - 1, far + 1);
  Plan plan;
  const auto select = [&](const auto& range, const auto& predicate, const auto& emit) {
    return thrown_by([&] { compact(range, predicate, emit, explain(plan)); });
  };
  EXPECT_EQ(
      select(beyond, TakesInt{}, TakesTwo<Index, Index>{}),
      "ksscan::compact: the range from 2147483647 to 2147483649 does not fit the parameter of "
      "predicate, whose range is [-2147483648, 2147483647]");
  EXPECT_EQ(select(far, TakesInt{}, TakesTwo<int, int>{}), "nothing was thrown");
  EXPECT_EQ(select(beyond, Always{}, TakesTwo<int, std::size_t>{}), "nothing was thrown");
  EXPECT_NE(select(beyond, Always{}, TakesTwo<Index, const int&>{}), "nothing was thrown");
  EXPECT_NE(select(far + 1, Always{}, TakesTwo<int, std::size_t>{}), "nothing was thrown");
  EXPECT_THROW(
      transform_inclusive_scan(beyond, Always{}, TakesTwo<int, int>{}, Plus{}, explain(plan)),
      Error);
}

TEST_F(Errors, AViewThatWasNeverAllocated) {
  const Kokkos::View<int> none;
  EXPECT_EQ(thrown_by([&] { inclusive_sum(four, init(none)); }),
            "ksscan::inclusive_sum: init was never allocated");
  EXPECT_EQ(thrown_by([&] { inclusive_sum(four, total(none)); }),
            "ksscan::inclusive_sum: total was never allocated");
  Plan plan;
  const auto reals = filled(4, 1.0F);
  EXPECT_EQ(thrown_by([&] { recurrence(none, reals, reals, explain(plan)); }),
            "ksscan::recurrence: a was never allocated");
}

TEST_F(Errors, ScratchInsideAnotherView) {
  const Kokkos::View<char*> bytes(reinterpret_cast<char*>(four.data()) + 15, 1);
  EXPECT_EQ(
      thrown_by([&] { inclusive_sum(slice(five, 0, 4), four, scratch(bytes)); }),
      R"(ksscan::inclusive_sum: scratch and out "four" overlap: their extents are (1) and (4), and they start 15 bytes apart)");
}

TEST_F(Errors, AnOutputThatOverlapsItself) {
  Kokkos::LayoutStride broadcast(4, 0);
  const Strided repeated(five.data(), broadcast);
  EXPECT_EQ(thrown_by([&] { inclusive_sum(four, repeated); }),
            "ksscan::inclusive_sum: out overlaps itself: axis 0 has stride 0");
}

TEST_F(Errors, TooLittleOrScatteredScratch) {
  const auto values = filled(sized(1'000'000), 1);
  Plan plan;
  const auto restart = keys(values);
  inclusive_sum(values, restart, sequential, explain(plan));
  ASSERT_GT(plan.scratch_bytes, 0U);

  const Kokkos::View<std::byte*> bytes("bytes", plan.scratch_bytes - 1);
  EXPECT_EQ(thrown_by([&] { inclusive_sum(values, restart, sequential, scratch(bytes)); }),
            R"(ksscan::inclusive_sum: scratch "bytes" has )" + std::to_string(bytes.size()) +
                " bytes but needs " + std::to_string(plan.scratch_bytes));
  const Kokkos::View<std::byte*, Kokkos::LayoutStride> scattered(bytes.data(),
                                                                 Kokkos::LayoutStride(9, 2));
  EXPECT_EQ(thrown_by([&] { inclusive_sum(values, scratch(scattered)); }),
            "ksscan::inclusive_sum: scratch must be contiguous, but has stride 2");
  EXPECT_TRUE(holds(values, std::vector(sized(1'000'000), 1)));
}

// Boxes of different types and layouts in one buffer, against the sets of their bytes.
TEST(Overlap, OfTwoViewsIsFoundExactly) {
  const auto memory = filled(1000, 0);
  int overlaps = 0;
  for (Index seed = 0; seed < 5000; ++seed) {
    const auto draw = [&](int k, int bound) { return 1 + hash(seed, k) % bound; };
    const std::size_t rows = draw(0, 5), columns = draw(1, 5), step = draw(2, 6);
    const Kokkos::View<short**, Kokkos::LayoutStride> in(
        reinterpret_cast<short*>(memory.data()) + draw(3, 80),
        Kokkos::LayoutStride(rows, draw(4, 40), columns, draw(5, 12)));
    const Kokkos::View<int**, Kokkos::LayoutStride> out(
        memory.data() + draw(6, 40),
        Kokkos::LayoutStride(rows, step, columns, rows * step + draw(7, 5)));
    bool shared = false;
    for (std::size_t a = 0; a < rows * columns; ++a) {
      for (std::size_t b = 0; b < rows * columns; ++b) {
        const short* const read =
            in.data() + a / columns * in.stride(0) + a % columns * in.stride(1);
        const int* const written =
            out.data() + b / columns * out.stride(0) + b % columns * out.stride(1);
        const auto gap = read - reinterpret_cast<const short*>(written);
        shared |= gap == 0 || gap == 1;
      }
    }
    overlaps += shared;
    Plan plan;
    const std::string thrown = thrown_by([&] { inclusive_sum(in, out, explain(plan)); });
    ASSERT_EQ(thrown != "nothing was thrown", shared) << "seed " << seed << ": " << thrown;
  }
  EXPECT_GT(overlaps, 500);
}

TEST(Overlap, OfLargeViewsIsDecidedToo) {
  const auto memory = filled(1, 0);
  constexpr Index n = 100'000'000;
  const auto overlap = [&](Index first, Index step, Index other_first, Index other_step) {
    const auto line = [&](Index from, Index stride) {
      return Strided(reinterpret_cast<int*>(reinterpret_cast<std::uintptr_t>(memory.data()) +
                                            from * sizeof(int)),
                     Kokkos::LayoutStride(n, stride));
    };
    Plan plan;
    return thrown_by(
        [&] { inclusive_sum(line(first, step), line(other_first, other_step), explain(plan)); });
  };
  EXPECT_TRUE(overlap(n, 1, 3, n)
                  .starts_with("ksscan::inclusive_sum: in and out overlap"));  // row 1, column 3
  EXPECT_EQ(overlap(0, 6, 1, 10), "nothing was thrown");
  EXPECT_EQ(overlap(0, n, 1, n), "nothing was thrown");
}

// Every layout of a small box, against the set of its addresses.
TEST(Overlap, OfAViewWithItselfIsFoundExactly) {
  const auto memory = filled(1, 0);
  for (Index seed = 0; seed < 3000; ++seed) {
    const auto draw = [&](int k, int bound) { return 1 + hash(seed, k) % bound; };
    const Kokkos::LayoutStride layout(draw(0, 4), draw(1, 12), draw(2, 4), draw(3, 12), draw(4, 3),
                                      draw(5, 30));
    const Kokkos::View<int***, Kokkos::LayoutStride> view(memory.data(), layout);
    std::set<std::size_t> offsets{0};
    for (int axis = 0; axis < 3; ++axis) {
      for (const std::size_t offset : std::set(offsets)) {
        for (std::size_t k = 0; k < view.extent(axis); ++k)
          offsets.insert(offset + k * view.stride(axis));
      }
    }
    Plan plan;
    const std::string thrown = thrown_by([&] { inclusive_sum(view, explain(plan)); });
    ASSERT_EQ(thrown.find("overlaps itself") != std::string::npos, offsets.size() < view.size())
        << "seed " << seed << ": " << thrown;
  }
}

}  // namespace
}  // namespace ksscan::test
