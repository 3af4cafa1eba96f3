// The Sweep of ReproducibleTiles for strided lines that are neighbours in memory.
#pragma once

#include <algorithm>
#include <type_traits>

#include "../../problem/level_carries.hpp"
#include "../../problem/problem.hpp"
#include "../tiling.hpp"

namespace ksscan::impl::host {

// A value for each of the lines that share a cache line. Compilers vectorise its loops.
template <class T>
struct Lanes {
  static constexpr int count = 64 / sizeof(T);

  T lane[count];

  Lanes() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit Lanes(float value) {
    for (T& x : lane) x = value;
  }

  KOKKOS_FORCEINLINE_FUNCTION Lanes operator+(const Lanes& other) const {
    Lanes sum;
    for (int k = 0; k < count; ++k) sum.lane[k] = lane[k] + other.lane[k];
    return sum;
  }
};

// P goes from one array to another.
template <class P>
class ColumnSweep {
 public:
  using Value = Lanes<typename P::Acc>;

  static constexpr Index lanes = Value::count;
  static constexpr bool reads_an_array = true;
  static constexpr int step_level = 0;
  static constexpr int tile_level = 1;

  explicit ColumnSweep(const P& problem) : problem_(problem) {}

  Value seed(const Tile& step) const {
    auto seeds = bracketing::negative_zero<Value>();
    for (Index k = 0; k < step.lines; ++k) seeds.lane[k] = problem_.seed(step.line + k);
    return seeds;
  }

  Value total(const Tile& step) const {
    Value x[bracketing::leaf];
    scan_leaf(step, x);
    return x[bracketing::leaf - 1];
  }

  Value scan(const Tile& step, const bracketing::LevelCarries<Value>& level_carries,
             const Value& seed, const Tile& /*ahead*/) const {
    Value x[bracketing::leaf];
    scan_leaf(step, x);
    const Value total = x[bracketing::leaf - 1];
    Value results[1 + bracketing::leaf];
    results[0] = level_carries.last(seed);
    for (int row = 0; row < bracketing::leaf; ++row)
      results[1 + row] = level_carries.output(x[row], seed);

    const auto& sink = problem_.sink;
    const Value* const outputs = results + (sink.exclusive ? 0 : 1);
    for_each_row(step, sink.memory, [&](Index row, auto* first, auto stride, auto count) {
      const Value values = outputs[row];
      for (Index k = 0; k < count; ++k)
        first[k * stride] = convert<typename P::Out>(values.lane[k]);
    });
    if (step.end == problem_.shape.length && sink.wants_total()) {
      for (Index k = 0; k < step.lines; ++k)
        problem_.finish(step.line + k, results[bracketing::leaf].lane[k]);
    }
    return total;
  }

  void end_tile() const {}

 private:
  // Also prefetches the next leaf, as the hardware cannot follow so many short rows.
  template <class Memory, class Visit>
  [[gnu::always_inline]] void for_each_row(const Tile& step, const Memory& memory,
                                           const Visit& visit) const {
    const Layout& layout = memory.layout;
    const Index ahead =
        step.end + bracketing::leaf <= problem_.shape.length ? bracketing::leaf * layout.step : 0;
    auto* const line = memory.data + offset_of(problem_.shape, layout, step.line);
    for (Index row = 0; row < step.end - step.begin; ++row) {
      auto* const first = line + (step.begin + row) * layout.step;
      __builtin_prefetch(first + ahead, 0, 2);
      if (step.lines == lanes && layout.stride[0] == 1) {
        visit(row, first, std::integral_constant<Index, 1>(),
              std::integral_constant<Index, lanes>());
      } else {
        visit(row, first, layout.stride[0], step.lines);
      }
    }
  }

  void scan_leaf(const Tile& step, Value* __restrict x) const {
    if (step.lines < lanes || step.end - step.begin < bracketing::leaf) {
      std::fill_n(x, bracketing::leaf, bracketing::negative_zero<Value>());
    }
    for_each_row(step, problem_.source.memory,
                 [&](Index row, auto* first, auto stride, auto count) {
                   for (Index k = 0; k < count; ++k)
                     x[row].lane[k] = convert<typename P::Acc>(first[k * stride]);
                 });
    bracketing::scan_leaf(x);
  }

  const P& problem_;
};

}  // namespace ksscan::impl::host
