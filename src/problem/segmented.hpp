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

// The problem of the same arrays whose lines are the segments of all lines, so that its `seed` and
// `finish` serve them. Segments are its last batch axis.
template <class P>
P by_segment(P problem, Index count) {
  problem.shape.extent[problem.shape.batch_rank++] = count;
  problem.shape.lines *= count;
  return problem;
}

// What the source and the sink know of the segments. `inner` is a problem `by_segment`.
template <class Inner, class Search>
struct Segments {
  Inner inner;
  Index lines;
  HeadMask heads;
  Search search;

  // The line of `inner` for the segment that starts or ends at element i.
  KOKKOS_FORCEINLINE_FUNCTION Index inner_line(Index line, Index i) const {
    return line + lines * search(heads, i);
  }

  KOKKOS_FORCEINLINE_FUNCTION Index inner_line(const Marked& at) const {
    return inner_line(at.line, at.i);
  }
  KOKKOS_FORCEINLINE_FUNCTION Index inner_line(const Ranked& at) const {
    return at.line + lines * search.from_count(at.rank, at.exact, at.i);
  }

  KOKKOS_FORCEINLINE_FUNCTION auto position(Index line, Index i) const {
    if constexpr (OneOf<Search, NoSearch>) return heads.from(line, i);
    else return Ranked{heads.from(line, i), search.count_to(heads, i), search.ranks.inexact() == 0};
  }

  template <class Position>
  KOKKOS_FORCEINLINE_FUNCTION typename Inner::Acc seed(
      [[maybe_unused]] const Position& head) const {
    if constexpr (Search::finds_seeds) {
      if (inner.source.seeds_vary()) return inner.seed(inner_line(head));
    }
    return inner.source.common_seed;
  }
};

template <class Inner, class Search>
struct SegmentedSource {
  using Value = Flagged<typename Inner::Acc>;
  using Item = typename Inner::In;

  static constexpr bool seeded = false;

  decltype(Inner::source.memory) memory;
  decltype(impl::factors_of(std::declval<Inner>().source)) factors;
  Segments<Inner, Search> segments;

  KOKKOS_FORCEINLINE_FUNCTION auto position(Index line, Index i) const {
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

template <class Inner, class Search>
struct SegmentedSink {
  using Value = Flagged<typename Inner::Acc>;
  using Item = typename Inner::Out;

  decltype(Inner::sink.memory) memory;
  Segments<Inner, Search> segments;

  static constexpr bool finishes_segments = !OneOf<Search, NoSearch>;

  template <class Position>
  KOKKOS_FORCEINLINE_FUNCTION Item encode(const Value& before, const Value& after,
                                          const Position& at) const {
    if constexpr (finishes_segments) {
      if ((ends(at) & 1U) != 0) finish_segment(after, at);
    }
    return output(before, after, at);
  }

  // These are the parts of `encode`, for a path that finishes segments in a loop of their own.

  // A bit for each element from `at` on that ends a segment whose total is wanted.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t ends(const Marked& at) const {
    return segments.inner.sink.wants_total() ? at.later_heads() : 0;
  }

  template <class Position>
  KOKKOS_FORCEINLINE_FUNCTION void finish_segment(const Value& after, const Position& at) const {
    segments.inner.finish(segments.inner_line(at), after.value);
  }

  // Finishes the segments whose `ends` are among `count` elements from `at` on, with the results
  // after(k). It returns false instead unless their totals can be stored one after another.
  template <int count, class After>
  KOKKOS_FORCEINLINE_FUNCTION bool try_finish_segments([[maybe_unused]] const Ranked& at,
                                                       [[maybe_unused]] std::uint32_t ends,
                                                       [[maybe_unused]] const After& after) const {
    if constexpr (requires { segments.inner.sink.totals; }) {
      const Shape& shape = segments.inner.shape;
      const auto& totals = segments.inner.sink.totals;
      const auto& offsets = segments.search.offsets;
      if (!at.exact || at.rank + count > offsets.count) return false;
      const Index stride = totals.layout.stride[shape.batch_rank - 1];
      const Index step = offsets.reverse ? -stride : stride;
      auto* total = totals.data + offset_of(shape, totals.layout, at.line) +
                    offsets.segment(at.rank) * stride;
      for (int k = 0; k < count; ++k) {
        const bool is_end = (ends & 1U << k) != 0;
        if (is_end) *total = segments.inner.sink.encode_total(after(k).value);
        total += is_end ? step : 0;
      }
      return true;
    } else {
      return false;
    }
  }

  template <class Position>
  KOKKOS_FORCEINLINE_FUNCTION Item output(const Value& before, const Value& after,
                                          const Position& at) const {
    const Inner& inner = segments.inner;
    const bool seed_first = inner.seeded() && at.head();
    return inner.sink.encode(seed_first ? segments.seed(at) : before.value, after.value, at.i);
  }

  KOKKOS_INLINE_FUNCTION bool wants_total() const { return false; }
  KOKKOS_INLINE_FUNCTION void finish(const Shape& /*shape*/, Index /*line*/, const Value& /*seed*/,
                                     const Value& /*result*/) const {}
};

template <class Sink>
concept FinishesSegments = Sink::finishes_segments;

template <class Inner, class Search>
using SegmentedProblem = Problem<SegmentedSource<Inner, Search>, SegmentedSink<Inner, Search>,
                                 SegmentedOp<typename Inner::Op>>;

// A problem of one line whose HeadMask the path fills, unless it is `marked` already. That saves a
// launch. mark(k) fills its kth byte.
template <class P, class Mark>
struct Unmarked : P {
  Mark mark;
  bool marked;
};

template <class Inner, class Search>
SegmentedProblem<Inner, Search> with_segments(const Inner& inner, HeadMask heads,
                                              const Search& search) {
  Segments<Inner, Search> segments{inner, inner.shape.lines, heads, search};
  if constexpr (!OneOf<Search, NoSearch>) {
    segments.inner.shape = by_segment(inner, search.offsets.count).shape;
  }
  return {inner.shape,
          {inner.source.memory, impl::factors_of(inner.source), segments},
          {inner.sink.memory, segments},
          {inner.op}};
}

}  // namespace ksscan::impl
