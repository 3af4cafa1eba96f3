// The two passes over the elements, with a thread for each chunk of each line.
#pragma once

#include <Kokkos_Core.hpp>

#include "../problem/line.hpp"
#include "totals.hpp"

namespace ksscan::impl::generic_path {

template <class P>
using CarryOf = carry_t<typename P::Op, typename P::Acc>;

enum class Pass : unsigned char { total, scan };

inline constexpr Index chunks_per_worker = 4;  // so that an uneven share costs little

// A line has `count` chunks of `length` elements, of which the last may be shorter. The first pass
// skips that one, as no prefix includes it.
struct Chunks {
  Index length;
  Index count;

  KOKKOS_INLINE_FUNCTION Index visited_in(Pass pass) const {
    return pass == Pass::total ? count - 1 : count;
  }
};

// The exclusive prefix of a chunk, seed included. Unspecified for the first chunk of a line without
// a seed.
template <class P, class Carry>
KOKKOS_INLINE_FUNCTION Carry carry_into(const P& problem,
                                        const Totals<typename P::Op, Carry>& totals, Index line,
                                        Index chunk) {
  const Carry seed = convert<Carry>(problem.seed(line));
  if (chunk == 0) return seed;
  const Carry earlier = totals.before(line, chunk);
  return problem.seeded() ? combine(problem.op, seed, earlier) : earlier;
}

// Folds left to right in the type Carry.
template <class P, class Carry>
struct ThreadChunk {
  P problem;
  Chunks chunks;
  Totals<typename P::Op, Carry> totals;
  Pass pass;

  KOKKOS_FUNCTION void operator()(Index work) const {
    const Index line = work % problem.shape.lines;
    const Index chunk = work / problem.shape.lines;
    const Line<P> elements(problem, line);
    const Index begin = chunk * chunks.length;
    const Index end = Kokkos::min(begin + chunks.length, problem.shape.length);

    if (pass == Pass::total) {
      Carry total = convert<Carry>(elements.read(begin));
      for (Index i = begin + 1; i < end; ++i) {
        total = combine(problem.op, total, convert<Carry>(elements.read(i)));
      }
      construct(&totals.at(line, chunk), total);
      return;
    }

    const auto last =
        elements.scan(begin, end, carry_into(problem, totals, line, chunk), chunk == 0);
    if (end == problem.shape.length && problem.sink.wants_total()) problem.finish(line, last);
  }
};

}  // namespace ksscan::impl::generic_path
