// The arrays that calls take in place of a View.
#include <Kokkos_DynRankView.hpp>
#include <Kokkos_OffsetView.hpp>

#include "support/views.hpp"

namespace ksscan::test {
namespace {

using Dynamic = Kokkos::DynRankView<int, Kokkos::LayoutRight>;

TEST(DynRankViews, AreScannedAtTheirRunTimeRank) {
  const auto values = to_device<int>({1, 2, 3, 4, 5, 6});
  const auto totals = filled(2, 0);
  inclusive_sum(Dynamic(values.data(), 2, 3), total(Dynamic(totals.data(), 2)));
  EXPECT_TRUE(holds(values, {1, 3, 6, 4, 9, 15}));
  EXPECT_TRUE(holds(totals, {6, 15}));

  const auto out = filled(6, 0);
  const auto starts = to_device<int>({0, 2, 6});
  inclusive_sum(Dynamic(values.data(), 6), out, segments(Dynamic(starts.data(), 3)));
  EXPECT_TRUE(holds(out, {1, 4, 6, 10, 19, 34}));
}

TEST(DynRankViews, OfTheWrongRankThrow) {
  const Dynamic matrix("matrix", 2, 1);
  const auto two = filled(2, 0, "two");
  EXPECT_EQ(thrown_by([&] { inclusive_sum(matrix, two); }),
            R"(ksscan::inclusive_sum: out "two" has extents (2) but needs (2, 1), )"
            R"(as in "matrix" has (2, 1))");
  EXPECT_EQ(thrown_by([&] { inclusive_sum(two, segments(matrix)); }),
            R"(ksscan::inclusive_sum: segments "matrix" has rank 2 but needs rank 1)");
  EXPECT_EQ(thrown_by([&] { select_indices(2, two, matrix); }),
            R"(ksscan::select_indices: out "matrix" has rank 2 but needs rank 1)");
  EXPECT_EQ(thrown_by([&] { inclusive_sum(Dynamic("cell")); }),
            R"(ksscan::inclusive_sum: axis -1 is out of range for in "cell" of rank 0)");
}

TEST(OffsetViews, AreScannedFromTheirFirstIndex) {
  const auto values = to_device<int>({1, 2, 3});
  const Kokkos::Experimental::OffsetView<int*> shifted(values, {-1});
  inclusive_sum(shifted);
  EXPECT_TRUE(holds(values, {1, 3, 6}));
}

TEST(OffsetViews, AreStillFunctionsOfTheIndex) {
  const Kokkos::Experimental::OffsetView<int*> mask(to_device<int>({1, 0, 1}), {4});
  const auto out = filled(2, 0);
  select_indices(std::pair(4, 7), mask, out);
  EXPECT_TRUE(holds(out, {4, 6}));
}

// As the arrays of applications, which give a View's members meanings of their own.
struct Field : Kokkos::View<int*> {
  explicit Field(const Kokkos::View<int*>& view) : Kokkos::View<int*>(view) {}

  static constexpr const char* data = "temperature";
  static constexpr int extent = 0;
};

TEST(DerivedViews, AreScannedAsTheirBase) {
  static_assert(Field::data[0] == 't' && Field::extent == 0);
  const auto values = to_device<int>({1, 2, 3});
  const auto out = filled(4, 9);
  offsets(Field(values), Field(out));
  EXPECT_TRUE(holds(out, {0, 1, 3, 6}));
}

struct ScanInATeam {
  Dynamic in;
  Kokkos::Experimental::OffsetView<int*> out;

  KOKKOS_FUNCTION void operator()(const Kokkos::TeamPolicy<>::member_type& team) const {
    inclusive_sum(team, in, out);
  }
};

TEST(DerivedViews, AndDynRankViewsWorkInATeam) {
  const auto in = to_device<int>({1, 2, 3});
  const auto out = filled(3, 0);
  Kokkos::parallel_for(Kokkos::TeamPolicy<>(1, 1), ScanInATeam{Dynamic(in.data(), 3), {out, {7}}});
  EXPECT_TRUE(holds(out, {1, 3, 6}));
}

#if defined(KOKKOS_ENABLE_IMPL_MDSPAN)
TEST(Mdspans, MayHaveAnyStridedLayout) {
  using Extents = Kokkos::dextents<int, 2>;
  const auto in = to_device<int>({1, 2, 3, 4, 5, 6});
  const auto out = filled(8, 0);
  const Kokkos::layout_stride::mapping<Extents> padded(Extents(2, 3), std::array{4, 1});
  inclusive_sum(Kokkos::mdspan<const int, Extents, Kokkos::layout_left>(in.data(), 2, 3),
                Kokkos::mdspan<int, Extents, Kokkos::layout_stride>(out.data(), padded));
  EXPECT_TRUE(holds(out, {1, 4, 9, 0, 2, 6, 12, 0}));
}
#endif

}  // namespace
}  // namespace ksscan::test
