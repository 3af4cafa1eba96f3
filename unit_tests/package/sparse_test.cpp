#include <gtest/gtest.h>
#include <ksscan/sparse.hpp>

#include <numeric>
#include <random>
#include <vector>

#include "../../examples/example.hpp"

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
template <class Offset>
using MatrixWith = KokkosSparse::CrsMatrix<double, int, Exec::device_type, void, Offset>;
using Matrix = MatrixWith<std::size_t>;

// Row lengths from empty to many tiles long.
std::vector<int> uneven_counts(std::mt19937& random) {
  std::vector<int> counts(random() % 200);
  for (int& count : counts) count = static_cast<int>(random() % (1u << (random() % 15)));
  return counts;
}

Matrix make_matrix(const std::vector<int>& counts, const std::vector<double>& values) {
  const auto row_map = ksscan::make_row_map<Matrix>(make_view("counts", counts));
  return Matrix("matrix", static_cast<int>(counts.size()), 1, values.size(),
                make_view("values", values), row_map, Matrix::index_type("columns", values.size()));
}

TEST(MakeRowMap, MatchesAPartialSum) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const auto counts = uneven_counts(random);
    std::vector<std::size_t> expected(counts.size() + 1);
    std::partial_sum(counts.begin(), counts.end(), expected.begin() + 1);

    std::size_t nnz = 99;
    const auto row_map =
        ksscan::make_row_map<Matrix>(Exec(), make_view("counts", counts), ksscan::total(nnz));
    EXPECT_EQ(to_vector(row_map), expected);
    EXPECT_EQ(nnz, expected.back());
  }
}

TEST(MakeRowMap, GivesOneZeroForNoRows) {
  const auto row_map = ksscan::make_row_map<Matrix>(Kokkos::View<int*>("counts", 0));
  EXPECT_EQ(to_vector(row_map), std::vector<std::size_t>{0});
}

TEST(MakeRowMap, AddsInTheOffsetType) {
  const auto counts = make_view<int>("counts", {1 << 30, 1 << 30, 1});
  EXPECT_EQ(to_vector(ksscan::make_row_map<Matrix>(counts)).back(), (std::size_t{1} << 31) + 1);
  EXPECT_THROW(ksscan::make_row_map<MatrixWith<int>>(counts, ksscan::checked),
               ksscan::OverflowError);
}

TEST(ScanRows, MatchesALoopOverEachRow) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 20; ++trial) {
    const auto counts = uneven_counts(random);
    std::vector<double> values, inclusive, exclusive, sums;
    for (const int count : counts) {
      double sum = 0;
      for (int k = 0; k < count; ++k) {
        values.push_back(static_cast<double>(random() % 100));
        exclusive.push_back(sum);
        inclusive.push_back(sum += values.back());
      }
      sums.push_back(sum);
    }

    const Matrix matrix = make_matrix(counts, values);
    const Kokkos::View<double*> out("out", values.size()), totals("totals", counts.size());
    ksscan::exclusive_scan_rows(Matrix::const_type(matrix), out, ksscan::Plus{});
    EXPECT_EQ(to_vector(out), exclusive);
    EXPECT_EQ(to_vector(matrix.values), values);

    ksscan::inclusive_scan_rows(Exec(), matrix, ksscan::Plus{}, ksscan::total(totals));
    EXPECT_EQ(to_vector(matrix.values), inclusive);
    EXPECT_EQ(to_vector(totals), sums);
  }
}

TEST(ScanRows, TakesAnyOperatorAndOptions) {
  const Matrix matrix = make_matrix({3, 0, 2}, {1, 5, 2, 4, 3});
  ksscan::inclusive_scan_rows(matrix, ksscan::Maximum{}, ksscan::reverse);
  EXPECT_EQ(to_vector(matrix.values), (std::vector<double>{5, 5, 2, 4, 3}));
}

TEST(ScanRows, AcceptsAMatrixWithoutARowMap) {
  EXPECT_NO_THROW(ksscan::inclusive_scan_rows(Matrix(), ksscan::Plus{}));
  EXPECT_NO_THROW(ksscan::exclusive_scan_rows(Matrix(), ksscan::Plus{}));
}

}  // namespace

int main(int argc, char* argv[]) {
  testing::InitGoogleTest(&argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return RUN_ALL_TESTS();
}
