// Where segments start, and which segment an element is in. A head is the first element of a
// segment.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "data_error.hpp"
#include "problem.hpp"

namespace ksscan::impl {

// Element i of a line, with its head flag at `bit` of `heads` and those of the next elements above.
struct Marked {
  Index line;
  Index i;
  std::uint32_t heads;
  int bit = 0;

  KOKKOS_FORCEINLINE_FUNCTION Marked operator+(int k) const {
    return {line, i + k, heads, bit + k};
  }
  // Not 0 at a head. A GPU tests a bit in place with one instruction, and needs three for a bool.
  KOKKOS_FORCEINLINE_FUNCTION int head() const { return static_cast<int>(heads & 1U << bit); }
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t later_heads() const { return heads >> bit >> 1; }
};

// The same, with the rank of its segment as SegmentSearch counts it.
struct Ranked : Marked {
  Index rank;
  bool exact;

  KOKKOS_FORCEINLINE_FUNCTION Ranked operator+(int k) const {
    return {Marked::operator+(k),
            rank + Kokkos::Experimental::popcount_builtin(later_heads() & ((1U << k) - 1)), exact};
  }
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
    const auto shift = static_cast<int>(i & 31);
    return {line, i, own[0] >> shift | own[1] << 1 << (31 - shift)};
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

  // Whether offset k keeps them from rising from 0 to `length`.
  KOKKOS_FORCEINLINE_FUNCTION bool is_bad(Index k) const {
    const Index offset = (*this)[k];
    return (k == 0 ? offset != 0 : offset < (*this)[k - 1]) ||
           (k == count ? offset != length : offset > length);
  }

  KOKKOS_FUNCTION DataError mistake(Index k) const { return {1, is_bad(k), k, (*this)[k]}; }

  // The index in the scan of the head of the segment of that rank, or of the `later`th after it.
  KOKKOS_FORCEINLINE_FUNCTION Index begin(Index rank, int later = 0) const {
    const Index step = offsets.layout.step;
    const auto offset = static_cast<Index>(
        offsets.load((reverse ? count - rank : rank) * step + later * (reverse ? -step : step)));
    return reverse ? Plus{}(length, Multiplies{}(offset, Index{-1})) : offset;
  }

  KOKKOS_FORCEINLINE_FUNCTION Index segment(Index rank) const {
    return reverse ? count - 1 - rank : rank;
  }
};

// For each word of a HeadMask in or just after which a segment starts or ends, the rank of the
// segment of its first element. Counting the heads after that element gives the rank of any other.
struct SegmentRanks {
  static constexpr Index most = UINT32_MAX;

  std::uint32_t* words;

  // Not 0 if such a count may fall short: a segment is empty and so has no head, or its rank is
  // over `most`.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t& inexact() const { return words[0]; }
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t& at(Index word) const { return words[word + 1]; }
};

// Finds the segment of its first or last element. Only `init` and `total` Views need that.
template <class Offset, bool with_seeds = true>
struct SegmentSearch {
  static constexpr bool finds_seeds = with_seeds;

  SegmentOffsets<Offset> offsets;
  SegmentRanks ranks;

  // A rank that may fall short. It has no meaning if no segment starts or ends near i.
  KOKKOS_FORCEINLINE_FUNCTION Index count_to(const HeadMask& heads, Index i) const {
    const std::uint32_t earlier = heads.words[i >> 5] & ((2U << (i & 31)) - 2);
    return Index{ranks.at(i >> 5)} + Kokkos::Experimental::popcount_builtin(earlier);
  }

  // The result is in range even if the offsets are invalid.
  KOKKOS_FORCEINLINE_FUNCTION Index from_count(Index counted, bool exact, Index i) const {
    Index rank = Kokkos::min(counted, offsets.count - 1);
    // Gallops to the last segment that begins at or before i, which is usually near.
    bool doubles = true;
    for (Index reach = exact ? 0 : 1; reach > 0; reach = doubles ? reach * 2 : reach / 2) {
      const bool begun = rank + reach < offsets.count && offsets.begin(rank + reach) <= i;
      rank += begun ? reach : 0;
      doubles &= begun;
    }
    return offsets.segment(rank);
  }

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(const HeadMask& heads, Index i) const {
    return from_count(count_to(heads, i), ranks.inexact() == 0, i);
  }
};

// In place of a SegmentSearch, where all segments have the same seed and none has a total.
struct NoSearch {
  static constexpr bool finds_seeds = false;

  KOKKOS_FORCEINLINE_FUNCTION Index operator()(const HeadMask& /*heads*/, Index /*i*/) const {
    return 0;
  }
};

}  // namespace ksscan::impl
