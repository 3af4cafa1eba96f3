// The one line that a team scans, between a source's memory and a sink's.
#pragma once

#include <Kokkos_Core.hpp>

#include "../problem/indexed.hpp"
#include "../problem/offsets.hpp"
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

// Aborts if a step of `offsets` leaves the range of their type.
template <class Acc, class Offset, class Count>
struct OffsetTest {
  const char* message;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Acc& before, const Acc& after) const {
    using Word = unsigned_t<sizeof(Acc)>;
    const auto range = OffsetRange<Word>::template of<Offset, Count>();
    if (range.leaves(static_cast<Word>(before), static_cast<Word>(after))) Kokkos::abort(message);
  }
};

// Indices count in the direction of the scan. `Test` is an OffsetTest, or Absent.
template <class Acc, class In, class Out, bool saturates = false, class Test = Absent>
struct TeamLine {
  // The fewest elements for each CPU thread that are worth a barrier. A user's function may be
  // slow.
  static constexpr Index min_share = Addressable<In> ? 256 : 1;

  Index length;
  bool reverse;
  bool exclusive;
  In in;
  Out out;
  Test test{};

  KOKKOS_FORCEINLINE_FUNCTION Index position(Index i) const { return reverse ? length - 1 - i : i; }

  template <class Item>
  KOKKOS_FORCEINLINE_FUNCTION static Acc decode(const Item& item) {
    return narrow<Acc, saturates>(item);
  }

  KOKKOS_FORCEINLINE_FUNCTION typename Out::Item encode(const Acc& before, const Acc& after) const {
    if constexpr (!OneOf<Test, Absent>) test(before, after);
    if constexpr (Emits<Out>) return selected_slot(before, after);
    else return narrow<typename Out::Item, saturates>(exclusive ? before : after);
  }

  KOKKOS_FORCEINLINE_FUNCTION Acc load(Index i) const {
    return decode(in.load(position(i) * in.layout.step));
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Acc& before, const Acc& after) const {
    out.store(position(i) * out.layout.step, encode(before, after));
  }
};

}  // namespace ksscan::impl
