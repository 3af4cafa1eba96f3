// Implicit vertical diffusion: a tridiagonal solve down each column of an atmosphere. Once the
// matrix is factored, the two sweeps of Thomas's algorithm are linear recurrences.
#include <ksscan/ksscan.hpp>

#include "example.hpp"

constexpr int columns = 500;
constexpr int levels = 72;

using Field = Kokkos::View<double**>;  // column, level
using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

// The exchange between levels k - 1 and k. Nothing crosses the top or the ground.
KOKKOS_FUNCTION double mixing(int column, int k) {
  return k == 0 || k == levels ? 0 : 0.5 + (column + 3 * k) % 7;
}

// Row k of a column's matrix is (-mixing(k), diagonal(k), -mixing(k + 1)).
KOKKOS_FUNCTION double diagonal(int column, int k) {
  return 1 + mixing(column, k) + mixing(column, k + 1);
}

KOKKOS_FUNCTION double temperature(int column, int k) { return 220 + k + column * k % 11; }

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Field pivot("pivot", columns, levels), x("x", columns, levels);
  const Field down("down", columns, levels), up("up", columns, levels);

  Kokkos::parallel_for(
      "factor", columns, KOKKOS_LAMBDA(int c) {
        for (int k = 0; k < levels; ++k) {
          pivot(c, k) = diagonal(c, k) - (k > 0 ? mixing(c, k) * up(c, k - 1) : 0);
          down(c, k) = mixing(c, k) / pivot(c, k);
          up(c, k) = mixing(c, k + 1) / pivot(c, k);
        }
      });

  // Each further right-hand side needs only these three steps.
  Kokkos::parallel_for(
      "scale", Cells({0, 0}, {columns, levels}),
      KOKKOS_LAMBDA(int c, int k) { x(c, k) = temperature(c, k) / pivot(c, k); });
  ksscan::recurrence(down, x, x);
  ksscan::recurrence(up, x, x, ksscan::reverse);

  double worst = 0;
  Kokkos::parallel_reduce(
      "residual", Cells({0, 0}, {columns, levels}),
      KOKKOS_LAMBDA(int c, int k, double& largest) {
        const double above = k > 0 ? mixing(c, k) * x(c, k - 1) : 0;
        const double below = k + 1 < levels ? mixing(c, k + 1) * x(c, k + 1) : 0;
        const double residual = diagonal(c, k) * x(c, k) - above - below - temperature(c, k);
        largest = Kokkos::max(largest, Kokkos::isnan(residual) ? 1 : Kokkos::abs(residual));
      },
      Kokkos::Max<double>(worst));
  std::cout << "largest residual: " << worst << " K\n";
  expect(worst < 1e-9, "the residual");
}
