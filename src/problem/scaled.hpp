// The accumulator of floating-point products.
//
// A parallel scan multiplies runs of elements that a serial loop never does, so a run may overflow
// or underflow though every result is in range. And the rounding errors of float products near 1
// lean one way when both factors are near 1. So products keep a double and an exponent of their
// own.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

#include "../base/values.hpp"
#include "../operators.hpp"

namespace ksscan::impl {

template <class T>
struct RealPart {
  using type = T;
};
template <class T>
struct RealPart<Kokkos::complex<T>> {
  using type = T;
};

template <class T>
concept Scalable = OneOf<typename RealPart<T>::type, float, double, long double>;

template <class T>
constexpr T power_of_two(int exponent) {
  T power = 1;
  for (; exponent > 0; --exponent) power *= 2;
  return power;
}

// A value of type T as mantissa * unit^exponent.
template <class T>
struct Scaled {
  using Rounded = T;
  using Part = std::common_type_t<typename RealPart<T>::type, double>;
  using Mantissa = std::conditional_t<is_complex<T>, Kokkos::complex<Part>, Part>;

  static constexpr int range = std::numeric_limits<Part>::max_exponent;
  static constexpr int unit_exponent = range / 256 * 150;

  Mantissa mantissa;
  std::int64_t exponent;

  Scaled() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit Scaled(const T& value) : mantissa(value), exponent(0) {}

  KOKKOS_FORCEINLINE_FUNCTION T rounded() const {
    if (exponent == 0) return static_cast<T>(mantissa);
    Mantissa value = mantissa;
    for (int step = 1; step <= 4; ++step) {  // four take any mantissa to zero or infinity
      value *= exponent >= step ? Part{unit} : exponent <= -step ? 1 / unit : Part{1};
    }
    return static_cast<T>(value);
  }

  KOKKOS_FORCEINLINE_FUNCTION Scaled operator*(const Scaled& other) const {
    const Scaled product = times(other);
    const Part size = product.magnitude();
    if (size < limit * limit && size > 1 / (limit * limit)) return product;
    return rescaled().times(other.rescaled());
  }

 private:
  // 2^500 and 2^600 for double: one step of `unit` brings any finite mantissa within `limit`.
  static constexpr Part limit = power_of_two<Part>(range / 256 * 125);
  static constexpr Part unit = power_of_two<Part>(unit_exponent);

  KOKKOS_FORCEINLINE_FUNCTION Part magnitude() const {
    if constexpr (is_complex<T>) return Kokkos::abs(mantissa.real()) + Kokkos::abs(mantissa.imag());
    else return Kokkos::abs(mantissa);
  }

  KOKKOS_FORCEINLINE_FUNCTION Scaled times(Scaled other) const {
    other.mantissa = mantissa * other.mantissa;
    other.exponent = Plus{}(exponent, other.exponent);  // wraps, as padding may hold anything
    return other;
  }

  KOKKOS_FORCEINLINE_FUNCTION Scaled rescaled() const {
    const Part size = magnitude();
    Scaled result = *this;
    result.mantissa *= size > limit ? 1 / unit : size < 1 / limit ? Part{unit} : Part{1};
    result.exponent = Plus{}(exponent, std::int64_t{(size > limit) - (size < 1 / limit)});
    return result;
  }
};

// The type in which a parallel scan combines values of the accumulator type T.
template <class Op, class T>
using working_t = std::conditional_t<OneOf<Op, Multiplies> && Scalable<T>, Scaled<T>, T>;

}  // namespace ksscan::impl
