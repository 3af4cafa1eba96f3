// Assemble a Kokkos Kernels matrix from unordered (row, column, value) triplets, summing
// duplicates. Nothing depends on the order of atomics, so every run gives the same bits.
#include <KokkosSparse_SortCrs.hpp>
#include <KokkosSparse_Utils.hpp>
#include <ksscan/ksscan.hpp>
#include <ksscan/sparse.hpp>

#include <random>

#include "example.hpp"

using Device = Kokkos::DefaultExecutionSpace::device_type;
using Matrix = KokkosSparse::CrsMatrix<double, int, Device>;
using RowMap = Matrix::row_map_type::non_const_type;

struct Triplet {
  int row, column;
  double value;
};

// The transpose of the matrix, with the triplets of each of its rows in their given order.
Matrix by_column(int rows, int columns, const Kokkos::View<const Triplet*>& triplets) {
  const int n = triplets.extent_int(0);
  const RowMap row_map("row_map", columns + 1);
  const Matrix::index_type entries("entries", n);
  const Matrix::values_type values("values", n);
  ksscan::group_by(
      n, KOKKOS_LAMBDA(int k) { return triplets(k).column; }, row_map,
      KOKKOS_LAMBDA(int slot, int k) {
        entries(slot) = triplets(k).row;
        values(slot) = triplets(k).value;
      });
  return Matrix("by_column", columns, rows, n, values, row_map, entries);
}

// As group_by is stable, each row of the result is sorted.
Matrix transposed(const Matrix& a) {
  const auto n = static_cast<int>(a.nnz());
  const Matrix::index_type row_of("row_of", n);
  ksscan::expand(a.graph.row_map, row_of);

  const RowMap row_map("row_map", a.numCols() + 1);
  const Matrix::index_type entries("entries", n);
  const Matrix::values_type values("values", n);
  ksscan::group_by(
      n, a.graph.entries, row_map, KOKKOS_LAMBDA(int slot, int k) {
        entries(slot) = row_of(k);
        values(slot) = a.values(k);
      });
  return Matrix("transposed", a.numCols(), a.numRows(), n, values, row_map, entries);
}

// The rows must be sorted, so that duplicates are runs of equal (row, column).
Matrix with_duplicates_summed(const Matrix& a) {
  const auto n = static_cast<int>(a.nnz());
  const Matrix::index_type row_of("row_of", n);
  ksscan::expand(a.graph.row_map, row_of);

  const Matrix::index_type rows("rows", n);
  const Matrix::index_type columns("columns", n);
  const Matrix::values_type sums("sums", n);
  int nnz = 0;
  ksscan::reduce_by_key(
      n, KOKKOS_LAMBDA(int k) { return Kokkos::pair(row_of(k), a.graph.entries(k)); }, a.values,
      KOKKOS_LAMBDA(int run, int first, double sum) {
        rows(run) = row_of(first);
        columns(run) = a.graph.entries(first);
        sums(run) = sum;
      },
      ksscan::Plus{}, ksscan::total(nnz));

  const RowMap row_map("row_map", a.numRows() + 1);
  ksscan::group_by(nnz, rows, row_map, KOKKOS_LAMBDA(int, int){});  // they are in order already
  const std::pair used(0, nnz);
  return Matrix("assembled", a.numRows(), a.numCols(), nnz, Kokkos::subview(sums, used), row_map,
                Kokkos::subview(columns, used));
}

Matrix assemble(int rows, int columns, const std::vector<Triplet>& triplets) {
  const Matrix unsorted = by_column(rows, columns, make_view("triplets", triplets));
  const Matrix matrix = with_duplicates_summed(transposed(unsorted));

  const Matrix theirs =
      KokkosSparse::sort_and_merge_matrix(KokkosSparse::Impl::transpose_matrix(unsorted));
  expect(to_vector(matrix.graph.row_map) == to_vector(theirs.graph.row_map) &&
             to_vector(matrix.graph.entries) == to_vector(theirs.graph.entries) &&
             to_vector(matrix.values) == to_vector(theirs.values),
         "the matrix that Kokkos Kernels gives");
  return matrix;
}

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  // 1 0 2
  // 0 0 0
  // 3 4 5
  const Matrix matrix =
      assemble(3, 3, {{2, 1, 4}, {0, 2, 2}, {2, 2, 6}, {0, 0, 1}, {2, 0, 3}, {2, 2, -1}});
  show("row map", matrix.graph.row_map, {0, 2, 2, 5});
  show("columns", matrix.graph.entries, {0, 2, 0, 1, 2});
  show("values", matrix.values, {1, 2, 3, 4, 5});

  std::minstd_rand random(1);
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  std::vector<Triplet> many(20'000);
  for (Triplet& triplet : many) triplet = {below(300), below(200), static_cast<double>(below(9))};
  assemble(300, 200, many);
}
