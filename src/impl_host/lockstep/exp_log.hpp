// exp and log1p without branches or calls, so that compilers vectorise them. Each is within a few
// units in the last place.
#pragma once

#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "../../base/values.hpp"

namespace ksscan::impl::host {

// A choice by masks. Compilers would turn `?:` into a branch around the arithmetic that follows it.
template <class T>
[[gnu::always_inline]] inline T blend(bool first, T a, T b) {
  using Bits = unsigned_t<sizeof(T)>;
  const Bits mask = Bits{0} - Bits{first};
  return impl::bit_cast<T>((impl::bit_cast<Bits>(a) & mask) | (impl::bit_cast<Bits>(b) & ~mask));
}

template <class T>
struct ExpLog {
  // For x up to 1. It gives 0 for NaN, and where the result would not be a normal number.
  [[gnu::always_inline]] static T exp(T x) {
    const bool in_range = x > (2 - bias) * ln2;
    x = blend(in_range, x, T(0));
    const auto biased = static_cast<int>(x * std::numbers::log2e_v<T> + (bias + T(0.5)));
    const auto n = static_cast<T>(biased - bias);
    constexpr T ln2_high = 0.693359375;  // so short that its product with n is exact
    constexpr auto ln2_low = static_cast<T>(-2.121944400546905827679e-4);
    const T r = (x - n * ln2_high) - n * ln2_low;
    const T power = impl::bit_cast<T>(static_cast<Bits>(biased) << digits);
    return exp_series<0, single ? 7 : 13>(r) * blend(in_range, power, T(0));
  }

  // For finite x above -1.
  [[gnu::always_inline]] static T log1p(T x) {
    // 1 + x is 2^n * (1 + f), with 1 + f within a factor of sqrt(2) from 1.
    const Bits biased = impl::bit_cast<Bits>((1 + x) * std::numbers::sqrt2_v<T>) >> digits;
    const T inverse = impl::bit_cast<T>((2 * bias - biased) << digits);
    const T f = x * inverse + (inverse - 1);
    const T s = f / (2 + f);
    const auto n = static_cast<T>(static_cast<int>(biased) - bias);
    return n * ln2 + s * atanh_series<0, single ? 4 : 10>(s * s);
  }

 private:
  using Bits = unsigned_t<sizeof(T)>;

  static constexpr bool single = std::is_same_v<T, float>;
  static constexpr int digits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr T ln2 = std::numbers::ln2_v<T>;

  static constexpr double factorial(int k) { return k < 2 ? 1 : k * factorial(k - 1); }

  template <int k, int last>
  [[gnu::always_inline]] static T exp_series([[maybe_unused]] T r) {
    constexpr auto coefficient = static_cast<T>(1 / factorial(k));
    if constexpr (k == last) return coefficient;
    else return coefficient + r * exp_series<k + 1, last>(r);
  }

  // 2 * atanh(s) / s
  template <int k, int last>
  [[gnu::always_inline]] static T atanh_series([[maybe_unused]] T square) {
    constexpr auto coefficient = static_cast<T>(2.0 / (2 * k + 1));
    if constexpr (k == last) return coefficient;
    else return coefficient + square * atanh_series<k + 1, last>(square);
  }
};

}  // namespace ksscan::impl::host
