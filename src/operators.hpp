// The built-in operators.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>

#include "base/values.hpp"

namespace ksscan {
namespace impl {

// Arithmetic on this type wraps: it is unsigned, and is not promoted to int.
template <Integer T>
using wrapping_t = unsigned_t<(sizeof(T) < 4 ? 4 : sizeof(T))>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr bool is_nan([[maybe_unused]] const T& value) {
  if constexpr (Real<T>) {
    const auto wide = convert<widened_t<T>>(value);
    return wide != wide;
  } else {
    return false;
  }
}

template <class T>
concept Adds = requires(const T& x) { x + x; };

template <class T>
concept AddsInPlace = requires(T& sum, const T& x) { sum += x; };

// Selects between copies and not references, which compilers do without a branch.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T choose(bool first, T a, T b) {
  return first ? a : b;
}

}  // namespace impl

/// a + b, or a += b for a type that has only that. Integers wrap.
struct Plus {
  template <class T>
    requires(impl::Adds<T> || impl::AddsInPlace<T>)
  KOKKOS_FORCEINLINE_FUNCTION constexpr T operator()(const T& a, const T& b) const {
    if constexpr (impl::Integer<T>) {
      using Wrapping = impl::wrapping_t<T>;
      return static_cast<T>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
    } else if constexpr (impl::Adds<T>) {
      return static_cast<T>(a + b);
    } else {
      T sum = a;
      sum += b;
      return sum;
    }
  }
};

/// a * b. Integers wrap.
struct Multiplies {
  template <class T>
    requires requires(const T& x) { x * x; }
  KOKKOS_FORCEINLINE_FUNCTION constexpr T operator()(const T& a, const T& b) const {
    if constexpr (impl::Integer<T>) {
      using Wrapping = impl::wrapping_t<T>;
      const Wrapping product = static_cast<Wrapping>(a) * static_cast<Wrapping>(b);
      return static_cast<T>(product);
    } else {
      return static_cast<T>(a * b);
    }
  }
};

/// The smaller value, or the earlier of two equal ones. NaN wins.
struct Minimum {
  template <class T>
    requires requires(const T& x) { x < x; }
  KOKKOS_FORCEINLINE_FUNCTION constexpr T operator()(const T& a, const T& b) const {
    const bool smaller = b < a;
    const bool nan = impl::is_nan(b);
    return impl::choose(smaller || nan, b, a);
  }
};

/// The larger value, or the earlier of two equal ones. NaN wins.
struct Maximum {
  template <class T>
    requires requires(const T& x) { x < x; }
  KOKKOS_FORCEINLINE_FUNCTION constexpr T operator()(const T& a, const T& b) const {
    const bool larger = a < b;
    const bool nan = impl::is_nan(b);
    return impl::choose(larger || nan, b, a);
  }
};

/// log(exp(a) + exp(b)), without overflow on the way.
struct LogAddExp {
  template <class T>
    requires(std::is_floating_point_v<T> && !impl::Narrow<T>)
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& a, const T& b) const {
    const T gap = a == b ? T(0) : Kokkos::abs(a - b);  // equal infinities would give NaN
    return (a < b ? b : a) + Kokkos::log1p(Kokkos::exp(-gap));
  }
};

/// a & b
struct BitAnd {
  template <impl::Integer T>
  KOKKOS_FORCEINLINE_FUNCTION constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a & b);
  }
};

/// a | b
struct BitOr {
  template <impl::Integer T>
  KOKKOS_FORCEINLINE_FUNCTION constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a | b);
  }
};

/// a ^ b
struct BitXor {
  template <impl::Integer T>
  KOKKOS_FORCEINLINE_FUNCTION constexpr T operator()(const T& a, const T& b) const {
    return static_cast<T>(a ^ b);
  }
};

}  // namespace ksscan
