// The small kernels that fill a call's bit mask before the scan: with segment heads, or with the
// results of a predicate.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "../problem/problem.hpp"
#include "../problem/segmented.hpp"

namespace ksscan::impl {

// Clears the mask, except the flags of the first element and after the last. Those keep the scan
// well defined even if the offsets are invalid.
struct ClearHeads {
  HeadMask heads;
  Index length;

  KOKKOS_FUNCTION void operator()(Index word) const {
    heads.words[word] = (word == 0 ? 1U : 0U) | (word == length / 32 ? 1U << (length % 32) : 0U);
  }
};

// Sets the flag of a segment's first element. For an empty segment, it writes the total instead.
template <class P, class Offset>
struct MarkSegment {
  P problem;
  HeadMask heads;
  SegmentSearch<Offset> segments;

  KOKKOS_FUNCTION void operator()(Index segment) const {
    const Index begin = segments.start(segment);
    const Index end = segments.start(segment + 1);
    if (begin == end) {
      if (problem.sink.wants_total()) problem.finish_empty(segment);
    } else if (0 <= begin && begin < end && end <= segments.length) {
      const Index head = segments.reverse ? segments.length - end : begin;
      Kokkos::atomic_or(&heads.words[head / 32], 1U << (head % 32));
    }
  }
};

template <class Offset>
struct ValidateOffset {
  SegmentSearch<Offset> segments;
  int* bad;

  KOKKOS_FUNCTION void operator()(Index k) const {
    const Index offset = segments.start(k);
    const bool follows = k == 0 ? offset == 0 : offset >= segments.start(k - 1);
    if (!follows || (k == segments.count && offset != segments.length)) {
      Kokkos::atomic_store(bad, 1);
    }
  }
};

// Calls a predicate once for each index, and stores its results as bits.
template <class Memory>
struct MarkSelected {
  Memory predicate;
  HeadMask selected;
  Index length;

  KOKKOS_FUNCTION void operator()(Index word) const {
    std::uint32_t bits = 0;
    for (Index i = word * 32; i < Kokkos::min(word * 32 + 32, length); ++i) {
      if (predicate.load(i)) bits |= 1U << (i % 32);
    }
    selected.words[word] = bits;
  }
};

// The memory of a source that reads those bits.
struct SelectedBits {
  using Item = bool;

  HeadMask selected;
  Layout layout;

  KOKKOS_FORCEINLINE_FUNCTION bool load(Index i) const { return selected[i]; }
};

template <class Key, class Owner = ThisFile>
struct MarkKeys {
  Array<const Key> keys;  // laid out in the order of the scan
  HeadMask heads;
  Index length;

  KOKKOS_FUNCTION void operator()(Index word) const {
    std::uint32_t bits = 0;
    for (int bit = 0; bit < 32; ++bit) {
      const Index i = word * 32 + bit;
      const Index at = keys.layout.origin + i * keys.layout.step;
      const bool continues =
          i > 0 && i < length && keys.data[at - keys.layout.step] == keys.data[at];
      if (!continues) bits |= 1U << bit;
    }
    heads.words[word] = bits;
  }
};

}  // namespace ksscan::impl
