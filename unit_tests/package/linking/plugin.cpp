// A shared library that holds a scan, and a static ksscan too.
#include <ksscan/scan.hpp>

extern "C" int count_to(int n) {
  const Kokkos::View<int*> ones("ones", n);
  Kokkos::deep_copy(ones, 1);
  int sum = 0;
  ksscan::inclusive_sum(ones, ksscan::total(sum));
  return sum;
}
