// `reproducible` sums on every back end, for any layout, source, sink and segments.
#pragma once

#include <Kokkos_Core.hpp>

#include "../../problem/bracketing.hpp"
#include "../../problem/path_plan.hpp"
#include "pieces.hpp"

namespace ksscan::impl {

template <class Exec>
struct GenericReproduciblePath {
  static constexpr const char* name = "generic";

  Exec exec;
  const char* label;
  Index input_per_scratch = 128;  // the least ratio of their bytes

  template <class P>
  PathPlan plan(const P& problem) const {
    const auto tree = tree_of(problem, {});
    if (tree.chunks.count == 1) return {name, "fixed bracketing, a thread per line", 1};
    const int finding_starts = tree.starts.count > 0 ? 1 + tree.starts.levels() : 0;
    return {name, "fixed bracketing, plain passes", finding_starts + 2 + tree.totals.levels(),
            totals_offset(tree.starts) + tree.totals.bytes()};
  }

  template <class P>
  void run(const P& problem, Scratch scratch) const {
    const generic_path::Cuts<P> cuts(problem);
    const auto tree = tree_of(problem, scratch);
    const auto visit = [&](generic_path::Pass pass) {
      for_each_index(label, exec, tree.totals.lines * tree.chunks.visited_in(pass),
                     generic_path::VisitPieces<P>{cuts, tree, pass});
    };

    if constexpr (is_flagged<typename P::Acc>) {
      for_each_index(label, exec, tree.starts.lines * tree.starts.count,
                     generic_path::FindLastHead<>{cuts.mask, tree.chunks.length, tree.starts});
      generic_path::fold_levels(label, exec, tree.starts);
    }
    visit(generic_path::Pass::total);
    for (Index span = 1; tree.totals.count / span > 1; span *= bracketing::radix) {
      for_each_index(
          label, exec, tree.totals.lines * tree.totals.count,
          generic_path::FoldPieces<typename generic_path::VisitPieces<P>::T>{tree, span});
    }
    visit(generic_path::Pass::scan);
  }

 private:
  static std::size_t totals_offset(const generic_path::Starts& starts) {
    return round_up(starts.bytes(), alignof(std::max_align_t));
  }

  // The largest pieces that occupy every thread, unless their totals would take too much scratch.
  template <class P>
  auto tree_of(const P& problem, Scratch scratch) const {
    using T = typename generic_path::VisitPieces<P>::T;
    constexpr bool segmented = is_flagged<typename P::Acc>;
    constexpr Index slot_bytes = sizeof(T) + (segmented ? sizeof(Index) : 0);
    const Index shortest = input_per_scratch * divide_up<Index>(slot_bytes, sizeof(typename P::In));
    const Shape& shape = problem.shape;
    const Index workers = exec.concurrency();
    const auto too_short = [&](Index length) {
      const Index longer = shape.lines * divide_up(shape.length, length * bracketing::radix);
      return length < shortest || shape.lines >= workers ||
             longer >= generic_path::chunks_per_worker * workers;
    };

    int level = 1;
    Index length = bracketing::piece<1>;
    for (; length < shape.length && too_short(length); length *= bracketing::radix) ++level;

    const generic_path::Chunks chunks{length, divide_up(shape.length, length)};
    const generic_path::Starts starts{reinterpret_cast<Index*>(scratch.data),
                                      generic_path::Cuts<P>(problem).distinct_lines(),
                                      segmented ? chunks.count - 1 : 0,
                                      32,
                                      {}};
    std::byte* const totals = scratch.data ? scratch.data + totals_offset(starts) : nullptr;
    return generic_path::PieceTotals<T>{
        level,
        chunks,
        {reinterpret_cast<T*>(totals), shape.lines, chunks.count - 1, bracketing::radix, {}},
        starts};
  }
};

}  // namespace ksscan::impl
