// Source and sink memories that call a user's function of the index, and the sink of a selection.
#pragma once

#include <Kokkos_Core.hpp>

#include "checked.hpp"
#include "problem.hpp"

namespace ksscan::impl {

template <class T, class Load>
struct Loader {
  using Item = T;

  Load function;
  Layout layout;

  KOKKOS_FORCEINLINE_FUNCTION Item load(Index i) const { return convert<Item>(function(i)); }
};

template <class T, class Store>
struct Storer {
  using Item = T;

  Store function;
  Layout layout;

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Item& item) const { function(i, item); }
};

// Stores index i in the slot of `out` that it is given, unless that is -1 or past the end. Calls
// overflow() if i does not fit T.
template <class T, class Overflow = OverflowFlag>
struct Scatterer {
  using Item = Index;

  Array<T> out;
  Index capacity;
  Layout layout;
  Overflow overflow{};

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, Index slot) const {
    if (static_cast<std::uint64_t>(slot) >= static_cast<std::uint64_t>(capacity)) return;
    if (fits<T>(i)) out.store(slot * out.layout.step, static_cast<T>(i));
    else overflow();
  }
};

template <class Memory>
concept Scatters = requires(const Memory& memory) { memory.capacity; };

// A selection is an exclusive sum of the predicate. An index is selected if the count grows there,
// and its slot is the count before it.
KOKKOS_FORCEINLINE_FUNCTION Index selected_slot(Index before, Index after) {
  return after != before ? before : -1;
}

template <class Base, class Total>
struct SelectSink : Base {
  KOKKOS_FORCEINLINE_FUNCTION Index encode(Index before, Index after, Index /*i*/) const {
    return selected_slot(before, after);
  }

  KOKKOS_INLINE_FUNCTION void finish(const Shape& shape, Index line, Index seed,
                                     Index count) const {
    if (!fits<Total>(count)) this->memory.overflow();
    Base::finish(shape, line, seed, count);
  }
};

}  // namespace ksscan::impl
