// Assemble a Kokkos Kernels matrix from unordered (row, column, value) triplets.
#include <KokkosSparse_spmv.hpp>
#include <ksscan/sparse.hpp>

#include "example.hpp"

using Device = Kokkos::DefaultExecutionSpace::device_type;
using Matrix = KokkosSparse::CrsMatrix<double, int, Device>;

struct Triplet {
  int row, column;
  double value;
};

Matrix assemble(int rows, int columns, const Kokkos::View<const Triplet*>& triplets) {
  const Kokkos::View<int*> counts("counts", rows);
  Kokkos::parallel_for(
      "count", triplets.size(),
      KOKKOS_LAMBDA(int k) { Kokkos::atomic_add(&counts(triplets(k).row), 1); });

  const auto row_map = ksscan::make_row_map<Matrix>(counts);

  const Matrix::index_type entries("entries", triplets.size());
  const Matrix::values_type values("values", triplets.size());
  Kokkos::parallel_for(
      "place", triplets.size(), KOKKOS_LAMBDA(int k) {
        const Triplet t = triplets(k);
        const auto slot = row_map(t.row + 1) - Kokkos::atomic_fetch_sub(&counts(t.row), 1);
        entries(slot) = t.column;
        values(slot) = t.value;
      });
  return Matrix("assembled", rows, columns, triplets.size(), values, row_map, entries);
}

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  // 1 0 2
  // 0 0 0
  // 3 4 5
  const Matrix matrix = assemble(
      3, 3,
      make_view<Triplet>("triplets", {{2, 1, 4}, {0, 2, 2}, {2, 2, 5}, {0, 0, 1}, {2, 0, 3}}));

  const auto x = make_view<double>("x", {1, 10, 100});
  const Kokkos::View<double*> y("y", 3);
  KokkosSparse::spmv("N", 1.0, matrix, x, 0.0, y);

  show("row map", matrix.graph.row_map, {0, 2, 2, 5});
  show("A x", y, {201, 0, 543});
}
