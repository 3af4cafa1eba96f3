// Scan each row of a CSR matrix: the cumulative weights that a random walk samples from.
#include <ksscan/ksscan.hpp>

#include "example.hpp"

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto row_map = make_view<int>("row_map", {0, 2, 2, 5});
  const auto weights = make_view<double>("weights", {1, 2, 4, 3, 1});
  const Kokkos::View<double*> row_sums("row_sums", 3);

  ksscan::inclusive_sum(weights, ksscan::segments(row_map), ksscan::total(row_sums));

  show("cumulative weights", weights, {1, 3, 4, 7, 8});
  show("row sums", row_sums, {3, 0, 8});
}
