// Where segments start, and which segment an element is in. A head is the first element of a
// segment.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "problem.hpp"

namespace ksscan::impl {

// Element i of a line, with its head flag in bit 0 and those of the next elements above.
struct Marked {
  Index line;
  Index i;
  std::uint32_t heads;

  KOKKOS_FORCEINLINE_FUNCTION Marked operator+(int k) const { return {line, i + k, heads >> k}; }
  KOKKOS_FORCEINLINE_FUNCTION bool starts_segment() const { return (heads & 1U) != 0; }
  KOKKOS_FORCEINLINE_FUNCTION bool ends_segment() const { return (heads & 2U) != 0; }
};

// A head flag for each element, in the order of the scan. The flag after the last element is set.
struct HeadMask {
  std::uint32_t* words;
  Index line_stride = 0;  // 0 if all lines have the same heads

  KOKKOS_FUNCTION static constexpr Index words_for(Index length) { return length / 32 + 2; }

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t* of(Index line) const {
    return words + line * line_stride;
  }

  KOKKOS_FORCEINLINE_FUNCTION Marked from(Index line, Index i) const {
    const std::uint32_t* const own = of(line) + (i >> 5);
    const std::uint64_t pair = own[0] | std::uint64_t{own[1]} << 32;
    return {line, i, static_cast<std::uint32_t>(pair >> (i & 31))};
  }
};

// The offsets of `segments`. A segment's rank is its number in the order of the scan.
template <class Offset>
struct SegmentOffsets {
  Array<const Offset> offsets;
  Index count;
  Index length;
  bool reverse;

  KOKKOS_FORCEINLINE_FUNCTION Index operator[](Index k) const {
    return static_cast<Index>(offsets.load(k * offsets.layout.step));
  }

  // The index in the scan of the segment's head.
  KOKKOS_FORCEINLINE_FUNCTION Index begin(Index rank) const {
    return reverse ? Plus{}(length, Multiplies{}((*this)[count - rank], Index{-1})) : (*this)[rank];
  }

  KOKKOS_FORCEINLINE_FUNCTION Index segment(Index rank) const {
    return reverse ? count - 1 - rank : rank;
  }
};

// For each word of a HeadMask in which a segment starts or ends, the rank of the segment of its
// first element. Counting the heads after that element gives the rank of any other.
struct SegmentRanks {
  static constexpr Index most = UINT32_MAX;

  std::uint32_t* words;

  // Not 0 if such a count may fall short: a segment is empty and so has no head, or its rank is
  // over `most`.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t& inexact() const { return words[0]; }
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t& at(Index word) const { return words[word + 1]; }
};

// Finds the segment of its first or last element. Only `init` and `total` Views need that.
template <class Offset>
struct SegmentSearch {
  SegmentOffsets<Offset> offsets;
  SegmentRanks ranks;

  // The result is in range even if the offsets are invalid.
  KOKKOS_FORCEINLINE_FUNCTION Index operator()(const HeadMask& heads, Index i) const {
    const std::uint32_t earlier = heads.words[i >> 5] & ((2U << (i & 31)) - 1) & ~1U;
    const Index counted = Index{ranks.at(i >> 5)} + Kokkos::Experimental::popcount_builtin(earlier);
    const Index rank = Kokkos::min(counted, offsets.count - 1);
    return offsets.segment(ranks.inexact() == 0 ? rank : search(rank, i));
  }

  // The last rank from `low` on whose segment begins at or before i. It is usually near.
  KOKKOS_INLINE_FUNCTION Index search(Index low, Index i) const {
    const auto holds = [&](Index rank) { return rank < offsets.count && offsets.begin(rank) <= i; };
    Index reach = 1;
    for (; holds(low + reach); reach *= 2) low += reach;
    while ((reach /= 2) > 0) low += holds(low + reach) ? reach : 0;
    return low;
  }
};

// In place of a SegmentSearch, where all segments have the same seed and none has a total.
struct NoSearch {
  KOKKOS_FORCEINLINE_FUNCTION Index operator()(const HeadMask& /*heads*/, Index /*i*/) const {
    return 0;
  }
};

}  // namespace ksscan::impl
