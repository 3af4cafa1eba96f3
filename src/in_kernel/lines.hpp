// The elements that a team scans. A line has a `length`, `load(i)` and `store(i, before, after)`,
// where i counts in the direction of the scan.
#pragma once

#include <Kokkos_Core.hpp>

#include "../problem/algebra.hpp"

namespace ksscan::impl {

struct Course {
  Index length;
  bool reverse;

  KOKKOS_FORCEINLINE_FUNCTION Index position(Index i) const { return reverse ? length - 1 - i : i; }
};

template <class T>
struct Strided {
  T* data;
  Index stride;

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](Index i) const { return data[i * stride]; }
};

template <class View>
KOKKOS_FORCEINLINE_FUNCTION Strided<typename View::value_type> strided(const View& view) {
  return {view.data(), static_cast<Index>(view.stride(0))};
}

template <class Acc, class In, class Out>
struct ViewLine : Course {
  // Elements are so cheap that a short line is not worth a barrier between CPU threads.
  static constexpr Index least_share = 256;

  Strided<In> in;
  Strided<Out> out;
  bool exclusive;

  KOKKOS_FORCEINLINE_FUNCTION Acc load(Index i) const { return convert<Acc>(in[position(i)]); }

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Acc& before, const Acc& after) const {
    out[position(i)] = convert<Out>(exclusive ? before : after);
  }
};

template <class Acc, class Load, class Store, class Out>
struct TransformLine : Course {
  static constexpr Index least_share = 1;

  const Load& loader;
  const Store& storer;
  bool exclusive;

  KOKKOS_FORCEINLINE_FUNCTION Acc load(Index i) const { return convert<Acc>(loader(position(i))); }

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Acc& before, const Acc& after) const {
    storer(position(i), static_cast<const Out&>(convert<Out>(exclusive ? before : after)));
  }
};

// An index is selected where the count of selected ones grows.
template <class Acc, class Predicate, class Out>
struct SelectLine : Course {
  static constexpr Index least_share = 1;

  const Predicate& predicate;
  Strided<Out> out;
  std::uint64_t capacity;
  const char* overflow;  // the message to abort with

  KOKKOS_FORCEINLINE_FUNCTION Acc load(Index i) const {
    return convert<bool>(predicate(position(i))) ? 1 : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Acc& before, const Acc& after) const {
    if (after != before && static_cast<std::uint64_t>(before) < capacity) {
      if (fits<Out>(position(i))) out[before] = static_cast<Out>(position(i));
      else Kokkos::abort(overflow);
    }
  }
};

}  // namespace ksscan::impl
