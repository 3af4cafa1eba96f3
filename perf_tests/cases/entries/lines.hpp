// ksscan's entry for dense lines. Each operator has its own source file, to compile in parallel.
#pragma once

#include <ksscan/ksscan.hpp>

#include "harness/task.hpp"

namespace bench {

template <class Op>
struct KsscanLines {
  template <class T>
  static void enter(Race& race, const Lines<T, Op>& job) {
    const auto [outer, length, inner] = job.shape;
    if (job.shape.lines() == 1) {
      enter_views(race, job, Unmanaged<const T*>(job.in, length), Unmanaged<T*>(job.out, length),
                  0);
    } else {
      // With an extent of 1 in front, this is the memory of a LayoutLeft matrix.
      enter_views(race, job, Unmanaged<const T***>(job.in, outer, length, inner),
                  Unmanaged<T***>(job.out, outer, length, inner), 1);
    }
  }

  template <class T, class In, class Out>
  static void enter_views(Race& race, const Lines<T, Op>& job, const In& in, const Out& out,
                          int axis) {
    const Exec exec;
    if constexpr (Lines<T, Op>::has_variants) {
      if (job.exclusive) {
        return race.add("ksscan",
                        [=] { ksscan::exclusive_sum(exec, in, out, ksscan::axis(axis)); });
      }
    }
    race.add("ksscan", [=, reverse = job.reverse] {
      ksscan::inclusive_scan(exec, in, out, Op{}, ksscan::axis(axis), ksscan::reverse(reverse));
    });
    if constexpr (std::is_same_v<Lines<T, Op>, Lines<float>> && In::rank == 1) {
      ksscan::Plan plan;
      ksscan::inclusive_sum(exec, in, out, ksscan::explain(plan));
      race.facts["launches"] = plan.launches;
    }
  }
};

}  // namespace bench
