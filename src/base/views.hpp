// Uniform access to a Kokkos::View and to the arrays that calls take in its place.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

#include "sizes.hpp"

namespace ksscan::impl {

// The View that a class derives from, whose members the class may hide.
template <class T, class... Properties>
KOKKOS_FORCEINLINE_FUNCTION const Kokkos::View<T, Properties...>& base_view(
    const Kokkos::View<T, Properties...>* view) {
  return *view;
}

// A View, an OffsetView, or a user's class derived from one.
template <class T>
concept DerivedFromView = requires(const T* array) { impl::base_view(array); };

// These two are recognised by their members, so that users need not pay for their headers.
template <class T>
concept DynRankView = !DerivedFromView<T> && requires(const T& array) {
  typename T::memory_space;
  *array.data();
  array.rank();
  array.stride(0);
};

template <class T>
concept StridedMdspan = !DerivedFromView<T> && !DynRankView<T> && requires {
  requires T::is_always_strided();
  requires std::is_pointer_v<typename T::data_handle_type>;
  requires std::is_same_v<typename T::reference, typename T::element_type&>;
};

// Whether the array names its memory and execution spaces, and has a label.
template <class T>
concept HasSpace = DerivedFromView<T> || DynRankView<T>;

template <class T>
concept ViewLike = HasSpace<T> || StridedMdspan<T>;

template <ViewLike T>
KOKKOS_FORCEINLINE_FUNCTION const auto& unwrapped(const T& array) {
  if constexpr (DerivedFromView<T>) return impl::base_view(&array);
  else return array;
}

template <class T>
using unwrapped_t = std::remove_cvref_t<decltype(impl::unwrapped(std::declval<const T&>()))>;

inline constexpr int no_rank = -1;       // of anything that is not ViewLike
inline constexpr int dynamic_rank = -2;  // known only at run time

template <class T>
inline constexpr int rank_of = no_rank;
template <ViewLike T>
inline constexpr int rank_of<T> = [] {
  if constexpr (DynRankView<T>) return dynamic_rank;
  else return static_cast<int>(unwrapped_t<T>::rank());
}();

// False if the two ranks are known to differ.
constexpr bool may_match(int rank, int other) {
  return rank == other ||
         (rank != no_rank && other != no_rank && (rank == dynamic_rank || other == dynamic_rank));
}

template <class Mdspan, std::size_t... axes>
KOKKOS_FORCEINLINE_FUNCTION auto* first_element(const Mdspan& array, std::index_sequence<axes...>) {
  return array.data_handle() + (array.size() == 0 ? 0 : array.mapping()((axes * 0)...));
}

// The address of the first element.
template <ViewLike T>
KOKKOS_FORCEINLINE_FUNCTION auto* data_of(const T& array) {
  if constexpr (StridedMdspan<T>) {
    return impl::first_element(array, std::make_index_sequence<rank_of<T>>());
  } else {
    return impl::unwrapped(array).data();
  }
}

template <ViewLike T>
KOKKOS_FORCEINLINE_FUNCTION Index extent_of(const T& array, int axis) {
  return static_cast<Index>(impl::unwrapped(array).extent(axis));
}

template <ViewLike T>
KOKKOS_FORCEINLINE_FUNCTION Index stride_of(const T& array, int axis) {
  return static_cast<Index>(impl::unwrapped(array).stride(axis));
}

}  // namespace ksscan::impl
