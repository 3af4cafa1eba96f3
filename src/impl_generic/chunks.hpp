// The two passes over the elements, with a thread for each chunk of each line.
#pragma once

#include <Kokkos_Core.hpp>

#include "../core/problem.hpp"
#include "totals.hpp"

namespace ksscan::impl::plain {

template <class P>
using CarryOf = carry_t<typename P::Op, typename P::Acc>;

// The elements and outputs of one line, by index.
template <class P>
class Line {
 public:
  using Acc = typename P::Acc;

  KOKKOS_FORCEINLINE_FUNCTION Line(const P& problem, Index line)
      : problem_(problem),
        in_(offset_of(problem.shape, problem.source.memory.layout, line)),
        out_(offset_of(problem.shape, problem.sink.memory.layout, line)) {}

  KOKKOS_FORCEINLINE_FUNCTION Acc read(Index i) const {
    const auto& memory = problem_.source.memory;
    return problem_.source.decode(memory.load(in_ + i * memory.layout.step), i);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(Index i, const Acc& before, const Acc& after) const {
    const auto& memory = problem_.sink.memory;
    memory.store(out_ + i * memory.layout.step, problem_.sink.encode(before, after, i));
  }

 private:
  const P& problem_;
  Index in_;
  Index out_;
};

// Every chunk of a line has `length` elements, except the last.
struct Chunks {
  Index length;
  Index count;
};

template <class P>
struct TotalChunk {
  using Carry = CarryOf<P>;

  P problem;
  Chunks chunks;
  Totals<typename P::Op, Carry> totals;

  KOKKOS_FUNCTION void operator()(Index work) const {
    const Index line = work % problem.shape.lines;
    const Index chunk = work / problem.shape.lines;
    const Line<P> elements(problem, line);
    const Index begin = chunk * chunks.length;
    Carry total = convert<Carry>(elements.read(begin));
    for (Index i = begin + 1; i < begin + chunks.length; ++i) {
      total = combine(problem.op, total, convert<Carry>(elements.read(i)));
    }
    totals.at(line, chunk) = total;
  }
};

// Folds left to right in the type Carry.
template <class P, class Carry>
struct ScanChunk {
  using Acc = typename P::Acc;

  P problem;
  Chunks chunks;
  Totals<typename P::Op, Carry> totals;

  KOKKOS_FUNCTION void operator()(Index work) const {
    const Index line = work % problem.shape.lines;
    const Index chunk = work / problem.shape.lines;
    const Line<P> elements(problem, line);
    const Index begin = chunk * chunks.length;
    const Index end = Kokkos::min(begin + chunks.length, problem.shape.length);

    Carry carry = convert<Carry>(problem.seed(line));
    if (chunk > 0) {
      const Carry earlier = totals.before(line, chunk);
      carry = problem.seeded() ? combine(problem.op, carry, earlier) : earlier;
    }
    for (Index i = begin; i < end; ++i) {
      const Acc before = convert<Acc>(carry);
      const Carry x = convert<Carry>(elements.read(i));
      carry = problem.seeded() || i > 0 ? combine(problem.op, carry, x) : x;
      elements.write(i, before, convert<Acc>(carry));
    }
    if (end == problem.shape.length && problem.sink.wants_total()) {
      problem.finish(line, convert<Acc>(carry));
    }
  }
};

}  // namespace ksscan::impl::plain
