// The one line that a team scans, between a source's memory and a sink's.
#pragma once

#include <Kokkos_Core.hpp>

#include "../problem/indexed.hpp"
#include "../problem/problem.hpp"

namespace ksscan::impl {

// The memory of a recurrence's steps. `Factors` is an Array, or one value for all.
template <class Acc, class Factors, class Term>
struct RecurrenceSteps {
  Factors factors;
  Array<Term> terms;
  Layout layout{};

  KOKKOS_FORCEINLINE_FUNCTION Acc load(Index i) const {
    using State = typename Acc::State;
    const auto term = convert<State>(terms.load(i * terms.layout.step));
    if constexpr (!Addressable<Factors>) return {convert<State>(factors), term};
    else return {convert<State>(factors.load(i * factors.layout.step)), term};
  }
};

// Indices count in the direction of the scan.
template <class Acc, class In, class Out>
struct TeamLine {
  // The fewest elements for each CPU thread that are worth a barrier. A user's function may be
  // slow.
  static constexpr Index min_share = Addressable<In> ? 256 : 1;

  Index length;
  bool reverse;
  bool exclusive;
  In in;
  Out out;

  KOKKOS_FORCEINLINE_FUNCTION Index position(Index i) const { return reverse ? length - 1 - i : i; }

  KOKKOS_FORCEINLINE_FUNCTION Acc load(Index i) const {
    return convert<Acc>(in.load(position(i) * in.layout.step));
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Acc& before, const Acc& after) const {
    const Index offset = position(i) * out.layout.step;
    if constexpr (Emits<Out>) out.store(offset, selected_slot(before, after));
    else out.store(offset, convert<typename Out::Item>(exclusive ? before : after));
  }
};

template <class Acc, class In, class Out>
using ViewLine = TeamLine<Acc, Array<In>, Array<Out>>;

}  // namespace ksscan::impl
