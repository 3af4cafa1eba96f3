// Kokkos Kernels' prefix sum, which is for one line of integers, in place.
#include <KokkosKernels_SimpleUtils.hpp>

#include "harness/task.hpp"

namespace bench {
namespace {

struct KokkosKernelsSum {
  static void enter(Race& race, const Lines<std::int32_t>& job) {
    if (job.in != job.out || job.shape.lines() != 1) return;
    const Unmanaged<std::int32_t*> line(job.out, job.shape.length);
    race.add("kokkos_kernels", [line, exec = Exec()] {
      KokkosKernels::Impl::kk_inclusive_parallel_prefix_sum(exec, line.extent_int(0), line);
    });
  }
};

const Entrant<KokkosKernelsSum> entrant;

}  // namespace
}  // namespace bench
