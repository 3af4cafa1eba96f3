// Cheaper forms of the operators that a GPU's thread applies to each of its elements.
#pragma once

#include <Kokkos_Core.hpp>

#include "running.hpp"

namespace ksscan::impl {

// LogAddExp without branches. The polynomial interpolates (log(1 + x) - x) / x^2 at Chebyshev's
// nodes of [0, 1], which gives log(1 + x) to 1.2e-7 of its value.
struct PolynomialLogAddExp {
  KOKKOS_FORCEINLINE_FUNCTION float operator()(float a, float b) const {
    constexpr float coefficients[] = {-0.00446621142F, 0.0252240542F, -0.0667577237F,
                                      0.115618452F,    -0.158475652F, 0.19854106F,
                                      -0.249865264F,   0.333328426F,  -0.5F};
    const float gap = a == b ? 0.0F : Kokkos::abs(a - b);
    const float x = exp2(gap * -Kokkos::numbers::log2e_v<float>);
    float polynomial = coefficients[0];
    for (int k = 1; k < 9; ++k) polynomial = polynomial * x + coefficients[k];
    return Kokkos::fmax(a, b) + (polynomial * x * x + x);
  }

  // The fold of element(0) to element(count - 1), with a single logarithm.
  template <int count, class Element>
  KOKKOS_FORCEINLINE_FUNCTION static float fold(const Element& element) {
    float largest = element(0);
    float others[count];
    for (int k = 1; k < count; ++k) {
      const float x = element(k);
      others[k] = largest < x ? largest : x;
      largest = largest < x ? x : largest;
    }
    const float shift = Kokkos::isinf(largest) ? 0.0F : largest;
    float rest = 0;
    for (int k = 1; k < count; ++k)
      rest += exp2((others[k] - shift) * Kokkos::numbers::log2e_v<float>);
    return largest + Kokkos::log1p(rest);
  }

  // A result that is no normal number may be 0, which saves a sixth of the instructions.
  KOKKOS_FORCEINLINE_FUNCTION static float exp2(float x) {
#if defined(__CUDA_ARCH__)
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return Kokkos::exp2(x);
#endif
  }
};

// Recur for short runs, whose product seldom needs an exponent.
struct ShortRecur {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Affine<T> operator()(const Affine<T>& earlier,
                                                   const Affine<T>& later) const {
    const T scale = earlier.scale * later.scale;
    if ((earlier.exponent | later.exponent) != 0 || !is_normal(scale))
      return Recur{}(earlier, later);
    return {scale, later.scale * earlier.offset + later.offset};
  }
};

// The operator, or one of those above in its place.
template <class Acc, class Op>
KOKKOS_FORCEINLINE_FUNCTION decltype(auto) cheaper([[maybe_unused]] const Op& op) {
  if constexpr (OneOf<Op, LogAddExp> && OneOf<Acc, float>) return PolynomialLogAddExp{};
  else if constexpr (OneOf<Op, SegmentedOp<LogAddExp>> && OneOf<Acc, Flagged<float>>)
    return SegmentedOp<PolynomialLogAddExp>{};
  else if constexpr (OneOf<Op, Recur>) return ShortRecur{};
  else if constexpr (OneOf<Op, SegmentedOp<Recur>>) return SegmentedOp<ShortRecur>{};
  else return op;
}

// A product in plain arithmetic, which knows whether it has stayed among the normal numbers.
template <class T>
class PlainProduct {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit PlainProduct(const T& first) : value_(first) {}

  KOKKOS_FORCEINLINE_FUNCTION void times(const T& factor) {
    value_ *= factor;
    large_enough_ &= larger_part(value_) >= Kokkos::Experimental::norm_min_v<Part>;
  }

  // An overflow lasts, as an infinity or a NaN.
  KOKKOS_FORCEINLINE_FUNCTION bool valid() const { return large_enough_ && is_normal(value_); }
  KOKKOS_FORCEINLINE_FUNCTION const T& value() const { return value_; }

 private:
  using Part = typename RealPart<T>::type;

  T value_;
  bool large_enough_ = true;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto& unflagged(T& value) {
  if constexpr (is_flagged<std::remove_const_t<T>>) return value.value;
  else return value;
}

// Sets `total` to the fold of element(0) to element(count - 1), and returns true. It returns false
// where a product would need an exponent. The elements must have none.
template <int count, class Op, class T, class Element>
KOKKOS_FORCEINLINE_FUNCTION bool try_fold(const Op& op, const Element& element, T& total) {
  total = element(0);
  if constexpr (OneOf<Op, Recur, SegmentedOp<Recur>>) {
    PlainProduct product(unflagged(total).scale);
    auto state = convert<serial_t<T>>(total);
    for (int k = 1; k < count; ++k) {
      const T x = element(k);
      product.times(unflagged(x).scale);
      state = impl::extended(op, state, x);
    }
    total = convert<T>(state);
    unflagged(total).scale = product.value();
    return product.valid();
  } else if constexpr (requires { Op::template try_fold<count>(element, total); }) {
    return Op::template try_fold<count>(element, total);
  } else if constexpr (is_scaled<T>) {
    return total.template try_product<count>(element);
  } else if constexpr (OneOf<Op, LogAddExp> && OneOf<T, float>) {
    total = PolynomialLogAddExp::fold<count>(element);
    return true;
  } else {
    for (int k = 1; k < count; ++k) total = combine(impl::cheaper<T>(op), total, element(k));
    return true;
  }
}

}  // namespace ksscan::impl
