// Fill gaps with the last reading: a running max over the indices that hold one.
#include <ksscan/ksscan.hpp>

#include <cstdint>

#include "example.hpp"

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  constexpr double gap = -999;
  const auto readings = make_view<double>("readings", {7, gap, gap, 4, gap, 5});
  const Kokkos::View<double*> filled("filled", readings.size());

  ksscan::transform_inclusive_scan(
      readings.size(), KOKKOS_LAMBDA(std::int64_t i) { return readings(i) == gap ? 0 : i; },
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t last) { filled(i) = readings(last); },
      ksscan::Maximum{});

  show("filled", filled, {7, 7, 7, 4, 4, 5});
}
