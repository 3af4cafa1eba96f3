// Compact a list: find the particles that still have energy.
#include <ksscan/ksscan.hpp>

#include <cstdint>

#include "example.hpp"

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto energy = make_view<double>("energy", {1.5, 0, 0, 2.5, 0.5, 0});
  const Kokkos::View<int*> alive("alive", energy.size());

  int count = 0;
  ksscan::select_indices(
      energy.size(), KOKKOS_LAMBDA(std::int64_t i) { return energy(i) > 0; }, alive,
      ksscan::total(count));

  show("alive", Kokkos::subview(alive, Kokkos::pair(0, count)), {0, 3, 4});
}
