// Source and sink memories that call a user's function of the index, and the sink of a selection.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "../base/views.hpp"
#include "checked.hpp"
#include "data_error.hpp"
#include "problem.hpp"

namespace ksscan::impl {

// The first index that a rank-1 View takes when it stands for a function.
template <class View>
KOKKOS_FORCEINLINE_FUNCTION Index first_index([[maybe_unused]] const View& view) {
  if constexpr (requires { view.begins(); }) return view.begin(0);  // an OffsetView
  else return 0;
}

// A View as a predicate, for a path that calls it without a Loader.
template <class View>
struct ViewPredicate {
  View view;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Index i) const {
    return convert<bool>(value_of(view(i)));
  }
};

// In each of these, offset 0 stands for the index `first`.

template <class T, class Load>
struct Loader {
  using Item = T;

  Load function;
  Index first;
  Layout layout;

  KOKKOS_FORCEINLINE_FUNCTION Item load(Index offset) const {
    return convert<Item>(value_of(function(first + offset)));
  }
  KOKKOS_FORCEINLINE_FUNCTION Item operator()(Index offset) const { return load(offset); }
};

template <class T, class Store>
struct Storer {
  using Item = T;

  Store function;
  Index first;
  Layout layout;

  KOKKOS_FORCEINLINE_FUNCTION void store(Index offset, const Item& item) const {
    function(first + offset, item);
  }
};

// A selection is an exclusive sum of the predicate. An index is selected if the count grows there,
// and its slot is the count before it.
inline constexpr Index no_slot = INT64_MIN;

KOKKOS_FORCEINLINE_FUNCTION Index selected_slot(Index before, Index after) {
  return after != before ? before : no_slot;
}

// The `emit` of select_indices, which writes the indices to the slots that `out` has.
template <class T>
struct IndexWriter {
  T* out;
  Index stride;
  Index capacity;
};

template <class Emit>
inline constexpr bool is_index_writer = is_instance<Emit, IndexWriter>;

template <class View>
KOKKOS_FORCEINLINE_FUNCTION auto index_writer(const View& out) {
  using T = std::remove_pointer_t<decltype(impl::data_of(out))>;
  return IndexWriter<T>{impl::data_of(out), impl::stride_of(out, 0), impl::extent_of(out, 0)};
}

// These two skip `no_slot`, and return false if the index does not fit where it is written.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool call_emit(const IndexWriter<T>& writer, Index slot, Index i) {
  if (static_cast<std::uint64_t>(slot) >= static_cast<std::uint64_t>(writer.capacity)) return true;
  if (fits<T>(i)) writer.out[slot * writer.stride] = static_cast<T>(i);
  return fits<T>(i);
}

template <class Emit>
KOKKOS_FORCEINLINE_FUNCTION bool call_emit(const Emit& emit, Index slot, Index i) {
  if (slot != no_slot) emit(slot, i);
  return true;
}

template <class Emit, class Overflow = OverflowFlag>
struct Emitter {
  using Item = Index;

  Emit function;
  Index first;
  Layout layout;
  Overflow overflow{};

  KOKKOS_FORCEINLINE_FUNCTION void store(Index offset, Index slot) const {
    if (!impl::call_emit(function, slot, first + offset)) overflow();
  }
};

template <class Memory>
concept Emits = requires(const Memory& memory) { memory.overflow(); };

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

// Whether slots from `first` up to `end` are missing from an `out` that has so much room.
KOKKOS_FORCEINLINE_FUNCTION bool drops_slots(Index first, Index end, Index room) {
  return first != end && (first < 0 || end > room);
}

// The sink of a `select_indices` without a `total`, whose caller could not tell that `out` is
// short.
template <class Base>
struct BoundedSink : Base {
  Index room;
  ErrorSignal signal{};

  KOKKOS_INLINE_FUNCTION bool wants_total() const { return true; }

  KOKKOS_INLINE_FUNCTION void finish(const Shape& /*shape*/, Index /*line*/, Index seed,
                                     Index end) const {
    if (!drops_slots(seed, end, room)) return;
    if (signal.error != nullptr) *signal.error = {1, true, seed, end};
    else signal(" has # slots, but the selection needs those from # up to #", room, seed, end);
  }
};

}  // namespace ksscan::impl
