// Sample from weights by searching their running sum. With `reproducible` that sum never steps
// down, so the search is valid; an item of weight zero is never drawn; and every machine draws the
// same items.
#include <ksscan/ksscan.hpp>

#include "example.hpp"

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  constexpr int items = 1'000'000;
  constexpr int draws = 8;
  const Kokkos::View<float*> weights("weights", items);
  const Kokkos::View<float*> cdf("cdf", items);
  const Kokkos::View<int*> drawn("drawn", draws);

  // Odd items have no weight, and the others span three orders of magnitude.
  Kokkos::parallel_for(
      "weights", items,
      KOKKOS_LAMBDA(int i) { weights(i) = i % 2 == 1 ? 0 : 1 / static_cast<float>(1 + i % 997); });

  ksscan::inclusive_sum(weights, cdf, ksscan::reproducible);

  Kokkos::parallel_for(
      "draw", draws, KOKKOS_LAMBDA(int k) {
        const float uniform = static_cast<float>(2 * k + 1) / (2 * draws);  // one per stratum
        const float target = uniform * cdf(items - 1);
        int low = 0;  // ends as the first item whose sum exceeds the target
        for (int high = items - 1; low < high;) {
          const int middle = (low + high) / 2;
          if (cdf(middle) > target) high = middle;
          else low = middle + 1;
        }
        drawn(k) = low;
      });

  show("drawn", drawn, {61870, 187436, 312096, 437098, 562312, 687186, 812558, 937218});
}
