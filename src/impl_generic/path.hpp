// The paths that use only Kokkos, and so run on every back end. No thread waits for another.
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>

#include "../core/route.hpp"
#include "chunks.hpp"
#include "totals.hpp"

namespace ksscan::impl {

// Totals the chunks, scans the totals, scans the chunks. Kokkos::parallel_scan takes the middle
// pass only, because on a GPU it would load each element three times.
template <class Exec>
struct GenericPath {
  static constexpr const char* name = "generic";

  Exec exec;
  const char* label;

  template <class P>
  Route plan(const P& problem) const {
    const plain::Chunks chunks = split(problem);
    if (chunks.count == 1) return {name, "a thread per line", 1};
    const auto totals = totals_of(problem, chunks, {});
    return {name,
            kokkos_scans(problem) ? "chunks joined by Kokkos::parallel_scan"
                                  : "chunks joined by plain passes",
            2 + totals.levels(), totals.bytes()};
  }

  template <class P>
  void run(const P& problem, Scratch scratch) const {
    const plain::Chunks chunks = split(problem);
    const auto totals = totals_of(problem, chunks, scratch);
    if (chunks.count > 1) {
      for_each_index(label, exec, totals.lines * totals.count,
                     plain::TotalChunk<P>{problem, chunks, totals});
      scan_totals(totals);
    }
    for_each_index(label, exec, totals.lines * chunks.count,
                   plain::ScanChunk<P, plain::CarryOf<P>>{problem, chunks, totals});
  }

 private:
  // As few chunks as occupy every thread, each large enough to keep scratch at 1/256 of the input.
  template <class P>
  plain::Chunks split(const P& problem) const {
    constexpr Index shortest =
        256 * plain::pieces(sizeof(plain::CarryOf<P>), sizeof(typename P::In));
    const Shape& shape = problem.shape;
    const Index wanted = plain::pieces(exec.concurrency(), shape.lines);
    const Index length = std::max(shortest, plain::pieces(shape.length, wanted));
    return {length, plain::pieces(shape.length, length)};
  }

  template <class P>
  static bool kokkos_scans(const P& problem) {
    return plain::KokkosScans<typename P::Op, plain::CarryOf<P>> && problem.shape.lines == 1;
  }

  // Kokkos::parallel_scan leaves a tree of one level.
  template <class P>
  static auto totals_of(const P& problem, plain::Chunks chunks, Scratch scratch) {
    using Carry = plain::CarryOf<P>;
    return plain::Totals<typename P::Op, Carry>{
        reinterpret_cast<Carry*>(scratch.data), problem.shape.lines, chunks.count - 1,
        kokkos_scans(problem) ? chunks.count : 32, problem.op};
  }

  template <class Op, class T>
  void scan_totals(const plain::Totals<Op, T>& totals) const {
    if constexpr (plain::KokkosScans<Op, T>) {
      if (totals.lines == 1 && totals.count > 1) {
        using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>;
        Kokkos::parallel_scan(label, Policy(exec, 0, totals.count),
                              plain::ScanTotal<Op, T>{totals.data});
        return;
      }
    }
    plain::fold_levels(label, exec, totals);
  }
};

// Strictly left to right, in the accumulator type.
template <class Exec>
struct SequentialPath {
  static constexpr const char* name = "generic";

  Exec exec;
  const char* label;

  template <class P>
  Route plan(const P& /*problem*/) const {
    return {name, "a thread per line, left to right", 1};
  }

  template <class P>
  void run(const P& problem, Scratch /*scratch*/) const {
    const Shape& shape = problem.shape;
    for_each_index(label, exec, shape.lines,
                   plain::ScanChunk<P, typename P::Acc>{
                       problem, {shape.length, 1}, {nullptr, shape.lines, 0, 1, problem.op}});
  }
};

}  // namespace ksscan::impl
