// The operator of KSSCAN_RESET_RECURRENCE, from which Python forms the derivatives of scans.
#pragma once

#include "../problem/recurrence.hpp"

namespace ksscan::impl {

// A map h -> a * h + b in double, whatever the arrays hold: its factors are often 1, and a float
// state would then stop growing at 2^24 terms.
struct ResetMap {
  using State = double;

  Affine<double> map;

  ResetMap() = default;
  KOKKOS_FORCEINLINE_FUNCTION ResetMap(double factor, double term) : map(factor, term) {}
  KOKKOS_FORCEINLINE_FUNCTION explicit ResetMap(double state) : map(state) {}

  template <Real T>
  KOKKOS_FORCEINLINE_FUNCTION explicit operator T() const {
    return convert<T>(map.offset);
  }
};

// Like Recur, but a factor of 0 discards even a state that is infinite or NaN. A scale is 0 only
// if one of its factors is, as it keeps an exponent of its own.
struct RecurOrReset {
  KOKKOS_FORCEINLINE_FUNCTION ResetMap operator()(const ResetMap& earlier,
                                                  const ResetMap& later) const {
    const Affine<double>& first = earlier.map;
    const Affine<double>& second = later.map;
    if (second.scale == 0) return later;
    const double scale = first.scale == 0 ? 0 : first.scale * second.scale;
    if ((first.exponent | second.exponent) != 0 || (first.scale != 0 && !is_normal(scale))) {
      return with_exponents(earlier, later);
    }
    return {scale, second.scale * first.offset + second.offset};
  }

 private:
  // Inlined, this rare case would take most of the time to compile for a GPU.
  [[gnu::noinline]] KOKKOS_FUNCTION static ResetMap with_exponents(ResetMap earlier,
                                                                   ResetMap later) {
    later.map = Recur{}(earlier.map, later.map);
    return earlier.map.scale == 0 ? ResetMap(later.map.offset) : later;
  }
};

}  // namespace ksscan::impl
