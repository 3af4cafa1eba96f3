// Floating-point products and LogAddExp, whose partial results need more range or precision than
// their outputs.
#include <array>
#include <cmath>
#include <limits>

#include "support/views.hpp"

namespace ksscan::test {
namespace {

KSSCAN_ON_EACH_PATH(Products);

// Scans each row of a matrix that holds `line` in all of them, in either layout, and gives the
// largest error against `wanted`, relative where that is not 0.
template <class T, class Op>
double worst_error(const std::vector<T>& line, const std::vector<long double>& wanted, Op op,
                   Path path) {
  const Index n = std::ssize(line);
  double worst = 0;
  for (const Index rows : {1, 3}) {
    const auto memory = to_device(tabulate<T>(rows * n, [&](Index k) { return line[k / rows]; }));
    const Kokkos::View<T**, Kokkos::LayoutLeft> matrix(memory.data(), rows, n);
    on(path, [&](auto... options) { inclusive_scan(matrix, op, options...); });
    const std::vector<T> got = to_host(memory);
    for (Index k = 0; k < rows * n; ++k) {
      const long double exact = wanted[k / rows];
      const auto error = static_cast<double>(std::abs(got[k] - exact) / (exact != 0 ? exact : 1));
      worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
    }
  }
  return worst;
}

template <class T>
std::vector<long double> serial_products(const std::vector<T>& line) {
  std::vector<long double> products;
  long double product = 1;
  for (const T factor : line) products.push_back(product *= factor);
  return products;
}

template <class T>
double product_error(const std::vector<T>& line, Path path) {
  return worst_error(line, serial_products(line), Multiplies{}, path);
}

TEST_P(Products, OfFloatsNearOneAreAsGoodAsALoops) {
  const auto line = tabulate<float>(sized(3'000'000), [](Index i) {
    return 1 + (static_cast<double>(hash(1, i) >> 40) * 0x1p-24 - 0.5) * 2e-4;
  });
  const std::vector<long double> exact = serial_products(line);
  float product = 1;
  long double loops_error = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    loops_error = std::max(loops_error, std::abs((product *= line[i]) / exact[i] - 1));
  }
  EXPECT_LE(product_error(line, GetParam()), 1.001 * loops_error);
}

TEST_P(Products, StayZeroThoughLaterFactorsOverflow) {
  const auto zero_then_sevens = [](Index i) { return i == 0 ? 0 : 7; };
  EXPECT_EQ(product_error(tabulate<float>(sized(1'000'000), zero_then_sevens), GetParam()), 0);
  EXPECT_EQ(product_error(tabulate<double>(sized(1'000'000), zero_then_sevens), GetParam()), 0);
}

// The results wander over nearly all exponents, so the products of most runs are out of range.
TEST_P(Products, AreExactWhereEveryResultIsInRange) {
  const auto exponent = [](Index i) {
    return i < 0 ? 0 : static_cast<int>(990 * std::sin(0.01 * i) + hash(2, i) % 20);
  };
  const auto line = tabulate<double>(
      sized(400'000), [&](Index i) { return std::ldexp(1.0, exponent(i) - exponent(i - 1)); });
  EXPECT_EQ(product_error(line, GetParam()), 0);
}

TEST_P(Products, LeaveTheRangeAsZeroOrInfinity) {
  constexpr Index n = sized(400'000);
  for (const auto& [factor, last] : {std::pair(0.5, 0.0), {2.0, HUGE_VAL}, {-2.0, HUGE_VAL}}) {
    const Kokkos::View<double**, Kokkos::LayoutLeft> row("row", 1, n);
    Kokkos::deep_copy(row, factor);
    on(GetParam(), [&](auto... path) { inclusive_scan(row, Multiplies{}, path...); });
    const std::vector<double> got = to_host(row);
    EXPECT_EQ(got[999], std::pow(factor, 1000));
    EXPECT_EQ(got[1069], std::pow(factor, 1070));
    EXPECT_EQ(got[n - 1], last);
  }
}

template <class T>
testing::AssertionResult multiplies_as_a_loop(const std::vector<T>& line, Path path) {
  const auto view = to_device(line);
  const Kokkos::View<T**, Kokkos::LayoutLeft> row(view.data(), 1, line.size());
  on(path, [&](auto... options) { inclusive_scan(row, Multiplies{}, options...); });
  T product = 1;
  return holds(view, tabulate<T>(std::ssize(line), [&](Index i) { return product *= line[i]; }));
}

TEST_P(Products, StayZeroOnceALoopsHasUnderflowed) {
  std::vector<float> line(sized(100'000), 1);
  std::ranges::copy(std::array{1e-30F, 1e-30F, 1e30F, 1e30F}, line.begin());
  EXPECT_TRUE(multiplies_as_a_loop(line, GetParam()));
  line[4] = line[5] = 1e30F;
  EXPECT_TRUE(multiplies_as_a_loop(line, GetParam()));
}

// Powers of two, with signs, that wander until they leave the range, and may then come back.
template <class T>
void expect_walks_as_a_loop(Path path) {
  constexpr int reach = std::numeric_limits<T>::max_exponent - 1;
  for (std::uint64_t seed = 0; seed < (emulated ? 6 : 40); ++seed) {
    const Index n = sized(200'000);
    const std::uint64_t rarity = std::uint64_t{1} << (seed % 5 * 3);
    const std::uint64_t step = rarity == 1 ? reach / 100 : reach / (1 + seed % 3 * 4);
    const auto line = tabulate<T>(n, [&](Index i) {
      const auto power = static_cast<int>(hash(seed, i) % (2 * step + 1) - step);
      return std::ldexp(hash(~seed, i) % 2 == 0 ? T{1} : T{-1},
                        hash(~seed, i) / 2 % rarity == 0 ? power : 0);
    });
    EXPECT_TRUE(multiplies_as_a_loop(line, path)) << "seed " << seed;
  }
}

TEST_P(Products, LeaveTheRangeWhereALoopsDoAndStayThere) {
  expect_walks_as_a_loop<float>(GetParam());
  expect_walks_as_a_loop<double>(GetParam());
}

TEST(ComplexProducts, StayZeroToo) {
  using Complex = Kokkos::complex<float>;
  std::vector<Complex> line(sized(200'000), {3, 4});
  line[2] = 0;
  const auto view = to_device(line);
  inclusive_product(view);
  std::ranges::fill(line, Complex(0));
  line[0] = Complex(3, 4);
  line[1] = Complex(-7, 24);
  EXPECT_TRUE(holds(view, line));
}

KSSCAN_ON_EACH_PATH(LogSums);

// The elements after the first are each too small to change a float result.
TEST_P(LogSums, OfFloatsKeepGrowing) {
  constexpr Index n = sized(1 << 21);
  const auto line = tabulate<float>(n, [](Index i) { return i == 0 ? 34 : 20; });
  const auto wanted =
      tabulate<long double>(n, [](Index i) { return 20 + std::log(std::exp(14.0) + i); });
  EXPECT_LT(worst_error(line, wanted, LogAddExp{}, GetParam()), 1e-5);
}

}  // namespace
}  // namespace ksscan::test
