// The lanes of LogAddExp, as lanes.hpp describes them. Their arithmetic is compiled into the
// library.
#pragma once

#include "sweep.hpp"

namespace ksscan::impl::host {

// A result is reference + log(1 + rest), so no step waits for the exp or log of the one before. The
// reference moves only for a clearly larger element, so `rest` is seldom rescaled and rounded.
template <class T>
struct LogSumLanes {
  static constexpr Index staged_rows = 32;

  T reference[group_lanes];
  T result[group_lanes];  // as last shown, so that a total has the bits of its line's last output
  double rest[group_lanes];

  void set(int k, double x);
  void add(int k, T x);
  double get(int k) const;

  template <class Op>
  void step(const Op& /*op*/, int k, T x) {
    add(k, x);
  }
  T shown(int k) const { return result[k]; }

  // Takes up to `staged_rows` rows of elements, one for each lane. If it `shows`, the results
  // replace the elements.
  void steps(T* x, Index rows, bool shows);
};

extern template struct LogSumLanes<float>;
extern template struct LogSumLanes<double>;

}  // namespace ksscan::impl::host
