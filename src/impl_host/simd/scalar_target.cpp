// Compiles the kernels for vectors of one lane, which need no Highway.
#include "scans.hpp"

namespace ksscan::impl::host {
namespace {

template <class Number, Operation operation>
struct Vectors : Algebra<Number, operation> {
  using typename Algebra<Number, operation>::Lane;
  using Int = int;
  using Vector = Lane;
  using Mask = bool;
  using Indices = int;

  static constexpr int lanes = 1;

  static Lane all(Lane value) { return value; }
  static Lane load(const Lane* from, Index /*count*/ = 1) { return *from; }
  static void store(Lane x, Lane* to, Index /*count*/ = 1) { *to = x; }

  static bool has_nan(Lane /*x*/) { return false; }

  template <bool = true>
  static Lane op(Lane earlier, Lane later) {
    const auto a = static_cast<Number>(earlier);
    const auto b = static_cast<Number>(later);
    if constexpr (operation == Operation::sum) return earlier + later;
    return (operation == Operation::min ? b < a : a < b) || b != b ? later : earlier;
  }

  static int indices(const int* /*table*/) { return 0; }
  static Lane permute(Lane x, int /*from*/) { return x; }
  static Lane select(bool mask, Lane yes, Lane no) { return mask ? yes : no; }
  static bool moved(const int* /*table*/) { return false; }
  static bool without(int bits, const int* table) { return (bits & *table) == 0; }
  static Lane either(Lane a, Lane b) { return a | b; }
  static bool has_any(Lane x, Lane bits) { return (x & bits) != 0; }
};

#include "scans-inl.hpp"

template <class T>
void log_sum_steps(LogSumLanes<T>& lanes, T* x, Index rows, bool shows) {
  auto& [reference, result, rest] = lanes;
  for (Index place = 0; place < rows * log_sum_lanes; ++place) {
    const Index k = place % log_sum_lanes;
    const T gap = x[place] - reference[k];  // NaN for equal infinities
    if (gap > 1 || std::isnan(x[place])) reference[k] = x[place];
    if (gap > 1) rest[k] = (1 + rest[k]) * std::exp(-gap);
    else if (!std::isnan(gap)) rest[k] += std::exp(gap);
    if (shows) x[place] = result[k] = reference[k] + std::log1p(static_cast<T>(rest[k]));
  }
}

}  // namespace

Target scalar_target() {
  const auto no_mover = [](auto... /*kind*/) { return Mover(); };
  return {block_scans, no_mover, no_mover, {log_sum_steps<float>, log_sum_steps<double>}};
}

}  // namespace ksscan::impl::host
