// Source and sink memories that call a user's function of the index, and the sink of a selection.
#pragma once

#include <Kokkos_Core.hpp>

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

// The item for index i is its place in the output, or -1.
template <class T>
struct Scatterer {
  using Item = Index;

  Array<T> out;
  Index capacity;
  Layout layout;
  int* overflow = nullptr;  // null only where every index fits

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, Index place) const {
    if (static_cast<std::uint64_t>(place) >= static_cast<std::uint64_t>(capacity)) return;
    if (!fits<T>(i)) Kokkos::atomic_store(overflow, 1);
    out.store(place * out.layout.step, static_cast<T>(i));
  }
};

// An index is selected where the count of selected ones grows.
template <class Base, class Total>
struct SelectSink : Base {
  KOKKOS_FORCEINLINE_FUNCTION Index encode(Index before, Index after, Index /*i*/) const {
    return after != before ? before : -1;
  }

  KOKKOS_INLINE_FUNCTION void finish(const Shape& shape, Index line, Index seed,
                                     Index count) const {
    if (this->memory.overflow && !fits<Total>(count))
      Kokkos::atomic_store(this->memory.overflow, 1);
    Base::finish(shape, line, seed, count);
  }
};

}  // namespace ksscan::impl
