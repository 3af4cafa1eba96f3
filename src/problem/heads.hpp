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
};

// The same, with a slot that holds the segment's seed at a head, and takes the element's result.
template <class T>
struct Slotted : Marked {
  T* slot;
  int pitch;  // to the next element's

  KOKKOS_FORCEINLINE_FUNCTION Slotted operator+(int k) const {
    return {Marked::operator+(k), slot + k * pitch, pitch};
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

  KOKKOS_FORCEINLINE_FUNCTION Index segment(Index rank) const {
    return reverse ? count - 1 - rank : rank;
  }

  // The index in the scan of the head of the segment of that rank. It is from 0 to `length` even if
  // the offsets are invalid.
  KOKKOS_FORCEINLINE_FUNCTION Index begin(Index rank) const {
    const auto within = static_cast<Index>(
        Kokkos::min<std::uint64_t>((*this)[reverse ? count - rank : rank], length));
    return reverse ? length - within : within;
  }

  // The segment that element i of the scan is in.
  KOKKOS_FORCEINLINE_FUNCTION Index segment_at(Index i) const {
    Index rank = 0;
    for (Index left = count; left > 1; left -= left / 2)
      rank += begin(rank + left / 2) <= i ? left / 2 : 0;
    return segment(rank);
  }
};

// What each segment may have of its own: nothing, a total, or a seed too.
enum class SegmentEnds : unsigned char { none, totals, both };

// The `Heads` of a segmented problem with `segments`. The kernel that reads them tests them.
template <class Offset, SegmentEnds own_ends>
struct OffsetHeads : SegmentOffsets<Offset> {
  static constexpr SegmentEnds ends = own_ends;

  ErrorSignal signal;

  // Tests offset k.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index k) const {
    if (!this->is_bad(k)) return;
    signal(" must start at 0, never fall, and end at #, but offset # is #", this->length, k,
           (*this)[k]);
  }
};

// The head flags of eight elements of a line from `first` on, without a branch. The line must have
// the first of them, and flags past its end are set. If the keys' step is given as a constant, the
// line must have them all, and one before.
template <int known_step = 0, class Key>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t key_flags(const Key* line, Index given_step, Index first,
                                                    Index length) {
  const Index step = known_step != 0 ? known_step : given_step;
  const Index last = known_step != 0 ? 7 : Kokkos::min<Index>(length - 1 - first, 7);
  const bool starts = known_step == 0 && first == 0;
  const auto key = [&](Index k) -> const Key& {
    return line[(first + Kokkos::min(k, last)) * step];
  };
  std::uint32_t bits = starts ? 1 : 0;
  for (int k = 0; k < 8; ++k)
    bits |= (key(k == 0 && starts ? 0 : k - 1) == key(k) ? 0U : ~0U) & 1U << k;
  return bits | ~1U << last;
}

// The `Heads` of a problem with `keys`. Unless they `vary`, all lines have the same.
template <class Key, bool vary>
struct KeyHeads {
  static constexpr SegmentEnds ends = SegmentEnds::none;
  static constexpr bool for_each_line = vary;

  Array<const Key> keys;

  template <int known_step = 0>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t flags(const Shape& shape, Index line, Index i) const {
    const Index origin = vary ? offset_of(shape, keys.layout, line) : keys.layout.origin;
    return key_flags<known_step>(keys.data + origin, keys.layout.step, i, shape.length);
  }
};

template <class Heads>
concept ByKeys = requires(const Heads& heads) { heads.keys; };

}  // namespace ksscan::impl
