// The seeds and totals of many lines at once.
#pragma once

#include "../problem/problem.hpp"
#include "schedule/heads.hpp"

namespace ksscan::impl::host {

// Where some lines are in an array, as the `origin` and `step` of a layout.
inline Layout layout_of(LineRange lines, const Shape& shape, const Layout& layout) {
  const Index origin = offset_of(shape, layout, lines.first);
  return {origin,
          lines.count > 1 ? offset_of(shape, layout, lines.first + lines.step) - origin : 0};
}

// Whether either array has columns, and they have the same heads.
template <class P>
bool has_columns(const P& problem, const Heads* heads) {
  if (heads != nullptr && heads->for_each_line) return false;
  return impl::has_columns(problem.shape, problem.source.memory.layout) ||
         impl::has_columns(problem.shape, problem.sink.memory.layout);
}

template <class P, class T>
[[gnu::noinline]] void load_seeds(const P& __restrict problem, LineRange lines,
                                  T* __restrict seeds) {
  const auto& source = problem.source;
  if (!source.seeds_vary()) {
    const T seed = convert<T>(source.common_seed);
    for (Index k = 0; k < lines.count; ++k) construct(seeds + k, seed);
    return;
  }
  const Layout at = layout_of(lines, problem.shape, source.seeds.layout);
  for (Index k = 0, place = at.origin; k < lines.count; ++k, place += at.step)
    construct(seeds + k, convert<T>(source.decode_seed(source.seeds.load(place))));
}

template <class P, class T>
[[gnu::noinline]] void store_totals(const P& __restrict problem, LineRange lines,
                                    const T* __restrict results) {
  using Acc = typename P::Acc;
  const auto& sink = problem.sink;
  if constexpr (requires { sink.totals; }) {
    if (sink.total == nullptr && sink.ends.data == nullptr) {
      const Layout at = layout_of(lines, problem.shape, sink.totals.layout);
      for (Index k = 0; k < lines.count; ++k)
        sink.totals.store(at.origin + k * at.step, sink.encode_total(convert<Acc>(results[k])));
      return;
    }
  }
  for (Index k = 0; k < lines.count; ++k)
    problem.finish(lines.first + k * lines.step, convert<Acc>(results[k]));
}

}  // namespace ksscan::impl::host
