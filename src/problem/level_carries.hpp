// The `reproducible` bracketing for one thread: the scan of a leaf, and the prefixes that the
// earlier pieces add to it.
#pragma once

#include <Kokkos_Macros.hpp>

#include "../operators.hpp"
#include "bracketing.hpp"
#include "line.hpp"

namespace ksscan::impl::bracketing {

// Adding -0.0 changes no bit, so it pads a partial leaf and stands for an empty prefix.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T negative_zero() {
  return convert<T>(-0.0F);
}

// Sklansky's network on x[0, size).
template <int size = leaf, class T>
KOKKOS_FORCEINLINE_FUNCTION void scan_leaf(T* x) {
  if constexpr (size > 1) {
    scan_leaf<size / 2>(x);
    scan_leaf<size / 2>(x + size / 2);
    for (int j = size / 2; j < size; ++j) x[j] = Plus{}(x[size / 2 - 1], x[j]);
  }
}

template <class Sums, class T>
KOKKOS_FORCEINLINE_FUNCTION void add_offset(Sums& sums, T offset) {
  for (T& sum : sums) sum = Plus{}(offset, sum);
}

// A carry for each level of the bracketing's tree: the sum of that level's finished pieces within
// the current piece of the level above.
template <class T, class Owner = ThisFile>
class LevelCarries {
 public:
  KOKKOS_INLINE_FUNCTION T& offset(int level) {
    while (levels_ <= level) offsets_[levels_++] = negative_zero<T>();
    return offsets_[level];
  }

  // Adds the total of a finished leaf, the `number`th in the line. The last piece of a group moves
  // the group's sum up a level.
  KOKKOS_INLINE_FUNCTION void advance(Index number, T total) {
    int level = 0;
    for (; number % radix == radix - 1; number /= radix, ++level) {
      total = Plus{}(offset(level), total);
      offset(level) = negative_zero<T>();
    }
    offset(level) = Plus{}(offset(level), total);
  }

  // Turns the results of a leaf's own scan into outputs.
  template <int count>
  KOKKOS_FORCEINLINE_FUNCTION void add_to(T (&x)[count], T seed) const {
    for (int level = 0; level < levels_; ++level) add_offset(x, offsets_[level]);
    add_offset(x, seed);
  }

  // The last output of the finished pieces.
  KOKKOS_INLINE_FUNCTION T last(T seed) const {
    T x[1] = {negative_zero<T>()};
    add_to(x, seed);
    return x[0];
  }

  // Advances over the elements from `begin`, which starts a piece, up to `end`. If it `writes`
  // their outputs, it returns the last.
  template <class P>
  KOKKOS_FORCEINLINE_FUNCTION T scan(const Line<P>& elements, Index begin, Index end, T seed,
                                     bool writes) {
    // Keeps the compiler from fusing a multiplication in the user's `load` with our addition.
    using Rounded =
        std::conditional_t<std::is_floating_point_v<T> && !Addressable<decltype(P::source.memory)>,
                           const volatile T, const T>;
    T before = last(seed);
    for (Index i = begin; i < end; i += leaf) {
      const auto count = static_cast<int>(Kokkos::min(end - i, Index{leaf}));
      T x[leaf];
      for (int j = 0; j < leaf; ++j) {
        Rounded element = j < count ? elements.read(i + j) : negative_zero<T>();
        x[j] = element;
      }
      scan_leaf(x);
      const T total = x[leaf - 1];
      if (writes) add_to(x, seed);
      for (int j = 0; j < leaf; ++j) {
        if (!writes || j >= count) continue;
        elements.write(i + j, before, x[j]);
        before = x[j];
      }
      advance((i - begin) / leaf, total);
    }
    return before;
  }

 private:
  int levels_ = 0;
  T offsets_[max_levels];
};

}  // namespace ksscan::impl::bracketing
