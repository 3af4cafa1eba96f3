// Integrate columns from the bottom: the height of each layer's top, from the layers' thickness
// and each column's surface height. Level 0 is the top, as in most atmosphere models.
#include <ksscan/ksscan.hpp>

#include "example.hpp"

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto surface = make_view<double>("surface", {0, 1500});
  const Kokkos::View<double**> thickness("thickness", 2, 3);  // column, level
  const Kokkos::View<double**> height("height", 2, 3);
  Kokkos::deep_copy(thickness, 100.0);

  ksscan::inclusive_sum(thickness, height, ksscan::reverse, ksscan::init(surface));

  show("over the sea", Kokkos::subview(height, 0, Kokkos::ALL), {300, 200, 100});
  show("over a mountain", Kokkos::subview(height, 1, Kokkos::ALL), {1800, 1700, 1600});
}
