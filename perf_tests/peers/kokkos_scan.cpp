// Kokkos::parallel_scan and Kokkos::Experimental's scans, with a call for each line.
#include <std_algorithms/Kokkos_ExclusiveScan.hpp>
#include <std_algorithms/Kokkos_InclusiveScan.hpp>

#include "peers/peer.hpp"

namespace bench {
namespace {

// A sum is faster without these two, and the other operators need them.
template <class T, class Op>
struct StepWithJoin : Step<T, Op> {
  using Step<T, Op>::Step;

  KOKKOS_FUNCTION void init(Wide<T>& value) const { value = identity<T, Op>(); }
  KOKKOS_FUNCTION void join(Wide<T>& a, const Wide<T>& b) const { a = Bare<Op>{}(a, b); }
};

struct OffsetsStep {
  KOKKOS_FUNCTION void operator()(Index i, Index& sum, bool final) const {
    if (final) job.out[i] = sum;
    if (i < job.n) sum += job.counts[i];
  }
  Offsets job;
};

struct SelectionStep {
  KOKKOS_FUNCTION void operator()(Index i, Index& count, bool final) const {
    if (job.keep(i)) {
      if (final) job.out[count] = i;
      ++count;
    }
    if (final && i == job.n - 1) *job.count = count;
  }
  Selection job;
};

template <class Body>
void enter_scan(Race& race, Index n, const Body& body) {
  race.add("kokkos_scan", [=] { Kokkos::parallel_scan("bench::scan", Range(0, n), body); });
}

// These accumulate in the element type, which would be wrong for the 16-bit ones.
template <class T>
void enter_algorithm(Race& race, const Lines<T>& job) {
  race.add("kokkos_algorithm", [job, exec = Exec()] {
    const Index length = job.shape.length;
    for (Index line = 0; line < job.shape.outer; ++line) {
      const Unmanaged<const T*> in(job.in + line * length, length);
      const Unmanaged<T*> out(job.out + line * length, length);
      if constexpr (Lines<T>::has_variants) {
        if (job.exclusive) {
          Kokkos::Experimental::exclusive_scan(exec, in, out, T(0));
          continue;
        }
      }
      Kokkos::Experimental::inclusive_scan(exec, in, out);
    }
  });
}

struct KokkosScan {
  template <class T, class Op>
  static void enter(Race& race, const Lines<T, Op>& job) {
    if (!suits_a_call_per_line(job.shape)) return;
    using Body = std::conditional_t<Lines<T, Op>::is_sum, Step<T, Op>, StepWithJoin<T, Op>>;
    race.add("kokkos_scan", [job, range = Range(0, job.shape.length)] {
      for (Index line = 0; line < job.shape.lines(); ++line) {
        Kokkos::parallel_scan("bench::scan", range, Body(job, line));
      }
    });
    if constexpr (Lines<T, Op>::is_sum && std::is_arithmetic_v<T>) {
      if (job.shape.inner == 1 && !job.reverse) enter_algorithm(race, job);
    }
  }

  static void enter(Race& race, const Offsets& job) {
    enter_scan(race, job.n + 1, OffsetsStep{job});
  }

  static void enter(Race& race, const Selection& job) {
    enter_scan(race, job.n, SelectionStep{job});
  }
};

const Entrant<KokkosScan> entrant;

}  // namespace
}  // namespace bench
