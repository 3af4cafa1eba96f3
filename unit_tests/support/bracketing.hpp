// The bracketing of `reproducible` as docs/accuracy.md states it, sharing nothing with the library,
// and trials that expect its bits. Needs Kokkos's headers but not its runtime.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "kinds.hpp"
#include "trial.hpp"

namespace ksscan::test {

template <class T>
void bracketed_sum(T* x, Index n) {
  if (n <= 1) return;
  Index piece = 1;
  for (Index next = 2; next < n; next *= next < 16 ? 2 : 16) piece = next;
  for (Index begin = 0; begin < n; begin += piece) {
    const Index end = std::min(begin + piece, n);
    bracketed_sum(x + begin, end - begin);
    for (Index i = begin; begin > 0 && i < end; ++i) x[i] = x[begin - 1] + x[i];
  }
}

// Half are zero, and the rest exceed 2^k with chance 2^-k. All is exact, so the same everywhere.
inline double heavy_tailed(std::uint64_t key, Index i) {
  const std::uint64_t bits = hash(key, i);
  if (bits % 2 == 0) return 0;
  const double fraction = std::ldexp(static_cast<double>(bits >> 12), -52);
  return std::ldexp(1 + fraction, std::countr_zero(hash(~key, i) | 1U << 20));
}

// The seed decides whether the input is signed, and whether it starts among the subnormals.
template <class T>
T weight(std::uint64_t seed, Index line, Index i) {
  const int subnormal =
      std::same_as<T, Half> ? -22 : std::numeric_limits<Arithmetic<T>>::min_exponent - 6;
  const double x = std::ldexp(heavy_tailed(hash(seed, line), i), seed % 5 == 1 ? subnormal : -12);
  return T(seed % 3 == 1 && hash(seed + line, i) % 2 == 0 ? -x : x);
}

// Replaces what a trial expects of its kth line or segment.
template <class K>
void expect_bracketed(Trial& trial, Index k, Index from, Index to, Index n) {
  using Acc = typename K::Acc;
  using Out = typename K::Out;
  const Case& scan = trial.scan;
  const auto at = [&](const Buffer& buffer, Index i, Index size) {
    return (scan.reverse ? size - 1 - i : i) * buffer.geometry.strides[scan.scan_axis()];
  };

  std::vector<Acc> sums(n + 1, scan.form == Form::inclusive ? Acc(-0.0) : Acc(0));
  if (scan.has_init()) sums[0] = Acc(trial.init.get<Out>(trial.init.geometry[k]));
  for (Index i = 0; i < n; ++i) {
    sums[i + 1] = Acc(trial.input().get<typename K::In>(from + at(trial.in, i, n)));
  }
  bracketed_sum(sums.data() + 1, n);
  for (Index i = 1; i <= n; ++i) sums[i] = sums[0] + sums[i];

  const Index outputs = scan.form == Form::offsets ? n + 1 : n;
  for (Index i = 0; i < outputs; ++i) {
    const Acc sum = sums[scan.form == Form::inclusive ? i + 1 : i];
    trial.out.expect(to + at(trial.out, i, outputs), Out(sum));
  }
  if (scan.has_total() && n > 0) trial.total.expect(trial.total.geometry[k], Out(sums[n]));
}

template <class K>
Trial make_bracketed_trial(const Case& description) {
  Trial trial = make_trial<K>(
      description,
      [&](Index line, Index i) { return weight<typename K::In>(description.seed, line, i); },
      [&](Index k) { return weight<typename K::Out>(description.seed, -1, k); });
  const Case& scan = trial.scan;
  const int axis = scan.scan_axis();
  const Geometry in = trial.in.geometry.without_axis(axis);
  const Geometry out = trial.out.geometry.without_axis(axis);
  for (Index k = 0, count = trial.total.geometry.size(); k < count; ++k) {
    if (scan.segments.empty()) {
      expect_bracketed<K>(trial, k, in[k], out[k], scan.length());
    } else {
      const Index begin = scan.segments[k];
      expect_bracketed<K>(trial, k, in[0] + begin * trial.in.geometry.strides[0],
                          out[0] + begin * trial.out.geometry.strides[0],
                          scan.segments[k + 1] - begin);
    }
  }
  return trial;
}

}  // namespace ksscan::test
