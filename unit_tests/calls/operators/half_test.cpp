// Half and BFloat16, over every bit pattern, and the 16-bit types of Kokkos and the vendors.
#include <bit>
#include <cmath>

#include "support/views.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#elif defined(KOKKOS_ENABLE_HIP)
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#endif

namespace ksscan::test {
namespace {

static_assert(sizeof(Half) == 2 && std::is_trivially_copyable_v<Half>);
static_assert(sizeof(BFloat16) == 2 && std::is_trivially_copyable_v<BFloat16>);

// A format as its standard defines it.
struct Format {
  int fraction_bits;
  int bias;

  int infinity() const { return (2 * bias + 1) << fraction_bits; }

  // The pattern of infinity reads as the power of two at which rounding overflows.
  double magnitude(int bits) const {
    const int exponent = bits >> fraction_bits;
    const int fraction = bits - (exponent << fraction_bits);
    return std::ldexp(fraction + (exponent > 0 ? 1 << fraction_bits : 0),
                      std::max(exponent, 1) - bias - fraction_bits);
  }
};

template <class T>
constexpr Format format = std::same_as<T, Half> ? Format{10, 15} : Format{7, 127};

// Converts on the default execution space, or else in a host loop.
template <class To, class From>
std::vector<To> converted(const std::vector<From>& values, bool in_kernel) {
  if (!in_kernel) return {values.begin(), values.end()};
  const auto from = to_device(values);
  const Kokkos::View<To*> to("converted", values.size());
  Kokkos::parallel_for(
      "convert", values.size(), KOKKOS_LAMBDA(std::size_t i) { to(i) = To(from(i)); });
  return to_host(to);
}

template <class T>
void expect_widening(bool in_kernel) {
  const auto all =
      tabulate<T>(1 << 16, [](Index bits) { return std::bit_cast<T>(std::uint16_t(bits)); });
  const std::vector<float> wide = converted<float>(all, in_kernel);
  for (int bits = 0; bits < 1 << 16; ++bits) {
    const int rest = bits & 0x7fff;
    const double size = rest == format<T>.infinity() ? HUGE_VAL : format<T>.magnitude(rest);
    const bool right = std::abs(wide[bits]) == size && std::signbit(wide[bits]) == (bits != rest);
    ASSERT_TRUE(rest > format<T>.infinity() ? std::isnan(wide[bits]) : right)
        << "bits " << bits << " gave " << wide[bits];
  }
}

// Every value, every midpoint between two, and the nearest `From` on each side of the midpoint.
template <class T, class From>
void expect_rounding(bool in_kernel) {
  std::vector<From> values;
  std::vector<int> wanted;
  const auto add = [&](From value, int bits) {
    values.insert(values.end(), {value, -value});
    wanted.insert(wanted.end(), {bits, bits | 0x8000});
  };
  for (int bits = 0; bits < format<T>.infinity(); ++bits) {
    const auto middle = From((format<T>.magnitude(bits) + format<T>.magnitude(bits + 1)) / 2);
    add(From(format<T>.magnitude(bits)), bits);
    add(std::nextafter(middle, From(0)), bits);
    add(middle, bits + bits % 2);
    add(std::nextafter(middle, From(HUGE_VAL)), bits + 1);
  }
  add(std::numeric_limits<From>::denorm_min(), 0);
  add(std::numeric_limits<From>::max(), format<T>.infinity());
  add(From(HUGE_VAL), format<T>.infinity());
  for (const std::uint32_t nan : {0x7f800001U, 0x7fc00000U, 0xffffffffU}) {
    values.push_back(std::bit_cast<float>(nan));
  }

  const std::vector<T> narrow = converted<T>(values, in_kernel);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const int bits = std::bit_cast<std::uint16_t>(narrow[k]);
    ASSERT_TRUE(k < wanted.size() ? bits == wanted[k] : (bits & 0x7fff) > format<T>.infinity())
        << testing::PrintToString(values[k]) << " gave bits " << bits;
  }
}

using Conversions = testing::TestWithParam<bool>;
INSTANTIATE_TEST_SUITE_P(InKernel, Conversions, testing::Bool(), testing::PrintToStringParamName());

TEST_P(Conversions, EveryHalfWidensExactly) { expect_widening<Half>(GetParam()); }
TEST_P(Conversions, EveryBFloat16WidensExactly) { expect_widening<BFloat16>(GetParam()); }
TEST_P(Conversions, FloatsRoundToTheNearestEvenHalf) { expect_rounding<Half, float>(GetParam()); }
TEST_P(Conversions, FloatsRoundToTheNearestEvenBFloat16) {
  expect_rounding<BFloat16, float>(GetParam());
}

TEST_P(Conversions, DoublesRoundOnce) {
  expect_rounding<Half, double>(GetParam());
  expect_rounding<BFloat16, double>(GetParam());
}

// Tuned paths convert in bulk, with code of their own. Adding -0.0 changes no value.
template <class T>
void expect_scans_keep_every_value() {
  constexpr Index n = 1 << 16;
  const auto all = tabulate<T>(
      2 * n, [](Index k) { return std::bit_cast<T>(std::uint16_t(k < n ? k : 0x8000)); });
  const auto values = to_device(all);
  inclusive_sum(Kokkos::View<T**, Kokkos::LayoutLeft>(values.data(), n, 2));
  const std::vector<T> sums = to_host(values);
  for (Index k = 0; k < 2 * n; ++k) {
    const bool same = std::bit_cast<std::uint16_t>(sums[k]) == k % n;
    ASSERT_TRUE(std::isnan(float(all[k % n])) ? std::isnan(float(sums[k])) : same)
        << "element " << k;
  }
}

TEST(SixteenBitScans, KeepEveryValue) {
  expect_scans_keep_every_value<Half>();
  expect_scans_keep_every_value<BFloat16>();
}

// Ones stall at 2,048 in half and at 256 in bf16. Kokkos's types are float in some builds.
template <class T>
void expect_sums_in_float() {
  constexpr Index n = 8192;
  const Kokkos::View<T*> ones("ones", n);
  const std::vector<T> one(n, T(1.0F));
  Kokkos::deep_copy(ones, Kokkos::View<const T*, Kokkos::HostSpace>(one.data(), n));
  T sum(0.0F);
  exclusive_sum(ones, init(T(1.0F)), total(sum));
  const std::vector<T> sums = to_host(ones);
  for (Index i = 0; i < n; ++i) {
    ASSERT_EQ(static_cast<float>(sums[i]), static_cast<float>(T(static_cast<float>(i + 1)))) << i;
  }
  EXPECT_EQ(static_cast<float>(sum), static_cast<float>(T(static_cast<float>(n + 1))));
}

TEST(SixteenBitScans, AcceptKokkosTypes) {
  expect_sums_in_float<Kokkos::Experimental::half_t>();
  expect_sums_in_float<Kokkos::Experimental::bhalf_t>();
}

// Kokkos cannot fill or copy Views of these on every back end, so the bits go in as ours.
template <class BuiltIn, class Ours>
void expect_sums_like() {
  const auto ones = filled<Ours>(4096, 1.0F);
  BuiltIn sum{};
  inclusive_sum(Kokkos::View<BuiltIn*>(reinterpret_cast<BuiltIn*>(ones.data()), 4096), total(sum));
  EXPECT_TRUE(holds(ones, tabulate<Ours>(4096, [](Index i) { return i + 1; })));
  EXPECT_EQ(std::bit_cast<Ours>(sum), 4096);
}

#if !defined(__NVCC__) && defined(__FLT16_MAX__)
TEST(SixteenBitScans, AcceptTheCompilersOwnTypes) {
  expect_sums_like<_Float16, Half>();
#if !defined(KOKKOS_ENABLE_SYCL) /* whose compiler crashes on it */ && \
    (defined(__BFLT16_MAX__) || (defined(__x86_64__) && __clang_major__ >= 17))
  expect_sums_like<__bf16, BFloat16>();
#endif
}
#endif

#if defined(KOKKOS_ENABLE_CUDA)
TEST(SixteenBitScans, AcceptCudaTypes) {
  expect_sums_in_float<__half>();
  expect_sums_in_float<__nv_bfloat16>();
}
#elif defined(KOKKOS_ENABLE_HIP)
TEST(SixteenBitScans, AcceptHipTypes) {
  expect_sums_in_float<__half>();
  expect_sums_in_float<__hip_bfloat16>();
  expect_sums_in_float<hip_bfloat16>();
}
#endif

}  // namespace
}  // namespace ksscan::test
