// The totals of the chunks of each line, and the pass that scans them in place.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <mutex>

#include "../base/launch.hpp"
#include "../problem/problem.hpp"

namespace ksscan::impl::generic_path {

// The chunk totals, scanned in place as a tree. Within each group of `radix` slots they become
// inclusive prefixes. The last slots of the groups form the next level, which is scanned likewise.
template <class Op, class T, class Owner = ThisFile>
struct Totals {
  T* data;
  Index lines;
  Index count;  // in a line, whose last chunk needs none
  Index radix;
  Op op;

  std::size_t bytes() const { return static_cast<std::size_t>(lines * count) * sizeof(T); }

  KOKKOS_FORCEINLINE_FUNCTION T& at(Index line, Index chunk) const {
    return data[chunk * lines + line];
  }

  // The exclusive prefix of a chunk other than the first. It combines one slot for each non-zero
  // digit of `chunk` in base `radix`.
  KOKKOS_INLINE_FUNCTION T before(Index line, Index chunk) const {
    T fold = at(line, chunk - 1);
    for (Index span = radix; span <= count; span *= radix) {
      if (chunk % span == 0) continue;
      chunk -= chunk % span;
      if (chunk > 0) fold = combine(op, at(line, chunk - 1), fold);
    }
    return fold;
  }

  int levels() const {
    int levels = 0;
    for (Index span = 1; count / span > 1; span *= radix) ++levels;
    return levels;
  }
};

// Scans one group on the level whose slots each stand for `span` chunks.
template <class Op, class T, class Owner = ThisFile>
struct FoldGroup {
  Totals<Op, T> totals;
  Index span;

  KOKKOS_FUNCTION void operator()(Index work) const {
    const Index line = work % totals.lines;
    const Index begin = work / totals.lines * totals.radix * span;
    const Index end = Kokkos::min(begin + totals.radix * span, totals.count);
    T fold = totals.at(line, begin + span - 1);
    for (Index slot = begin + 2 * span - 1; slot < end; slot += span) {
      fold = combine(totals.op, fold, totals.at(line, slot));
      totals.at(line, slot) = fold;
    }
  }
};

template <class Exec, class Op, class T>
void fold_levels(const char* label, const Exec& exec, const Totals<Op, T>& totals) {
  for (Index span = 1; totals.count / span > 1; span *= totals.radix) {
    for_each_index(label, exec, totals.lines * divide_up(totals.count / span, totals.radix),
                   FoldGroup<Op, T>{totals, span});
  }
}

// Whether Kokkos::parallel_scan may scan the totals. It may swap operands, which would change the
// sign of a zero in a float min or max.
template <class Op, class T>
concept KokkosScans = BuiltInNumeric<Op, T> && (sizeof(T) == 4 || sizeof(T) == 8) &&
                      !(Real<T> && OneOf<Op, Minimum, Maximum>);

// On a GPU, Kokkos::parallel_scan is two launches that share the instance's own scratch, which
// another thread's scan would overwrite between them.
inline std::mutex kokkos_scan_mutex;

// For Kokkos::parallel_scan, on the totals of a single line.
template <class Op, class T, class Owner = ThisFile>
struct ScanTotal {
  using value_type = T;

  T* totals;

  KOKKOS_FUNCTION void init(T& fold) const { fold = neutral<Op, T>(); }
  KOKKOS_FUNCTION void join(T& fold, const T& other) const { fold = combine(Op{}, fold, other); }

  KOKKOS_FUNCTION void operator()(Index chunk, T& fold, bool final) const {
    join(fold, totals[chunk]);
    if (final) totals[chunk] = fold;
  }
};

}  // namespace ksscan::impl::generic_path
