// The paths that use only Kokkos, and so run on every back end. No thread waits for another.
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <mutex>

#include "../problem/path_plan.hpp"
#include "chunks.hpp"
#include "teams.hpp"
#include "totals.hpp"

namespace ksscan::impl {

// Reduce-then-scan: reduces each chunk, scans the totals, and scans each chunk from its prefix.
// Kokkos::parallel_scan takes at most the middle pass, because on a GPU it would load each element
// three times.
template <class Exec>
struct GenericPath {
  static constexpr const char* name = "generic";

  Exec exec;
  const char* label;

  template <class P>
  PathPlan plan(const P& problem) const {
    const generic_path::Chunks chunks = split(problem);
    if (chunks.count == 1) {
      return {name, uses_teams(problem) ? "a team per line" : "a thread per line", 1};
    }
    const auto totals = totals_of(problem, chunks, {});
    return {name,
            kokkos_scans(problem) ? "chunks joined by Kokkos::parallel_scan"
                                  : "chunks joined by plain passes",
            2 + totals.levels(), totals.bytes()};
  }

  template <class P>
  void run(const P& problem, Scratch scratch) const {
    const generic_path::Chunks chunks = split(problem);
    const auto totals = totals_of(problem, chunks, scratch);
    if (chunks.count > 1) {
      visit(problem, chunks, totals, generic_path::Pass::total);
      scan_totals(totals);
    }
    visit(problem, chunks, totals, generic_path::Pass::scan);
  }

 private:
  static constexpr int team_size = 128;

  // Teams make a GPU's accesses to contiguous lines coalesce. With strided lines, a thread per line
  // does so already.
  template <class P>
  static constexpr bool has_teams =
      generic_path::TeamsScan<P> &&
      !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

  template <class P>
  static bool uses_teams(const P& problem) {
    const Index step = problem.sink.memory.layout.step;
    return has_teams<P> && problem.shape.length >= team_size &&
           (step == 1 || step == -1 || problem.shape.lines == 1);
  }

  // Enough chunks to occupy every thread, each so large that scratch stays at 1/256 of the input.
  template <class P>
  generic_path::Chunks split(const P& problem) const {
    const Shape& shape = problem.shape;
    const Index size = uses_teams(problem) ? team_size : 1;
    const Index workers = exec.concurrency() / size;
    if (shape.lines >= workers) return {shape.length, 1};
    if constexpr (CallsBody<decltype(P::source.memory)>) {
      if (problem.source.memory.grain > 1) return {1, shape.length};  // it is cut already
    }

    constexpr Index shortest =
        256 * divide_up(sizeof(generic_path::CarryOf<P>), sizeof(typename P::In));
    const Index wanted = divide_up(generic_path::chunks_per_worker * workers, shape.lines);
    const Index length = round_up(std::max(shortest, divide_up(shape.length, wanted)),
                                  size * generic_path::elements_per_member);
    return {length, divide_up(shape.length, length)};
  }

  template <class P, class Totals>
  void visit(const P& problem, generic_path::Chunks chunks, const Totals& totals,
             generic_path::Pass pass) const {
    if constexpr (has_teams<P>) {
      if (uses_teams(problem)) {
        generic_path::visit_in_teams(label, exec, team_size,
                                     generic_path::TeamChunk<P>{problem, chunks, totals, pass});
        return;
      }
    }
    for_each_index(
        label, exec, totals.lines * chunks.visited_in(pass),
        generic_path::ThreadChunk<P, generic_path::CarryOf<P>>{problem, chunks, totals, pass});
  }

  template <class P>
  static bool kokkos_scans(const P& problem) {
    return generic_path::KokkosScans<typename P::Op, generic_path::CarryOf<P>> &&
           problem.shape.lines == 1;
  }

  // Kokkos::parallel_scan scans all totals at once, which is a tree of one level.
  template <class P>
  static auto totals_of(const P& problem, generic_path::Chunks chunks, Scratch scratch) {
    using Carry = generic_path::CarryOf<P>;
    constexpr Index radix =
        sizeof(Carry) > 64 ? 4 : 32;  // a launch costs as much as a few wide joins
    return generic_path::Totals<typename P::Op, Carry>{
        reinterpret_cast<Carry*>(scratch.data), problem.shape.lines, chunks.count - 1,
        kokkos_scans(problem) ? chunks.count : radix, problem.op};
  }

  template <class Op, class T>
  void scan_totals(const generic_path::Totals<Op, T>& totals) const {
    if constexpr (generic_path::KokkosScans<Op, T>) {
      if (totals.lines == 1 && totals.count > 1) {
        using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>>;
        const std::scoped_lock lock(generic_path::kokkos_scan_mutex);
        Kokkos::parallel_scan(label, Policy(exec, 0, totals.count),
                              generic_path::ScanTotal<Op, T>{totals.data});
        return;
      }
    }
    generic_path::fold_levels(label, exec, totals);
  }
};

// Strictly left to right, in the accumulator type.
template <class Exec>
struct SequentialPath {
  static constexpr const char* name = "generic";

  Exec exec;
  const char* label;

  template <class P>
  PathPlan plan(const P& /*problem*/) const {
    return {name, "a thread per line, left to right", 1};
  }

  template <class P>
  void run(const P& problem, Scratch /*scratch*/) const {
    using Kernel = generic_path::ThreadChunk<P, typename P::Acc>;
    const Index lines = problem.shape.lines;
    const decltype(Kernel::totals) none{nullptr, lines, 0, 1, problem.op};
    const Kernel kernel{problem, {problem.shape.length, 1}, none, generic_path::Pass::scan};
    for_each_index(label, exec, lines, kernel);
  }
};

}  // namespace ksscan::impl
