// A segmented scan as a plain one: each value carries a flag that says "start again here".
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

template <class Op>
struct Restarting {
  Op op;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Flagged<T> operator()(const Flagged<T>& a,
                                                    const Flagged<T>& b) const {
    return {b.head ? b.value : combine(op, a.value, b.value), a.head | b.head};
  }
};

template <class Op, class T>
struct Carry<Restarting<Op>, Flagged<T>> {
  using type = Flagged<carry_t<Op, T>>;
  KOKKOS_FORCEINLINE_FUNCTION static Flagged<T> nothing() { return {Carry<Op, T>::nothing(), 0}; }
};

// A bit for each element, in the order of the scan, and a set one after the last.
struct HeadMask {
  std::uint32_t* words;

  static constexpr Index words_for(Index length) { return length / 32 + 1; }

  KOKKOS_FORCEINLINE_FUNCTION bool operator[](Index i) const {
    return ((words[i >> 5] >> (i & 31)) & 1U) != 0;
  }
};

// Finds the segment of an element. Only `init` and `total` Views need that.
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
};

struct NoSearch {
  KOKKOS_FORCEINLINE_FUNCTION Index operator()(Index /*i*/) const { return 0; }
};

// `inner` is the problem without segments, whose seeds and totals go by segment in place of line.
template <class Inner, class Search>
struct SegmentedSource {
  using Value = Flagged<typename Inner::Acc>;
  using Item = typename Inner::In;
  static constexpr bool seeded = false;

  decltype(Inner::source.memory) memory;
  Inner inner;
  HeadMask heads;
  Search segment_of;

  KOKKOS_FORCEINLINE_FUNCTION Value decode(const Item& item, Index i) const {
    const auto x = inner.source.decode(item, i);
    const bool head = heads[i];
    if (head && inner.source.seeded) return {combine(inner.op, inner.seed(segment_of(i)), x), 1};
    return {x, head};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool seeds_vary() const { return false; }
  KOKKOS_FORCEINLINE_FUNCTION Value seed(const Shape& /*shape*/, Index /*line*/) const {
    return blank<Value>();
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
    if constexpr (!OneOf<Search, NoSearch>) {
      if (inner.sink.wants_total() && heads[i + 1]) inner.finish(segment_of(i), after.value);
    }
    const bool seed_first = inner.source.seeded && heads[i];
    return inner.sink.encode(seed_first ? inner.seed(segment_of(i)) : before.value, after.value, i);
  }

  KOKKOS_INLINE_FUNCTION bool wants_total() const { return false; }
  KOKKOS_INLINE_FUNCTION void finish(const Shape& /*shape*/, Index /*line*/, const Value& /*seed*/,
                                     const Value& /*result*/) const {}
};

template <class Inner, class Search>
using SegmentedProblem = Problem<SegmentedSource<Inner, Search>, SegmentedSink<Inner, Search>,
                                 Restarting<typename Inner::Op>>;

template <class Inner, class Search>
SegmentedProblem<Inner, Search> with_segments(const Inner& inner, HeadMask heads,
                                              const Search& search) {
  return {inner.shape,
          {inner.source.memory, inner, heads, search},
          {inner.sink.memory, inner, heads, search},
          {inner.op}};
}

}  // namespace ksscan::impl
