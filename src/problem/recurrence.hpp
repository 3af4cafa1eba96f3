// The recurrence h(t) = a(t) * h(t - 1) + b(t), as a scan that composes the maps h -> a * h + b.
//
// A run's product of factors may leave the range of its type though every h is within it, as when
// the state is 0. So that product keeps an exponent of its own.
#pragma once

#include <Kokkos_Core.hpp>

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "problem.hpp"

namespace ksscan::impl {

// The map h -> scale * 2^exponent * h + offset. The leftmost operand of a scan is never applied, so
// its offset is the state. Where the exponent is not 0, the scale is normalised.
template <class T>
struct Affine {
  using State = T;

  T scale;
  int exponent;
  T offset;

  Affine() = default;

  KOKKOS_FORCEINLINE_FUNCTION Affine(const T& factor, const T& term)
      : scale(factor), exponent(0), offset(term) {}

  // The seed for a state.
  template <class U>
  KOKKOS_FORCEINLINE_FUNCTION explicit Affine(const U& state) : Affine(T(0), convert<T>(state)) {}
};

// The larger of the magnitudes of a number's parts.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION typename RealPart<T>::type larger_part(const T& x) {
  if constexpr (is_complex<T>) return Kokkos::fmax(Kokkos::abs(x.real()), Kokkos::abs(x.imag()));
  else return Kokkos::abs(x);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T times_power_of_two(const T& x, int exponent) {
  if constexpr (is_complex<T>) {
    return {std::ldexp(x.real(), exponent), std::ldexp(x.imag(), exponent)};
  } else {
    return std::ldexp(x, exponent);
  }
}

// Returns x scaled to a magnitude from 1/2 to 1, and adds to `exponent` what that took.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T normalised(const T& x, int& exponent) {
  int shift = 0;
  const auto mantissa = std::frexp(is_complex<T> ? larger_part(x) : Kokkos::real(x), &shift);
  exponent += shift;
  if constexpr (is_complex<T>) return times_power_of_two(x, -shift);
  else return mantissa;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_normal(const T& x) {
  using Part = typename RealPart<T>::type;
  return larger_part(x) >= Kokkos::Experimental::norm_min_v<Part> &&
         larger_part(x) <= Kokkos::Experimental::finite_max_v<Part>;
}

// `normalised` for a normal number. A float needs only its exponent field replaced.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T normal_normalised(const T& x, int& exponent) {
  if constexpr (OneOf<T, float>) {
    const auto bits = impl::bit_cast<std::uint32_t>(x);
    exponent += static_cast<int>(bits >> 23 & 0xffU) - 126;
    return impl::bit_cast<float>((bits & 0x807fffffU) | 126U << 23);
  } else {
    return normalised(x, exponent);
  }
}

// The operator: the earlier map, and then the later one.
struct Recur {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T apply(const Affine<T>& map, const T& state) {
    if (map.exponent == 0) return map.scale * state + map.offset;
    if constexpr (OneOf<T, float>) {
      // A double holds this product exactly, and it needs none of ldexp's branches.
      const std::uint64_t biased = Kokkos::min(Kokkos::max(map.exponent, -600), 600) + 1023;
      const double product = double{map.scale} * state * impl::bit_cast<double>(biased << 52);
      return static_cast<float>(product) + map.offset;
    } else {
      return times_power_of_two(map.scale * state, map.exponent) + map.offset;
    }
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Affine<T> operator()(const Affine<T>& earlier,
                                                   const Affine<T>& later) const {
    constexpr int limit = 1 << 29;
    Affine<T> both(earlier.scale * later.scale, apply(later, earlier.offset));
    both.exponent = Kokkos::min(Kokkos::max(earlier.exponent + later.exponent, -limit), int{limit});
    if (is_normal(both.scale)) {
      both.scale = normal_normalised(both.scale, both.exponent);
    } else if (earlier.scale != T(0) && later.scale != T(0)) {
      both.scale = normalised(earlier.scale, both.exponent);
      both.scale *= normalised(later.scale, both.exponent);
    }
    return both;
  }
};

// The state for values of these types: real or complex, and at least float.
template <class... T>
constexpr auto state_type() {
  if constexpr (((Number<stored_t<T>> || is_complex<stored_t<T>>) && ...)) {
    using Part = std::common_type_t<float, typename RealPart<widened_t<T>>::type...>;
    constexpr bool complex = (is_complex<stored_t<T>> || ...);
    if constexpr (complex) return std::type_identity<Kokkos::complex<Part>>{};
    else return std::type_identity<Part>{};
  } else {
    return std::type_identity<Absent>{};
  }
}

// Adds the factors `a` to a source of the terms `b`. They are an Array, or one value for all.
template <class Terms, class Factors>
struct RecurrenceSource : Terms {
  using typename Terms::Item, typename Terms::Value;
  using State = typename Value::State;

  Factors factors;

  template <class Factor>
  KOKKOS_FORCEINLINE_FUNCTION Value decode(const Item& term, Index /*i*/,
                                           const Factor& factor) const {
    return {convert<State>(factor), convert<State>(term)};
  }

  KOKKOS_FORCEINLINE_FUNCTION Value decode(const Item& term, Index i) const {
    return decode(term, i, factors);
  }
};

template <class Terms, class Factors>
RecurrenceSource<Terms, Factors> with_factors(const Terms& terms, const Factors& factors) {
  return {terms, factors};
}

}  // namespace ksscan::impl
