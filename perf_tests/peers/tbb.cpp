// oneTBB's parallel_scan, with a call for each line, on as many threads as Kokkos has.
#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_scan.h>
#include <oneapi/tbb/task_arena.h>
#include <sched.h>

#include <cstring>

#include "peers/peer.hpp"

namespace bench {
namespace {

// oneTBB keeps to the cores that the main thread may use when it starts, and OMP_PROC_BIND has left
// that thread only one.
tbb::task_arena start_on_all_cores() {
  cpu_set_t bound, all;
  sched_getaffinity(0, sizeof bound, &bound);
  std::memset(&all, 0xff, sizeof all);
  sched_setaffinity(0, sizeof all, &all);
  tbb::task_arena arena(Exec().concurrency());
  arena.initialize();
  sched_setaffinity(0, sizeof bound, &bound);
  return arena;
}

void run_in_arena(const Race::Action& work) {
  static tbb::task_arena arena = start_on_all_cores();
  arena.execute(work);
}

template <class T, class Op>
void scan_line(const Step<T, Op>& step) {
  using Part = tbb::blocked_range<Index>;
  const auto scan_part = [step](const Part& part, Wide<T> running, bool final) {
    for (Index k = part.begin(); k < part.end(); ++k) step(k, running, final);
    return running;
  };
  tbb::parallel_scan(Part(0, step.walk.length, 1 << 14), identity<T, Op>(), scan_part, Bare<Op>{});
}

struct Tbb {
  template <class T, class Op>
  static void enter(Race& race, const Lines<T, Op>& job) {
    if (!suits_a_call_per_line(job.shape)) return;
    const Race::Action scan = [job] {
      for (Index line = 0; line < job.shape.lines(); ++line) scan_line(Step<T, Op>(job, line));
    };
    race.add("tbb", [scan] { run_in_arena(scan); });
  }
};

const Entrant<Tbb> entrant;

}  // namespace
}  // namespace bench
