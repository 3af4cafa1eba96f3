// A segmented scan, expressed as an ordinary scan of (value, head flag) pairs.
#pragma once

#include <Kokkos_Core.hpp>

#include "heads.hpp"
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
inline constexpr bool is_flagged = is_instance<T, Flagged>;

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

// The problem of the same arrays whose lines are the segments of all lines, so that its `seed` and
// `finish` serve them. Segments are its last batch axis.
template <class P>
P by_segment(P problem, Index count) {
  problem.shape.extent[problem.shape.batch_rank++] = count;
  problem.shape.lines *= count;
  return problem;
}

// What the source and the sink know of the segments. With offsets, `inner` is one `by_segment`.
//
// A path either gets the `mask` filled, or `finds_heads` itself and gives `decode` and `encode`
// Slotted positions.
template <class Inner, class Heads>
struct Segments {
  using Acc = typename Inner::Acc;

  Inner inner;
  Index lines;
  Heads heads;
  HeadMask mask;

  // The line of `inner` for the segment that element i is in.
  KOKKOS_FORCEINLINE_FUNCTION Index inner_line(Index line, [[maybe_unused]] Index i) const {
    if constexpr (Heads::ends == SegmentEnds::none) return line;
    else return line + lines * heads.segment_at(i);
  }

  KOKKOS_FORCEINLINE_FUNCTION Marked position(Index line, Index i) const {
    if constexpr (ByKeys<Heads>) {
      if (mask.words == nullptr) return {line, i, heads.flags(inner.shape, line, i)};
    }
    return mask.from(line, i);
  }

  template <class Position>
  KOKKOS_FORCEINLINE_FUNCTION Acc seed([[maybe_unused]] const Position& head) const {
    if constexpr (Heads::ends == SegmentEnds::both) {
      if (!inner.source.seeds_vary()) return inner.source.common_seed;
      if constexpr (OneOf<Position, Marked>) return inner.seed(inner_line(head.line, head.i));
      else return *head.slot;
    } else {
      return inner.source.common_seed;
    }
  }

  // Takes the result after an element, which is a total if the element ends its segment.
  template <class Position>
  KOKKOS_FORCEINLINE_FUNCTION void keep(const Position& at, const Acc& result) const {
    if constexpr (!OneOf<Position, Marked>) construct(at.slot, result);
    else if (inner.sink.wants_total() && (at + 1).head())
      inner.finish(inner_line(at.line, at.i), result);
  }
};

template <class Inner, class Heads>
struct SegmentedSource {
  using Value = Flagged<typename Inner::Acc>;
  using Item = typename Inner::In;

  static constexpr bool seeded = false;

  decltype(Inner::source.memory) memory;
  decltype(impl::factors_of(std::declval<Inner>().source)) factors;
  Segments<Inner, Heads> segments;

  KOKKOS_FORCEINLINE_FUNCTION Marked position(Index line, Index i) const {
    return segments.position(line, i);
  }

  template <class Position, class... Factor>
  KOKKOS_FORCEINLINE_FUNCTION Value decode(const Item& item, const Position& at,
                                           const Factor&... factor) const {
    const Inner& inner = segments.inner;
    const auto x = inner.source.decode(item, at.i, factor...);
    const int head = at.head();
    return {head && inner.seeded() ? combine(inner.op, segments.seed(at), x) : x, head};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool seeds_vary() const { return false; }
  KOKKOS_FORCEINLINE_FUNCTION Value seed(const Shape& /*shape*/, Index /*line*/) const {
    return placeholder<Value>();
  }
};

template <class Inner, class Heads>
struct SegmentedSink {
  using Value = Flagged<typename Inner::Acc>;
  using Item = typename Inner::Out;

  decltype(Inner::sink.memory) memory;
  Segments<Inner, Heads> segments;

  template <class Position>
  KOKKOS_FORCEINLINE_FUNCTION Item encode(const Value& before, const Value& after,
                                          const Position& at) const {
    const Inner& inner = segments.inner;
    const bool seed_first = inner.seeded() && at.head();
    const Item item =
        inner.sink.encode(seed_first ? segments.seed(at) : before.value, after.value, at.i);
    if constexpr (Heads::ends != SegmentEnds::none) segments.keep(at, after.value);
    return item;
  }

  KOKKOS_INLINE_FUNCTION bool wants_total() const { return false; }
  KOKKOS_INLINE_FUNCTION void finish(const Shape& /*shape*/, Index /*line*/, const Value& /*seed*/,
                                     const Value& /*result*/) const {}
};

template <class Inner, class Heads>
using SegmentedProblem = Problem<SegmentedSource<Inner, Heads>, SegmentedSink<Inner, Heads>,
                                 SegmentedOp<typename Inner::Op>>;

template <class P>
concept HasOffsets = requires(const P& problem) { problem.source.segments.heads.offsets; };

template <class Inner, class Heads>
SegmentedProblem<Inner, Heads> with_segments(const Inner& inner, const Heads& heads,
                                             HeadMask mask) {
  Segments<Inner, Heads> segments{inner, inner.shape.lines, heads, mask};
  if constexpr (!ByKeys<Heads>) segments.inner.shape = by_segment(inner, heads.count).shape;
  return {inner.shape,
          {inner.source.memory, impl::factors_of(inner.source), segments},
          {inner.sink.memory, segments},
          {inner.op}};
}

}  // namespace ksscan::impl
