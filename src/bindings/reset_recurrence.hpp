// The operator of KSSCAN_RESET_RECURRENCE, from which Python forms the derivatives of scans.
#pragma once

#include "../problem/recurrence.hpp"

namespace ksscan::impl {

// A product that is 0 if `gain` is, so that an overflow does not pass a factor of 0.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T gained(const T& gain, const T& value) {
  return choose<T>(gain == T(0), T(0), gain * value);
}

// The same for two values of which either may have overflowed.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T product_or_zero(const T& x, const T& y) {
  return choose<T>(y == T(0), y, gained(x, y));
}

// A map h -> scale * h + offset in double, whatever the arrays hold: its factors are often 1, and a
// float state would then stop growing at 2^24 terms.
struct ResetMap {
  using State = double;

  double scale, offset;

  ResetMap() = default;
  KOKKOS_FORCEINLINE_FUNCTION ResetMap(double factor, double term) : scale(factor), offset(term) {}
  KOKKOS_FORCEINLINE_FUNCTION explicit ResetMap(double state) : ResetMap(0, state) {}
  KOKKOS_FORCEINLINE_FUNCTION explicit operator double() const { return offset; }
  KOKKOS_FORCEINLINE_FUNCTION explicit operator float() const { return static_cast<float>(offset); }
};

// Like Recur, but a factor of 0 discards even a state that is infinite or NaN.
struct RecurOrReset {
  KOKKOS_FORCEINLINE_FUNCTION ResetMap operator()(const ResetMap& a, const ResetMap& b) const {
    return {product_or_zero(a.scale, b.scale), product_or_zero(b.scale, a.offset) + b.offset};
  }
};

}  // namespace ksscan::impl
