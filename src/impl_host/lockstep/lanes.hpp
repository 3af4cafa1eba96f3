// The running results of a group of lanes, in forms whose steps compilers can vectorise. Each has
//
//   set(k, value)   starts lane k from a carry or an element
//   step(op, k, x)  extends it by an element
//   get(k)          its result, for use as a carry
//
// Those that scan also have `shown(k)`, the result for an output. Those that have `normalise(k)`
// need it at least every `normalise_rows + 1` steps. Those that have `steps` are faster with it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "../running.hpp"
#include "exp_log.hpp"
#include "sweep.hpp"
#include "vectorised.hpp"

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

// LogAddExp, as reference + log(1 + rest). No step waits for the exp or log of the one before. The
// reference moves only for a clearly larger element, so `rest` is seldom rescaled and rounded.
template <class T>
struct LogSumLanes {
  T reference[group_lanes];
  double rest[group_lanes];

  [[gnu::always_inline]] void set(int k, double x) {
    reference[k] = static_cast<T>(x);
    const double lost = x - reference[k];  // NaN for an infinity
    rest[k] = lost > 0 || lost < 0 ? std::expm1(std::clamp(lost, -0.5, 0.5)) : 0;
  }
  [[gnu::always_inline]] void step(LogAddExp /*op*/, int k, T x) {
    const T gap = follow(k, x);
    add(k, gap, term_of(gap));
  }
  [[gnu::always_inline]] double get(int k) const { return reference[k] + std::log1p(rest[k]); }
  [[gnu::always_inline]] T shown(int k) const {
    return reference[k] + ExpLog<T>::log1p(static_cast<T>(rest[k]));
  }

  // Takes `rows` steps in all lanes, and replaces the elements by the results if it `shows`. Each
  // stage has its own loop, as a whole step is longer than a core can look ahead.
  static constexpr Index staged_rows = 8;
  template <bool shows>
  [[gnu::always_inline]] void steps(T (&x)[staged_rows][group_lanes], Index rows) {
    T gaps[staged_rows][group_lanes], values[staged_rows][group_lanes];
    const auto stage = [rows](const auto& visit) __attribute__((always_inline)) {
      KSSCAN_IMPL_ROLLED
      for (Index row = 0; row < rows; ++row) {
        KSSCAN_IMPL_EACH_LANE
        for (int k = 0; k < group_lanes; ++k) visit(row, k);
      }
    };
    stage([&](Index row, int k) {
      gaps[row][k] = follow(k, x[row][k]);
      x[row][k] = reference[k];
    });
    stage([&](Index row, int k) { values[row][k] = term_of(gaps[row][k]); });
    stage([&](Index row, int k) {
      add(k, gaps[row][k], values[row][k]);
      values[row][k] = static_cast<T>(rest[k]);
    });
    if constexpr (shows)
      stage([&](Index row, int k) { x[row][k] += ExpLog<T>::log1p(values[row][k]); });
  }

 private:
  [[gnu::always_inline]] static bool moves(T gap) { return gap > 1; }

  // Returns the element's distance from the reference, and then moves that if need be.
  [[gnu::always_inline]] T follow(int k, T x) {
    const T gap = x - reference[k];
    reference[k] = blend(x != x, x, blend(moves(gap), x, reference[k]));
    return gap;
  }
  [[gnu::always_inline]] static T term_of(T gap) {
    return ExpLog<T>::exp(blend(moves(gap), -gap, gap));
  }
  [[gnu::always_inline]] void add(int k, T gap, T term) {
    rest[k] = rest[k] * blend(moves(gap), term, T(1)) + term;
  }
};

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
    mantissa[k] *= x * blend(tiny, 0x1p600, 1.0);
    exponent[k] -= tiny ? 600 : 0;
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
    Scaled<T> product;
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
