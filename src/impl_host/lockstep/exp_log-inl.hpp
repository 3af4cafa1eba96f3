// exp and log1p of vectors, each within a few units in the last place. Highway includes this once
// for each target. Its own functions cover every argument, which takes twice the instructions.
#if defined(KSSCAN_IMPL_EXP_LOG_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KSSCAN_IMPL_EXP_LOG_INL
#undef KSSCAN_IMPL_EXP_LOG_INL
#else
#define KSSCAN_IMPL_EXP_LOG_INL
#endif

#include "../simd/targets.hpp"

#include <hwy/highway.h>

#include <limits>
#include <numbers>
#include <type_traits>

#if KSSCAN_IMPL_SWEEP_VECTORS
HWY_BEFORE_NAMESPACE();
namespace ksscan::impl::host::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Both work in place on a batch of vectors, whose instructions they interleave. Those for one
// vector wait for each other for longer than a core can look ahead.
template <class T>
class ExpLog {
 public:
  static constexpr hn::ScalableTag<T> d{};
  static constexpr int lanes = hn::MaxLanes(d);
  static constexpr int vectors = 4;
  static constexpr int batch = vectors * lanes;

  // For x up to 1. It gives 0 for NaN, and where the result is well below the normal numbers.
  static HWY_INLINE void exp(T* values) {
    constexpr T ln2_high = 0.693359375;  // so short that its product with n is exact
    constexpr auto ln2_low = static_cast<T>(-2.121944400546905827679e-4);
    // Adding this rounds to an integer n, and leaves n + bias in the lowest bits.
    const V shifter = all(T{Bits{3} << (digits - 1)} + bias);
    const V lowest = all(-bias * ln2);
    V r[vectors], biased[vectors], series[vectors];
    each([&](int j) KSSCAN_IMPL_INLINE_LAMBDA {
      const V x = hn::Load(d, values + j * lanes);
      r[j] = hn::IfThenElse(hn::Gt(x, lowest), x, lowest);
      biased[j] = hn::MulAdd(r[j], all(std::numbers::log2e_v<T>), shifter);
    });
    each([&](int j) KSSCAN_IMPL_INLINE_LAMBDA {
      const V n = hn::Sub(biased[j], shifter);
      r[j] = hn::NegMulAdd(n, all(ln2_low), hn::NegMulAdd(n, all(ln2_high), r[j]));
    });
    polynomial<exp_coefficient, single ? 6 : 13>(r, series);
    each([&](int j) KSSCAN_IMPL_INLINE_LAMBDA {
      const V power = hn::BitCast(d, hn::ShiftLeft<digits>(hn::BitCast(u, biased[j])));
      hn::Store(hn::Mul(series[j], power), d, values + j * lanes);
    });
  }

  // For finite x above -1. 1 + x is 2^n * (1 + f), with 1 + f within a factor of sqrt(2) from 1,
  // and log(1 + f) is 2 * atanh(s) for s = f / (2 + f).
  static HWY_INLINE void log1p(T* values) {
    constexpr T shifter = Bits{1} << digits;
    const V root = all(std::numbers::sqrt2_v<T>);
    V s[vectors], square[vectors], series[vectors];
    each([&](int j) KSSCAN_IMPL_INLINE_LAMBDA {
      const V x = hn::Load(d, values + j * lanes);
      const auto biased = hn::ShiftRight<digits>(hn::BitCast(u, hn::MulAdd(x, root, root)));
      const V power = hn::BitCast(d, hn::ShiftLeft<digits>(biased));
      s[j] = hn::Div(hn::Add(x, hn::Sub(all(1), power)), hn::Add(x, hn::Add(all(1), power)));
      const V n = hn::Sub(hn::Or(hn::BitCast(d, biased), all(shifter)), all(shifter + bias));
      hn::Store(hn::Mul(n, all(ln2)), d, values + j * lanes);
    });
    each([&](int j) KSSCAN_IMPL_INLINE_LAMBDA { square[j] = hn::Mul(s[j], s[j]); });
    polynomial<atanh_coefficient, single ? 3 : 10>(square, series);
    each([&](int j) KSSCAN_IMPL_INLINE_LAMBDA {
      T* const own = values + j * lanes;
      hn::Store(hn::MulAdd(s[j], series[j], hn::Load(d, own)), d, own);
    });
  }

 private:
  using V = hn::Vec<decltype(d)>;
  using Bits = hwy::MakeUnsigned<T>;

  static constexpr hn::ScalableTag<Bits> u{};
  static constexpr bool single = std::is_same_v<T, float>;
  static constexpr int digits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr T ln2 = std::numbers::ln2_v<T>;

  static constexpr double exp_coefficient(int k) { return k < 2 ? 1 : exp_coefficient(k - 1) / k; }
  static constexpr double atanh_coefficient(int k) { return 2.0 / (2 * k + 1); }

  static HWY_INLINE V all(T value) { return hn::Set(d, value); }

  template <class Visit>
  static HWY_INLINE void each(Visit visit) {
    HWY_UNROLL(4)
    for (int j = 0; j < vectors; ++j) visit(j);
  }

  // By Horner's rule, from the coefficient of degree k on.
  template <double coefficient(int), int degree, int k = 0>
  static HWY_INLINE void polynomial([[maybe_unused]] const V* x, V* sum) {
    constexpr auto own = static_cast<T>(coefficient(k));
    if constexpr (k < degree) polynomial<coefficient, degree, k + 1>(x, sum);
    each([&](int j) KSSCAN_IMPL_INLINE_LAMBDA {
      sum[j] = k < degree ? hn::MulAdd(sum[j], x[j], all(own)) : all(own);
    });
  }
};

}  // namespace ksscan::impl::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
