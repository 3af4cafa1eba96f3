// The small kernels that fill a call's bit mask before the scan, where the path needs one: with
// segment heads, or with the results of a predicate.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "../base/launch.hpp"
#include "../problem/data_error.hpp"
#include "../problem/problem.hpp"
#include "../problem/segmented.hpp"

namespace ksscan::impl {

// Clears the mask, except the flags of the first element and after the last. Those keep the scan
// well defined even if the offsets are invalid.
struct ClearHeads {
  HeadMask mask;
  Index length;

  KOKKOS_FUNCTION void operator()(Index word) const {
    mask.words[word] = (word == 0 ? 1U : 0U) | (word == length / 32 ? 1U << (length % 32) : 0U);
  }
};

// Tests an offset and sets the flag of its segment's head. For an empty segment, it writes the
// total on each of `lines` instead.
template <class Inner, class Heads>
struct MarkSegments {
  Segments<Inner, Heads> segments;
  Index lines;

  KOKKOS_FUNCTION void operator()(Index work) const {
    const Index k = lines == 1 ? work : work / lines;
    const Index line = work - k * lines;
    const Heads& heads = segments.heads;
    if (line == 0) heads(k);
    if (k == heads.count) return;
    const Index begin = heads.begin(heads.segment(k));
    if (begin < heads.begin(heads.segment(k) + 1)) {
      if (line == 0) Kokkos::atomic_or(&segments.mask.words[begin >> 5], 1U << (begin & 31));
    } else if (segments.inner.sink.wants_total()) {
      segments.inner.finish_empty(work);
    }
  }
};

// Only lines without elements may have no mask.
template <class Exec, class Inner, class Heads>
void mark_segments(const Exec& exec, const Segments<Inner, Heads>& segments) {
  const Index length = segments.heads.length;
  if (length > 0) {
    for_each_index("ksscan::clear_heads", exec, HeadMask::words_for(length),
                   ClearHeads{segments.mask, length});
  }
  const Index lines = segments.inner.sink.wants_total() ? segments.lines : 1;
  for_each_index("ksscan::mark_segments", exec, lines * (segments.heads.count + 1),
                 MarkSegments<Inner, Heads>{segments, lines});
}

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
  HeadMask mask;

  Index bytes() const { return lines * HeadMask::words_for(shape.length) * 4; }

  KOKKOS_FUNCTION void operator()(Index work) const {
    Index line = 0;
    Index byte = work;
    if (lines > 1) {
      const Index line_bytes = mask.line_stride * 4;
      const bool interleaved = Kokkos::abs(keys.layout.stride[0]) < Kokkos::abs(keys.layout.step);
      line = interleaved ? work % lines : work / line_bytes;
      byte = interleaved ? work / lines : work % line_bytes;
    }
    const Key* const own = keys.data + offset_of(shape, keys.layout, line);
    const std::uint32_t flags =
        8 * byte < shape.length ? key_flags(own, keys.layout.step, 8 * byte, shape.length) : ~0U;
    constexpr int swap = std::endian::native == std::endian::big ? 3 : 0;
    reinterpret_cast<unsigned char*>(mask.of(line))[byte ^ swap] =
        static_cast<unsigned char>(flags);
  }
};

}  // namespace ksscan::impl
