// The accumulator of floating-point products.
//
// A parallel scan multiplies runs of elements that a serial loop never does, so a run may overflow
// or underflow though every result is in range. And the rounding errors of float products near 1
// lean one way when both factors are near 1. So products keep a double and an exponent of their
// own.
#pragma once

#include <Kokkos_Core.hpp>

#include <cmath>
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

// The product of a run of values of type T, as mantissa * unit^exponent.
//
// A loop's product stays 0 or infinite once it has left the range of T. So a run also knows from
// which starting values a loop would do that before the run's last factor: it reaches 0 from sizes
// below `floor`, and infinity from those of `ceiling` and more. A size is a binary logarithm.
template <class T>
struct Scaled {
  using Rounded = T;
  using Part = std::common_type_t<typename RealPart<T>::type, double>;
  using Mantissa = std::conditional_t<is_complex<T>, Kokkos::complex<Part>, Part>;

  static constexpr int range = std::numeric_limits<Part>::max_exponent;
  static constexpr int unit_exponent = range / 256 * 150;

  Mantissa mantissa;
  int exponent;
  int floor;
  int ceiling;

  Scaled() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit Scaled(const T& value)
      : mantissa(value), exponent(0), floor(-unlimited), ceiling(unlimited) {}

  // What a loop gives that starts from 1.
  KOKKOS_FORCEINLINE_FUNCTION T rounded() const {
    Mantissa value = mantissa;
    if (floor > 0 || ceiling <= 0) {
      value *= floor > 0 ? Part{0} : Kokkos::Experimental::infinity_v<Part>;
    } else if (exponent != 0) {
      for (int step = 1; step <= 4; ++step) {  // four take any mantissa to zero or infinity
        value *= exponent >= step ? Part{unit} : exponent <= -step ? 1 / unit : Part{1};
      }
    }
    return static_cast<T>(value);
  }

  KOKKOS_FORCEINLINE_FUNCTION Scaled operator*(const Scaled& later) const {
    Scaled product = times(later);
    const Part magnitude = product.magnitude();
    if (!(magnitude < limit * limit && magnitude > 1 / (limit * limit)))
      product = rescaled().times(later.rescaled());

    // What happens earlier counts, so each limit stays within those before it.
    const int own = size();
    const int low = clamp(least - own, floor, ceiling);
    const int high = clamp(beyond - own, floor, ceiling);
    product.floor = clamp(Plus{}(later.floor, -own), low, high);
    product.ceiling = clamp(Plus{}(later.ceiling, -own), low, high);
    return product;
  }

  // Sets this to the product of `count` single factors without a branch. It returns false instead
  // if that would take more than plain arithmetic.
#if defined(__NVCC__)
#pragma nv_exec_check_disable  // on a CPU, `factor` is host code
#endif
  template <int count, class Factor>
  KOKKOS_FORCEINLINE_FUNCTION bool try_product(const Factor& factor) {
    *this = factor(0);
    int smallest = size_of(mantissa);
    int largest = smallest;
    for (int k = 1; k < count; ++k) {
      smallest = Kokkos::min(smallest, size_of(mantissa));
      largest = Kokkos::max(largest, size_of(mantissa));
      mantissa *= factor(k).mantissa;
    }
    return try_limits(smallest, largest);
  }

  // Likewise for a mantissa whose values before the last factor had a `square_of` in that range.
  [[gnu::always_inline]] bool try_squares(Part smallest, Part largest) {
    return try_limits(size_of(std::sqrt(smallest)), size_of(std::sqrt(largest)));
  }

  KOKKOS_FORCEINLINE_FUNCTION static Part square_of(const Mantissa& x) {
    if constexpr (is_complex<T>) return x.real() * x.real() + x.imag() * x.imag();
    else return x * x;
  }

 private:
  using Limits = std::numeric_limits<typename RealPart<T>::type>;

  // 2^500 and 2^600 for double: one step of `unit` brings any finite mantissa within `limit`.
  static constexpr int limit_exponent = range / 256 * 125;
  static constexpr Part limit = power_of_two<Part>(limit_exponent);
  static constexpr Part unit = power_of_two<Part>(unit_exponent);

  // Sizes are in fixed point. Those of T go from `least` up to `beyond`.
  static constexpr int one = 1 << 12;
  static constexpr int least = (Limits::min_exponent - Limits::digits - 1) * one + 1;
  static constexpr int beyond = Limits::max_exponent * one + (is_complex<T> ? one / 2 : 0);
  static constexpr int infinite = 1 << 28;
  static constexpr int unlimited = 1 << 30;

  KOKKOS_FORCEINLINE_FUNCTION bool try_limits(int smallest, int largest) {
    floor = least - smallest;
    ceiling = beyond - largest;
    return floor <= ceiling && is_plain(smallest) && is_plain(largest) &&
           is_plain(size_of(mantissa));
  }

  // Unlike Kokkos::clamp, it takes the junk in padding.
  KOKKOS_FORCEINLINE_FUNCTION static int clamp(int x, int low, int high) {
    return Kokkos::max(low, Kokkos::min(x, high));
  }

  // The size of a mantissa, or one that is not plain. It is exact at powers of two, and linear
  // between them.
  KOKKOS_FORCEINLINE_FUNCTION static int size_of(const Mantissa& value) {
    const Part x = is_complex<T> ? square_of(value) : Kokkos::real(value);
    int size = infinite;
    if constexpr (OneOf<Part, double>) {
      size = static_cast<int>(impl::bit_cast<std::uint64_t>(x) << 1 >> 41) - 1023 * one;
    } else if (int power = 0; std::isnormal(x)) {
      const Part fraction = std::abs(std::frexp(x, &power));
      size = (power - 2) * one + static_cast<int>(2 * one * fraction);
    }
    return is_complex<T> ? size >> 1 : size;
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool is_plain(int size) {
    return size >= -(limit_exponent + 1) * one && size <= (limit_exponent + 1) * one;
  }

  KOKKOS_FORCEINLINE_FUNCTION int size() const {
    Scaled same = *this;
    if (!is_plain(size_of(mantissa))) {
      same = rescaled();
      if (!is_plain(size_of(same.mantissa))) return mantissa == Mantissa(0) ? -infinite : infinite;
    }
    // A run with a larger exponent has left the range from any start.
    return size_of(same.mantissa) + clamp(same.exponent, -16, 16) * (unit_exponent * one);
  }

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
    const Part now = magnitude();
    Scaled result = *this;
    result.mantissa *= now > limit ? 1 / unit : now < 1 / limit ? Part{unit} : Part{1};
    result.exponent = Plus{}(exponent, int{now > limit} - int{now < 1 / limit});
    return result;
  }
};

// The type in which a parallel scan combines values of the accumulator type T.
template <class Op, class T>
using working_t = std::conditional_t<OneOf<Op, Multiplies> && Scalable<T>, Scaled<T>, T>;

}  // namespace ksscan::impl
