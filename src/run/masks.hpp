// The small kernels that fill a call's bit mask before the scan: with segment heads, or with the
// results of a predicate.
#pragma once

#include <Kokkos_Core.hpp>

#include <bit>
#include <climits>
#include <cstdint>

#include "../problem/data_error.hpp"
#include "../problem/problem.hpp"
#include "../problem/segmented.hpp"

namespace ksscan::impl {

// Clears the mask, except the flags of the first element and after the last. Those keep the scan
// well defined even if the offsets are invalid.
struct ClearHeads {
  static constexpr int stretch = 4;  // a GPU starts threads more slowly than they clear a word

  HeadMask heads;
  SegmentRanks ranks;  // or null
  Index length;

  KOKKOS_FUNCTION Index count() const {
    return divide_up<Index>(HeadMask::words_for(length), stretch);
  }

  KOKKOS_FUNCTION void operator()(Index work) const {
    if (work == 0 && ranks.words != nullptr) ranks.inexact() = 0;
    for (Index word = work; word < HeadMask::words_for(length); word += count())
      heads.words[word] = (word == 0 ? 1U : 0U) | (word == length / 32 ? 1U << (length % 32) : 0U);
  }
};

// Sets the flags of the segments' heads, and the ranks of their first and last two words. For an
// empty segment, it writes the total on each of `lines` instead. `problem` is one `by_segment`.
// It also tests the offsets.
template <class P, class Offset>
struct MarkSegments {
  static constexpr int stretch = 4;

  P problem;
  Index lines;
  HeadMask heads;
  SegmentRanks ranks;  // or null
  SegmentOffsets<Offset> segments;
  ErrorSignal signal;

  KOKKOS_FUNCTION Index count() const { return lines * divide_up<Index>(segments.count, stretch); }

  KOKKOS_FUNCTION void operator()(Index work) const {
    const Index number = lines == 1 ? work : work / lines;
    const Index line = lines == 1 ? 0 : work % lines;
    const Index first = number * stretch;
    if (work == 0) {
      test(0);
      test(segments.count);
    }
    if (line == 0 && first + stretch <= Kokkos::min(segments.count, Index{ranks.most}) &&
        try_mark_short(first))
      return;
    for (Index rank = first; rank < Kokkos::min(first + stretch, segments.count); ++rank)
      mark(rank, line, segments.begin(rank), segments.begin(rank + 1));
  }

  KOKKOS_FUNCTION void test(Index k) const {
    if (!segments.is_bad(k)) return;
    signal(" must start at 0, never fall, and end at #, but offset # is #", segments.length, k,
           segments[k]);
  }

  // Marks a stretch in 32-bit arithmetic, with one atomic operation for each word. It returns false
  // instead if a segment is empty, invalid or very long.
  KOKKOS_FUNCTION bool try_mark_short(Index rank) const {
    Index bounds[stretch + 1];
    for (int k = 0; k <= stretch; ++k) bounds[k] = segments.begin(rank, k);
    bool rises = bounds[0] >= 0 && bounds[stretch] <= segments.length;
    for (int k = 0; k < stretch; ++k) rises &= bounds[k] < bounds[k + 1];
    if (!rises || bounds[stretch] - bounds[0] > INT_MAX / 2) return false;

    const Index origin = bounds[0] >> 5;
    std::uint32_t* const words = heads.words + origin;
    const SegmentRanks own{ranks.words == nullptr ? nullptr : ranks.words + origin};
    std::uint32_t bits = 0;
    for (int k = 0; k < stretch; ++k) {
      const auto begin = static_cast<int>(bounds[k] - 32 * origin);
      const auto end = static_cast<int>(bounds[k + 1] - 32 * origin);
      bits |= 1U << (begin & 31);
      if (k + 1 == stretch || begin >> 5 != end >> 5) {
        Kokkos::atomic_or(&words[begin >> 5], bits);
        bits = 0;
      }
      set_ranks(own, static_cast<std::uint32_t>(rank + k), begin, end);
    }
    return true;
  }

  template <class I>
  KOKKOS_FUNCTION static void set_ranks(SegmentRanks of, std::uint32_t rank, I begin, I end) {
    const I first = (begin + 31) >> 5;  // the words whose first element the segment has
    const I last = (end - 1) >> 5;
    if (of.words == nullptr || first > last) return;
    of.at(first) = rank;
    if (first < last) of.at(last - 1) = of.at(last) = rank;
  }

  KOKKOS_FUNCTION void mark(Index rank, Index line, Index begin, Index end) const {
    const auto below = [](Index a, Index b) {  // false if only `a` is negative
      return static_cast<std::uint64_t>(a) < static_cast<std::uint64_t>(b);
    };
    const bool has_head = below(begin, end) && !below(segments.length, end);
    if (!has_head || rank > ranks.most) {
      if (begin != end && line == 0) test(segments.segment(rank) + 1);
      if (begin == end && problem.sink.wants_total())
        problem.finish_empty(line + lines * segments.segment(rank));
      if (ranks.words != nullptr && Kokkos::atomic_load(&ranks.inexact()) == 0)
        Kokkos::atomic_store(&ranks.inexact(), 1U);
    }
    if (!has_head || line != 0) return;

    Kokkos::atomic_or(&heads.words[begin >> 5], 1U << (begin & 31));
    set_ranks(ranks, static_cast<std::uint32_t>(rank), begin, end);  // a lower bound if it is cut
  }
};

template <class Offset>
struct TestOffset {
  SegmentOffsets<Offset> segments;
  DataError* error;

  KOKKOS_FUNCTION void operator()(Index k) const {
    if (segments.is_bad(k)) Kokkos::atomic_store(&error->suspected, 1);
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

  KOKKOS_FORCEINLINE_FUNCTION bool load(Index i) const {
    return ((selected.words[i >> 5] >> (i & 31)) & 1U) != 0;
  }
};

// Fills one byte of the mask. That keeps the keys of neighbouring threads close together.
template <class Key, class Owner = ThisFile>
struct MarkKeys {
  Shape shape;
  Array<const Key> keys;
  Index lines;  // 1 if all have the same keys
  HeadMask heads;

  KOKKOS_FUNCTION void operator()(Index work) const {
    const Index step = keys.layout.step;
    const Key* first = keys.data + keys.layout.origin;
    Index line = 0;
    Index byte = work;
    if (lines > 1) {
      const Index line_bytes = heads.line_stride * 4;
      const bool interleaved = Kokkos::abs(keys.layout.stride[0]) < Kokkos::abs(step);
      line = interleaved ? work % lines : work / line_bytes;
      byte = interleaved ? work / lines : work % line_bytes;
      first = keys.data + offset_of(shape, keys.layout, line);
    }

    const auto differs = [&](Index i) {
      return first[(i - 1) * step] == first[i * step] ? 0U : 1U;
    };
    const Index begin = 8 * byte;
    unsigned bits = 0;
    if (begin > 0 && begin + 8 <= shape.length) {
      for (int k = 0; k < 8; ++k) bits |= differs(begin + k) << k;
    } else {
      for (Index i = begin + 7; i >= begin; --i) {
        bits = bits << 1 | (i > 0 && i < shape.length ? differs(i) : 1U);
      }
    }
    store(line, byte, bits);
  }

  KOKKOS_FUNCTION bool contiguous() const { return Kokkos::abs(keys.layout.step) == 1; }

  // The flags of elements [first, first + count) of the line at `origin`, without a branch. The
  // keys must be contiguous, and the line must have those elements and the one before.
  template <int count>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t inner_flags(Index origin, Index first) const {
    static_assert(count == 8 || count == 32);
    const bool forward = keys.layout.step > 0;
    const Key* const lowest = keys.data + (origin + (forward ? first - 1 : 1 - first - count));
    std::uint32_t bits = 0;
    for (int k = 0; k < count; ++k)
      bits |= (lowest[k] == lowest[k + 1] ? 0U : ~0U) & 1U << (k ^ (forward ? 0 : count - 1));
    return bits;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Index line, Index byte, unsigned bits) const {
    constexpr int swap = std::endian::native == std::endian::big ? 3 : 0;
    reinterpret_cast<unsigned char*>(heads.of(line))[byte ^ swap] =
        static_cast<unsigned char>(bits);
  }
};

}  // namespace ksscan::impl
