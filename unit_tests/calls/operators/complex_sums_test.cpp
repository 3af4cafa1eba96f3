// Sums of complex numbers, whose parts a CPU scans as two real lines.
#include <cmath>
#include <utility>

#include "support/tensor.hpp"

namespace ksscan::test {
namespace {

TEST(ComplexSums, KeepTheirPartsApartInInitsAndTotals) {
  using Number = Kokkos::complex<float>;
  for_random_scans(false, [](const TensorScan& scan, std::mt19937& random) {
    const auto part = [&] { return static_cast<float>(random() % 19) - 9; };
    const auto draw = [&] { return Number{part(), part()}; };
    Tensor<Number> in(scan.extents, scan.layout, draw);
    Tensor<Number> out(scan.extents, scan.layout.or_another(random), draw);
    Tensor<Number> seeds(scan.ends(), scan.layout, draw);
    Tensor<Number> totals(scan.ends(), scan.layout, draw);
    exclusive_sum(in.view(), out.view(), axis(scan.axis), reverse(scan.reverse),
                  init(seeds.view_without(scan.axis)), total(totals.view_without(scan.axis)));

    scan.for_each_segment([&](const Extents& end, const std::vector<Extents>& elements) {
      Number sum = seeds[end];
      for (const Extents& at : elements) out[at] = std::exchange(sum, sum + in[at]);
      totals[end] = sum;
    });
    EXPECT_TRUE(out.agrees());
    EXPECT_TRUE(totals.agrees());
  });
}

TEST(ComplexSums, OfOneLongLineStartFromItsFirstElement) {
  using Number = Kokkos::complex<double>;
  const Index n = sized(300'000);
  const auto line = filled(n, Number(2, -0.0));
  inclusive_sum(line);
  const auto sums = to_host(line);
  for (Index k = 0; k < n; ++k) {
    ASSERT_EQ(sums[k].real(), 2.0 * static_cast<double>(k + 1)) << k;
    ASSERT_TRUE(std::signbit(sums[k].imag())) << k;
  }
}

}  // namespace
}  // namespace ksscan::test
