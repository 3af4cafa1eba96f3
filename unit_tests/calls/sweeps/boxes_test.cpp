// Sums over the interiors of arrays of rank 3, whose rows start at any address.
#include "support/bracketing.hpp"
#include "support/tensor.hpp"

namespace ksscan::test {
namespace {

// Compares the sum with `options` against scan_line(values), in place or in another layout.
template <class T, class Draw, class ScanLine, class... Options>
void check_boxes(Draw draw, ScanLine scan_line, Options... options) {
  for_random_scans(false, [&](const TensorScan& scan, std::mt19937& random) {
    Tensor<T> in(scan.extents, scan.layout, [&] { return draw(random); });
    Tensor<T> other(scan.extents, scan.layout.or_another(random), [] { return 99; });
    Tensor<T>& out = random() % 4 == 0 ? in : other;
    inclusive_sum(in.view(), out.view(), axis(scan.axis), reverse(scan.reverse), options...);

    std::vector<impl::widened_t<T>> values;
    scan.for_each_segment([&](const Extents& /*end*/, const std::vector<Extents>& line) {
      values.clear();
      for (const Extents& at : line) values.push_back(in[at]);
      scan_line(values);
      for (std::size_t i = 0; i < line.size(); ++i) out[line[i]] = values[i];
    });
    EXPECT_TRUE(out.agrees());
  });
}

constexpr auto left_to_right = [](auto& x) {
  for (std::size_t i = 1; i < x.size(); ++i) x[i] += x[i - 1];
};
constexpr auto bracketed = [](auto& x) { bracketed_sum(x.data(), std::ssize(x)); };
constexpr auto exact = [](std::mt19937& random) { return static_cast<int>(random() % 15) - 7; };
constexpr auto inexact = [](std::mt19937& random) { return 1e-9 * static_cast<double>(random()); };

TEST(Boxes, OfBytes) { check_boxes<std::uint8_t>(exact, left_to_right); }
TEST(Boxes, OfBFloat16) { check_boxes<BFloat16>(exact, left_to_right); }
TEST(Boxes, OfFloats) { check_boxes<float>(exact, left_to_right); }
TEST(Boxes, OfDoubles) { check_boxes<double>(exact, left_to_right); }
TEST(Boxes, KeepTheBitsOfSequential) { check_boxes<float>(inexact, left_to_right, sequential); }
TEST(Boxes, KeepTheBitsOfReproducible) { check_boxes<float>(inexact, bracketed, reproducible); }

}  // namespace
}  // namespace ksscan::test
