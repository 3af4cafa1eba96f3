// Element-by-element access to one line of a Problem.
#pragma once

#include <Kokkos_Macros.hpp>

#include "running.hpp"

namespace ksscan::impl {

template <class P>
class Line {
 public:
  using Acc = typename P::Acc;

  KOKKOS_FORCEINLINE_FUNCTION Line(const P& problem, Index line)
      : problem_(problem),
        line_(line),
        in_(offset_of(problem.shape, problem.source.memory.layout, line)),
        out_(offset_of(problem.shape, problem.sink.memory.layout, line)) {
    if constexpr (loads_factors) {
      factors_ = offset_of(problem.shape, problem.source.factors.layout, line);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Acc read(Index i) const {
    const auto& source = problem_.source;
    const auto item = source.memory.load(in_ + i * source.memory.layout.step);
    if constexpr (loads_factors) {
      return source.decode(item, source.position(line_, i),
                           source.factors.load(factors_ + i * source.factors.layout.step));
    } else {
      return source.decode(item, source.position(line_, i));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(Index i, const Acc& before, const Acc& after) const {
    const auto& memory = problem_.sink.memory;
    memory.store(out_ + i * memory.layout.step,
                 problem_.sink.encode(before, after, problem_.source.position(line_, i)));
  }

  // Scans elements [begin, end) from left to right, and returns the last result. `carry` is the
  // fold of all before them, unless they start a line or segment without a seed. No load can pass a
  // store, so a batch of loads goes first.
  template <int batch = 1, class Carry>
  KOKKOS_FORCEINLINE_FUNCTION Acc scan(Index begin, Index end, Carry carry, bool start) const {
    for (Index i = begin; i < end; i += batch) {
      Uninitialized<Acc, batch> x;
      for (int k = 0; k < batch; ++k) construct(&x[k], read(Kokkos::min(i + k, end - 1)));
      for (int k = 0; k < batch; ++k) {
        if (i + k >= end) continue;
        const Acc before = convert<Acc>(carry);
        carry = start && k == 0 && i == begin && !problem_.seeded()
                    ? convert<Carry>(x[k])
                    : impl::extended(problem_.op, carry, x[k]);
        write(i + k, before, convert<Acc>(carry));
      }
    }
    return convert<Acc>(carry);
  }

 private:
  static constexpr bool loads_factors = LoadsFactors<decltype(P::source)>;

  const P& problem_;
  Index line_;
  Index in_;
  Index out_;
  Index factors_ = 0;
};

}  // namespace ksscan::impl
