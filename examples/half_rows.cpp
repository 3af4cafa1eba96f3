// Sum the rows of 16-bit matrices. The sums are kept in float, so 4,096 ones end at 4,096, where
// half arithmetic would stop at 2,048 and bfloat16 at 256.
#include <ksscan/ksscan.hpp>

#include "example.hpp"

template <class T, class Layout>
void sum_rows(const std::string& name) {
  constexpr int rows = 5;
  constexpr int length = 4096;
  const Kokkos::View<T**, Layout> matrix(name, rows, length);
  Kokkos::deep_copy(matrix, T(1));

  ksscan::Plan plan;
  ksscan::inclusive_sum(matrix, ksscan::explain(plan));
  ksscan::inclusive_sum(matrix);

  const auto sums = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), matrix);
  for (int row = 0; row < rows; ++row) {
    for (int i = 0; i < length; ++i) expect(sums(row, i) == T(i + 1), name);
  }
  std::cout << name << " ends at " << sums(0, length - 1) << "; " << plan << std::endl;
}

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::cout << "on Kokkos::" << Kokkos::DefaultExecutionSpace::name() << std::endl;
  sum_rows<ksscan::BFloat16, Kokkos::LayoutRight>("bf16, LayoutRight");
  sum_rows<ksscan::BFloat16, Kokkos::LayoutLeft>("bf16, LayoutLeft");
  sum_rows<ksscan::Half, Kokkos::LayoutRight>("half, LayoutRight");
  sum_rows<ksscan::Half, Kokkos::LayoutLeft>("half, LayoutLeft");
}
