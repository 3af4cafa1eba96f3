// A segmented scan, expressed as an ordinary scan of (value, head flag) pairs. A head is the first
// element of a segment.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "problem.hpp"

namespace ksscan::impl {

template <class T>
struct Flagged {
  T value;   // the fold since the last head
  int head;  // whether there was one

  template <class U>
  KOKKOS_FORCEINLINE_FUNCTION explicit operator Flagged<U>() const {
    return {convert<U>(value), head};
  }
};

template <class T>
inline constexpr bool is_flagged = false;
template <class T>
inline constexpr bool is_flagged<Flagged<T>> = true;

// Applies Op, but discards the earlier operand if the later one contains a head.
template <class Op>
struct SegmentedOp {
  Op op;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Flagged<T> operator()(const Flagged<T>& a,
                                                    const Flagged<T>& b) const {
    return {b.head ? b.value : combine(op, a.value, b.value), a.head | b.head};
  }
};

template <class Op, class T>
struct Carry<SegmentedOp<Op>, Flagged<T>> {
  using type = Flagged<carry_t<Op, T>>;
  KOKKOS_FORCEINLINE_FUNCTION static Flagged<T> neutral()
    requires requires { Carry<Op, T>::neutral(); }
  {
    return {Carry<Op, T>::neutral(), 0};
  }
};

// An index, and the head flags of that element (bit 0) and those after it.
struct Marked {
  Index i;
  std::uint32_t heads;

  KOKKOS_FORCEINLINE_FUNCTION Marked operator+(int k) const { return {i + k, heads >> k}; }
};

// A head flag for each element, in the order of the scan. The flag after the last element is set.
struct HeadMask {
  std::uint32_t* words;

  static constexpr Index words_for(Index length) { return length / 32 + 2; }

  KOKKOS_FORCEINLINE_FUNCTION bool operator[](Index i) const {
    return ((words[i >> 5] >> (i & 31)) & 1U) != 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION Marked from(Index i) const {
    const std::uint64_t pair = words[i >> 5] | std::uint64_t{words[(i >> 5) + 1]} << 32;
    return {i, static_cast<std::uint32_t>(pair >> (i & 31))};
  }
};

// Finds the segment of an element by binary search. Only `init` and `total` Views need that.
template <class Offset>
struct SegmentSearch {
  Array<const Offset> offsets;
  Index count;
  Index length;
  bool reverse;

  KOKKOS_FORCEINLINE_FUNCTION Index start(Index segment) const {
    return static_cast<Index>(offsets.load(segment * offsets.layout.step));
  }

  KOKKOS_INLINE_FUNCTION Index operator()(Index i) const {
    const Index position = reverse ? length - 1 - i : i;
    Index low = 0;
    for (Index high = count; high - low > 1;) {
      const Index middle = low + (high - low) / 2;
      (start(middle) <= position ? low : high) = middle;
    }
    return low;
  }

  template <class P>
  KOKKOS_INLINE_FUNCTION auto seed(const P& problem, Index i) const {
    return problem.source.seeds_vary() ? problem.seed((*this)(i)) : problem.source.common_seed;
  }
};

struct NoSearch {
  template <class P>
  KOKKOS_FORCEINLINE_FUNCTION auto seed(const P& problem, Index /*i*/) const {
    return problem.source.common_seed;
  }
};

// `inner` is the problem without segments. Its seeds and totals are indexed by segment, not by
// line.
template <class Inner, class Search>
struct SegmentedSource {
  using Value = Flagged<typename Inner::Acc>;
  using Item = typename Inner::In;
  static constexpr bool seeded = false;

  decltype(Inner::source.memory) memory;
  Inner inner;
  HeadMask heads;
  Search segment_of;

  KOKKOS_FORCEINLINE_FUNCTION Marked position(Index i) const { return heads.from(i); }

  KOKKOS_FORCEINLINE_FUNCTION Value decode(const Item& item, Index i) const {
    return decode(item, Marked{i, heads[i]});
  }

  KOKKOS_FORCEINLINE_FUNCTION Value decode(const Item& item, Marked at) const {
    const auto x = inner.source.decode(item, at.i);
    const bool head = (at.heads & 1U) != 0;
    if (!head || !inner.source.seeded) return {x, head};
    return {combine(inner.op, segment_of.seed(inner, at.i), x), 1};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool seeds_vary() const { return false; }
  KOKKOS_FORCEINLINE_FUNCTION Value seed(const Shape& /*shape*/, Index /*line*/) const {
    return placeholder<Value>();
  }
};

template <class Inner, class Search>
struct SegmentedSink {
  using Value = Flagged<typename Inner::Acc>;
  using Item = typename Inner::Out;

  decltype(Inner::sink.memory) memory;
  Inner inner;
  HeadMask heads;
  Search segment_of;

  KOKKOS_FORCEINLINE_FUNCTION Item encode(const Value& before, const Value& after, Index i) const {
    return encode(before, after, Marked{i, (heads[i] ? 1U : 0U) | (heads[i + 1] ? 2U : 0U)});
  }

  KOKKOS_FORCEINLINE_FUNCTION Item encode(const Value& before, const Value& after,
                                          Marked at) const {
    if constexpr (!OneOf<Search, NoSearch>) {
      const bool tail = (at.heads & 2U) != 0;
      if (tail && inner.sink.wants_total()) inner.finish(segment_of(at.i), after.value);
    }
    const bool seed_first = inner.source.seeded && (at.heads & 1U) != 0;
    return inner.sink.encode(seed_first ? segment_of.seed(inner, at.i) : before.value, after.value,
                             at.i);
  }

  KOKKOS_INLINE_FUNCTION bool wants_total() const { return false; }
  KOKKOS_INLINE_FUNCTION void finish(const Shape& /*shape*/, Index /*line*/, const Value& /*seed*/,
                                     const Value& /*result*/) const {}
};

template <class Inner, class Search>
using SegmentedProblem = Problem<SegmentedSource<Inner, Search>, SegmentedSink<Inner, Search>,
                                 SegmentedOp<typename Inner::Op>>;

template <class Inner, class Search>
SegmentedProblem<Inner, Search> with_segments(const Inner& inner, HeadMask heads,
                                              const Search& search) {
  return {inner.shape,
          {inner.source.memory, inner, heads, search},
          {inner.sink.memory, inner, heads, search},
          {inner.op}};
}

}  // namespace ksscan::impl
