// The forms in which a call takes its range of indices. Works in kernels too.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>
#include <utility>

#include "../base/sizes.hpp"
#include "../problem/algebra.hpp"

namespace ksscan::impl {

template <class T>
concept IndexPair = (is_instance<T, std::pair> || is_instance<T, Kokkos::pair>) &&
                    Integer<typename T::first_type> && Integer<typename T::second_type>;

// A TeamThreadRange, TeamVectorRange or ThreadVectorRange, whose types are private to Kokkos.
template <class T>
concept NestedRange = requires(const T& range) {
  typename T::index_type;
  range.end - range.start;
};

// Recognised by its members, as Kokkos::Experimental::require wraps it in other types.
template <class T>
concept RangePolicy = !NestedRange<T> && requires(const T& policy) {
  typename T::work_tag;
  policy.space();
  policy.end() - policy.begin();
};

template <class T>
concept RangeLike = std::is_integral_v<T> || IndexPair<T> || RangePolicy<T>;

struct Range {
  Index begin;
  Index end;

  // Negative if the range is invalid.
  KOKKOS_FORCEINLINE_FUNCTION Index length() const {
    if (end < begin) return -1;
    return static_cast<Index>(static_cast<wrapping_t<Index>>(end) - begin);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool within(Index first, Index count) const {
    return begin >= end || (begin >= first && end <= first + count);
  }

  // Whether a parameter of that type takes each index.
  template <class Parameter>
  KOKKOS_FORCEINLINE_FUNCTION bool suits() const {
    return begin >= end || (fits<Parameter>(begin) && fits<Parameter>(end - 1));
  }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Range range_from(const T& range) {
  if constexpr (RangePolicy<T>) {
    return {static_cast<Index>(range.begin()), static_cast<Index>(range.end())};
  } else if constexpr (IndexPair<T>) {
    return {static_cast<Index>(range.first), static_cast<Index>(range.second)};
  } else {
    return {0, static_cast<Index>(range)};
  }
}

}  // namespace ksscan::impl
