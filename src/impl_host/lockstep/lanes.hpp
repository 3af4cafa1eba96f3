// The running results of a group of lanes, in forms whose steps compilers can vectorise. Each has
//
//   set(k, value)   starts lane k from a carry or an element
//   step(op, k, x)  extends it by an element
//   get(k)          its result, for use as a carry
//
// Those that scan also have `shown(k)`, the result for an output. Those that have `normalise(k)`
// need it at least every `normalise_rows + 1` steps. Those that have `steps` are faster with it.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "../running.hpp"
#include "log_sum.hpp"
#include "sweep.hpp"

namespace ksscan::impl::host {

template <class T>
struct PlainLanes {
  T value[group_lanes];

  template <class Value>
  [[gnu::always_inline]] void set(int k, const Value& x) {
    value[k] = convert<T>(x);
  }
  template <class Op, class Acc>
  [[gnu::always_inline]] void step(const Op& op, int k, const Acc& x) {
    value[k] = impl::extended(op, value[k], x);
  }
  [[gnu::always_inline]] T get(int k) { return value[k]; }
  [[gnu::always_inline]] T shown(int k) { return value[k]; }
};

template <class Lanes>
inline constexpr bool holds_numbers = false;
template <class T>
inline constexpr bool holds_numbers<PlainLanes<T>> = Number<T>;
template <class Lanes>
inline constexpr bool holds_structs = false;
template <class T>
inline constexpr bool holds_structs<PlainLanes<T>> = !Number<T>;

// Products of any size, as mantissa * 2^exponent.
template <class T>
struct WideProducts {
  // So many floats cannot take a double out of its range.
  static constexpr Index normalise_rows = std::is_same_v<T, float> ? 4 : 1;

  double mantissa[group_lanes];
  std::int64_t exponent[group_lanes];

  [[gnu::always_inline]] void assign(int k, double x, std::int64_t power) {
    mantissa[k] = 1;
    exponent[k] = power;
    multiply(k, x);
    normalise(k);
  }

  [[gnu::always_inline]] void multiply(int k, float x) { mantissa[k] *= x; }
  [[gnu::always_inline]] void multiply(int k, double x) {
    const bool tiny = std::abs(x) < 0x1p-500;
    const std::int64_t lift = tiny ? 600 : 0;
    mantissa[k] *= x * impl::bit_cast<double>((1023 + lift) << 52);  // `?:` would become a branch
    exponent[k] -= lift;
  }

  // Brings the mantissa's magnitude between 1/2 and 1, unless it is zero, infinite or NaN.
  [[gnu::always_inline]] void normalise(int k) {
    const auto bits = impl::bit_cast<std::uint64_t>(mantissa[k]);
    const auto biased = static_cast<std::int64_t>(bits >> 52 & 0x7ff);
    const std::int64_t shift = ((biased + 1) & 0x7fe) == 0 ? 0 : biased - 1022;
    mantissa[k] = impl::bit_cast<double>(bits - (static_cast<std::uint64_t>(shift) << 52));
    exponent[k] += shift;
  }
};

// Folds real factors into a Scaled.
template <class T>
struct ProductLanes : WideProducts<T> {
  [[gnu::always_inline]] void set(int k, const Scaled<T>& x) {
    this->assign(k, x.mantissa, x.exponent * unit);
  }
  [[gnu::always_inline]] void step(Multiplies /*op*/, int k, const Scaled<T>& x) {
    this->multiply(k, static_cast<T>(x.mantissa));
  }
  [[gnu::always_inline]] Scaled<T> get(int k) const {
    Scaled<T> product(T{1});
    product.mantissa = std::ldexp(this->mantissa[k], static_cast<int>(this->exponent[k] % unit));
    product.exponent = this->exponent[k] / unit;
    return product;
  }

 private:
  static constexpr int unit = Scaled<T>::unit_exponent;
};

// Folds the real steps of a recurrence into an Affine.
template <class T>
struct AffineLanes : WideProducts<T> {
  T offset[group_lanes];

  [[gnu::always_inline]] void set(int k, const Affine<T>& x) {
    this->assign(k, x.scale, x.exponent);
    offset[k] = x.offset;
  }
  [[gnu::always_inline]] void step(Recur /*op*/, int k, const Affine<T>& x) {
    this->multiply(k, x.scale);
    offset[k] = x.scale * offset[k] + x.offset;
  }
  [[gnu::always_inline]] Affine<T> get(int k) const {
    Affine<T> map(static_cast<T>(this->mantissa[k]), offset[k]);
    map.exponent = static_cast<int>(this->exponent[k]);
    return map;
  }
};

// The lanes that scan from a prefix, and those that fold elements into a carry.
template <class Op, class Acc, Order order>
struct LanesFor {
  using Scanning = PlainLanes<scanning_t<Op, Acc, order>>;
  using Folding = PlainLanes<carry_t<Op, Acc>>;
};
template <OneOf<float, double> T>
struct LanesFor<LogAddExp, T, Order::any> {
  using Scanning = LogSumLanes<T>;
  using Folding = LogSumLanes<T>;
};
template <OneOf<float, double> T>
struct LanesFor<Multiplies, Scaled<T>, Order::any> {
  using Scanning = PlainLanes<T>;
  using Folding = ProductLanes<T>;
};
template <OneOf<float, double> T>
struct LanesFor<Recur, Affine<T>, Order::any> {
  using Scanning = PlainLanes<T>;
  using Folding = AffineLanes<T>;
};

}  // namespace ksscan::impl::host
