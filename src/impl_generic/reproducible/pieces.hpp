// The kernels of `reproducible` sums. A line is cut into chunks as long as one of the bracketing's
// pieces. Pieces count from the start of their segment, so they need not line up with chunks: each
// belongs to the chunk that it starts in, and only the last piece of a chunk can be a whole one.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>

#include "../../problem/level_carries.hpp"
#include "../../problem/segmented.hpp"
#include "../chunks.hpp"

namespace ksscan::impl::generic_path {

// The cuts of a problem: the indices at which a segment starts or the line ends.
template <class P>
struct Cuts {
  P problem;

  explicit Cuts(const P& whole) : problem(whole) {}

  Index distinct_lines() const { return 1; }
  KOKKOS_INLINE_FUNCTION const P& inner() const { return problem; }
  KOKKOS_INLINE_FUNCTION Index id(Index line, Index /*i*/) const { return line; }
  KOKKOS_INLINE_FUNCTION bool cut_at(Index /*line*/, Index i) const {
    return i == problem.shape.length;
  }
  KOKKOS_INLINE_FUNCTION Index next_cut(Index /*line*/, Index /*after*/, Index limit) const {
    return Kokkos::min(limit, problem.shape.length);
  }
};

template <class Inner, class Heads>
struct Cuts<SegmentedProblem<Inner, Heads>> : Segments<Inner, Heads> {
  using Base = Segments<Inner, Heads>;
  using Base::mask;

  explicit Cuts(const SegmentedProblem<Inner, Heads>& whole) : Base(whole.source.segments) {}

  Index distinct_lines() const { return mask.line_stride > 0 ? this->lines : 1; }
  KOKKOS_INLINE_FUNCTION const Inner& inner() const { return Base::inner; }
  KOKKOS_INLINE_FUNCTION Index id(Index line, Index i) const { return this->inner_line(line, i); }
  KOKKOS_INLINE_FUNCTION bool cut_at(Index line, Index i) const {
    return mask.from(line, i).head() != 0;
  }
  KOKKOS_INLINE_FUNCTION Index next_cut(Index line, Index after, Index limit) const {
    for (Index i = after + 1; i < limit; i = (i | 31) + 1) {
      const std::uint32_t bits = mask.of(line)[i / 32] >> (i % 32);
      if (bits != 0) return Kokkos::min(limit, i + Kokkos::Experimental::countr_zero_builtin(bits));
    }
    return limit;
  }
};

// The last head of each chunk, for each line with heads of its own. After a max scan, they give the
// start of the segment that runs into a chunk.
using Starts = Totals<Maximum, Index>;

template <class Owner = ThisFile>
struct FindLastHead {
  HeadMask heads;
  Index chunk_length;
  Starts starts;

  KOKKOS_FUNCTION void operator()(Index work) const {
    const Index line = work % starts.lines;
    const Index chunk = work / starts.lines;
    const std::uint32_t* const words = heads.of(line);
    const Index first = chunk * chunk_length / 32;
    Index word = first + chunk_length / 32 - 1;
    while (word > first && words[word] == 0) --word;
    starts.at(line, chunk) =
        words[word] == 0 ? 0
                         : word * 32 + 31 - Kokkos::Experimental::countl_zero_builtin(words[word]);
  }
};

// The total of each chunk's last piece. The slots of one segment form a tree of their own.
template <class T, class Owner = ThisFile>
struct PieceTotals {
  int level;  // of the pieces
  Chunks chunks;
  Totals<Plus, T> totals;
  Starts starts;  // empty without segments

  KOKKOS_INLINE_FUNCTION Index start_before(Index line, Index chunk) const {
    return chunk == 0 || starts.count == 0 ? 0 : starts.before(starts.lines > 1 ? line : 0, chunk);
  }

  // The first element in a chunk at which a piece of the segment from `start` would begin.
  KOKKOS_INLINE_FUNCTION Index piece_in(Index chunk, Index start) const {
    return chunk * chunks.length + start % chunks.length;
  }

  KOKKOS_INLINE_FUNCTION bracketing::LevelCarries<T> level_carries(Index line, Index start,
                                                                   Index begin) const {
    bracketing::LevelCarries<T> result;
    const Index first = start / chunks.length;
    Index span = 1;
    int k = level;
    for (Index n = (begin - start) / chunks.length; n > 0; n /= bracketing::radix) {
      if (n % bracketing::radix > 0) result.offset(k) = totals.at(line, first + n * span - 1);
      span *= bracketing::radix;
      ++k;
    }
    return result;
  }
};

// Scans one level of the tree, whose slots each cover `span` chunks. It is launched for every slot,
// and the first slot of each group does the group's work.
template <class T, class Owner = ThisFile>
struct FoldPieces {
  PieceTotals<T> tree;
  Index span;

  KOKKOS_FUNCTION void operator()(Index work) const {
    const Index line = work % tree.totals.lines;
    const Index first = work / tree.totals.lines;
    const Index start = tree.start_before(line, first + 1);
    const Index group = span * bracketing::radix;
    if ((first - start / tree.chunks.length) % group != span - 1) return;

    const Index end = Kokkos::min(first + group, tree.totals.count);
    T fold = tree.totals.at(line, first);
    for (Index slot = first + span; slot < end && tree.start_before(line, slot + 1) == start;
         slot += span) {
      fold = Plus{}(fold, tree.totals.at(line, slot));
      tree.totals.at(line, slot) = fold;
    }
  }
};

template <class P>
struct VisitPieces {
  using BaseProblem = std::remove_cvref_t<decltype(std::declval<Cuts<P>>().inner())>;
  using T = typename BaseProblem::Acc;

  Cuts<P> cuts;
  PieceTotals<T> tree;
  Pass pass;

  KOKKOS_FUNCTION void operator()(Index work) const {
    const Index line = work % tree.totals.lines;
    const Index chunk = work / tree.totals.lines;
    const Index chunk_begin = chunk * tree.chunks.length;
    const Index chunk_end =
        Kokkos::min(chunk_begin + tree.chunks.length, cuts.inner().shape.length);

    Index start = tree.start_before(line, pass == Pass::total ? chunk + 1 : chunk);
    Index i = tree.piece_in(chunk, start);
    if (pass == Pass::scan) i = cuts.next_cut(line, chunk_begin - 1, i);
    while (i < chunk_end) {
      if (cuts.cut_at(line, i)) start = i;
      auto level_carries = tree.level_carries(line, pass == Pass::total ? i : start, i);
      i = visit(line, start, i, level_carries);
      if (pass == Pass::total)
        tree.totals.at(line, chunk) = level_carries.last(bracketing::negative_zero<T>());
    }
  }

  // Returns the end of the piece.
  KOKKOS_INLINE_FUNCTION Index visit(Index line, Index start, Index begin,
                                     bracketing::LevelCarries<T>& level_carries) const {
    const BaseProblem& problem = cuts.inner();
    const Line<BaseProblem> elements(problem, line);
    const Index end = cuts.next_cut(line, begin, begin + tree.chunks.length);
    const Index id = cuts.id(line, start);
    const T last = level_carries.scan(elements, begin, end, problem.seed(id), pass == Pass::scan);
    if (pass == Pass::scan && cuts.cut_at(line, end) && problem.sink.wants_total()) {
      problem.finish(id, last);
    }
    return end;
  }
};

}  // namespace ksscan::impl::generic_path
