#include <ksscan/ksscan.hpp>

#include <iostream>

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<float*> ones("ones", 100000);
  Kokkos::deep_copy(ones, 1.0f);

  float sum = 0;
  ksscan::inclusive_sum(ones, ksscan::total(sum));

  std::cout << "the sum is " << sum << '\n';
  return sum == 100000 ? 0 : 1;
}
