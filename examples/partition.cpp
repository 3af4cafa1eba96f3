// Cut a weighted list into parts of equal weight, as a load balancer does along a space-filling
// curve.
#include <ksscan/ksscan.hpp>

#include "example.hpp"

void partition(const Kokkos::View<int*>& weights, int parts) {
  const int n = weights.extent_int(0);
  const Kokkos::View<std::int64_t*> before("before", n + 1);
  ksscan::offsets(weights, before);

  // An item goes to the part that holds its middle. A part may stay empty beside a heavy item.
  const Kokkos::View<int*> starts("starts", parts + 1);
  const Kokkos::View<int*> part_of("part_of", n);
  ksscan::group_by(
      n, KOKKOS_LAMBDA(int i) { return (before(i) + before(i + 1)) * parts / (2 * before(n) + 1); },
      starts, KOKKOS_LAMBDA(int, int){});  // the items are in order already
  ksscan::expand(starts, part_of);

  const Kokkos::View<int*> loads("loads", parts);
  ksscan::reduce(weights, loads, ksscan::Plus{}, ksscan::segments(starts));

  show("starts", starts, {0, 3, 5, 10});
  show("part of each item", part_of, {0, 0, 0, 1, 1, 2, 2, 2, 2, 2});
  show("loads", loads, {10, 11, 9});
}

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  partition(make_view<int>("weights", {4, 1, 5, 9, 2, 1, 3, 1, 2, 2}), 3);
}
