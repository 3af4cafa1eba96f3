// A block of a Problem, as the loops that are compiled in the user's file see it.
#pragma once

#include <cstdlib>
#include <type_traits>

#include "../../problem/running.hpp"
#include "../memory/streaming.hpp"
#include "../schedule/tile_kernel.hpp"

namespace ksscan::impl::host {

template <class P>
inline constexpr bool in_arrays =
    Addressable<decltype(P::source.memory)> && Addressable<decltype(P::sink.memory)>;

template <class P>
inline constexpr bool has_factors = LoadsFactors<decltype(P::source)>;

// The type of a total, and that of a thread's running result. A thread's part of a line may be
// long, so the latter is the carry's too unless a serial loop's will do.
template <class P>
using total_t = carry_t<typename P::Op, typename P::Acc>;

template <class P, Order order, class Acc = typename P::Acc>
using running_t = std::conditional_t<order == Order::sequential ||
                                         (has_final_results<P> && !OneOf<serial_t<Acc>, Acc>),
                                     serial_t<Acc>, total_t<P>>;

// The offsets of a block's elements in one array.
struct Offsets {
  Index first = 0;
  Index step = 0;   // from row to row
  Index pitch = 0;  // from line to line

  [[gnu::always_inline]] Index operator()(Index line, Index row) const {
    return first + line * pitch + row * step;
  }
  Offsets from(Index line, Index row) const { return {(*this)(line, row), step, pitch}; }
};

// A block of an array as runs, which are contiguous if its step or else its pitch is 1.
template <class T>
[[gnu::always_inline]] inline Runs runs_of(const T* data, const Offsets& at, Index lines,
                                           Index rows) {
  constexpr Index size = sizeof(T);
  const bool across = at.pitch == 1 && std::abs(at.step) != 1;
  const Index lowest = at(0, !across && at.step < 0 ? rows - 1 : 0);
  const Runs runs{const_cast<void*>(displaced(data, lowest * size)), (across ? lines : rows) * size,
                  across ? rows : lines, (across ? at.step : at.pitch) * size};
  return runs.pitch == runs.bytes ? Runs{runs.first, runs.bytes * runs.count} : runs;
}

// Rows of some lines, or of some pieces of one line.
struct LoopBlock {
  Offsets in;
  Offsets factors;
  Offsets out;
  Offsets index;  // along the line
  Index lines;
  Index rows;
  // Where the loops prefetch their input, counted from what they read. Nowhere if both are 0.
  Index lines_ahead = 0;
  Index rows_ahead = 0;

  bool prefetches() const { return (lines_ahead | rows_ahead) != 0; }

  // The block from that line and row on.
  [[gnu::always_inline]] LoopBlock from(Index line, Index row) const {
    return {in.from(line, row),  factors.from(line, row),
            out.from(line, row), index.from(line, row),
            lines - line,        rows - row,
            lines_ahead,         rows_ahead};
  }

  LoopBlock first(Index most_lines, Index most_rows) const {
    LoopBlock part = *this;
    part.lines = std::min(lines, most_lines);
    part.rows = std::min(rows, most_rows);
    return part;
  }

  // One line as `count` pieces that follow each other.
  LoopBlock in_pieces(Index count) const {
    LoopBlock pieces = {in, factors, out, index, count, rows / count, 0, rows_ahead};
    for (Offsets* offsets : {&pieces.in, &pieces.factors, &pieces.out, &pieces.index})
      offsets->pitch = offsets->step * pieces.rows;
    return pieces;
  }
};

template <class P>
LoopBlock block_of(const P& problem, const Tile& panel) {
  const auto offsets = [&](const Layout& layout) {
    return Offsets{offset_of(problem.shape, layout, panel.line) + panel.begin * layout.step,
                   layout.step, layout.stride[0]};
  };
  const Offsets in = offsets(problem.source.memory.layout),
                out = offsets(problem.sink.memory.layout);
  Offsets factors;
  if constexpr (has_factors<P>) factors = offsets(problem.source.factors.layout);
  return {in, factors, out, {panel.begin, 1, 0}, panel.lines, panel.rows()};
}

template <class Source>
[[gnu::always_inline]] inline auto read(const Source& source, const LoopBlock& block, Index line,
                                        Index row) {
  const Index i = block.index(line, row), at = block.in(line, row);
  if constexpr (!LoadsFactors<Source>) return source.decode(source.memory.load(at), i);
  else
    return source.decode(source.memory.load(at), i, source.factors.load(block.factors(line, row)));
}

// Prefetches what lies ahead of those lines and rows of a block's input.
template <class Source>
[[gnu::always_inline]] inline void prefetch_ahead(const Source& source, const LoopBlock& block,
                                                  Index line, Index lines, Index row, Index rows) {
  if (!block.prefetches()) return;
  line += block.lines_ahead;
  row += block.rows_ahead;
  if constexpr (Addressable<decltype(source.memory)>)
    prefetch(runs_of(source.memory.data, block.in.from(line, row), lines, rows));
  if constexpr (LoadsFactors<Source>)
    prefetch(runs_of(source.factors.data, block.factors.from(line, row), lines, rows));
}

template <class P, class Running>
[[gnu::always_inline]] inline typename P::Out encoded(const P& problem, const Running& before,
                                                      const Running& after,
                                                      [[maybe_unused]] Index i) {
  using Acc = typename P::Acc;
  if constexpr (OneOf<Running, Acc>) return problem.sink.encode(before, after, i);
  else
    return problem.sink.encode_output(convert<Acc>(choose(problem.sink.exclusive, before, after)));
}

// Where a loop stores: to a copy of an array's description, which may name a buffer instead.
template <class P, class Memory = decltype(P::sink.memory)>
using Destination = std::conditional_t<Addressable<Memory>, Memory, const Memory&>;

}  // namespace ksscan::impl::host
