// Turn the number of particles in each cell into offsets, and size an array from the total.
#include <ksscan/ksscan.hpp>

#include "example.hpp"

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto counts = make_view<int>("counts", {3, 0, 2, 4});
  const Kokkos::View<int*> first("first", counts.size() + 1);

  int particles = 0;
  ksscan::offsets(counts, first, ksscan::total(particles), ksscan::checked);
  const Kokkos::View<double*> mass("mass", particles);

  show("first particle of each cell", first, {0, 3, 3, 5, 9});
  expect(mass.size() == 9, "the number of particles");
}
