#include <Kokkos_Core.hpp>

#include <algorithm>
#include <atomic>

#include "workers.hpp"

#if defined(KOKKOS_ENABLE_OPENMP)
#include <omp.h>
#endif

namespace ksscan::impl::host {

#if defined(KOKKOS_ENABLE_OPENMP)
// Uses OpenMP directly: Kokkos::parallel_for would show tools a second kernel, and needs an
// initialised Kokkos.
static void launch_openmp([[maybe_unused]] int count, Workers::Job job, void* context) {
  if (omp_get_active_level() >= omp_get_max_active_levels()) return job(context);

  // At most one thread for each core works, as more would only wait for each other. The rest still
  // join the team, because libgomp destroys threads that a smaller team leaves out. The count of
  // cores is a running maximum, since a pinned caller sees too few.
  static std::atomic<int> most_cores = 0;
  int cores = most_cores.load(std::memory_order_relaxed);
  if (cores < count) most_cores = cores = std::max(cores, omp_get_num_procs());
  std::atomic<int> arrived = 0;
#pragma omp parallel num_threads(count)
  if (arrived.fetch_add(1, std::memory_order_relaxed) < cores) job(context);
}

Workers openmp_workers(int count) { return {count, launch_openmp}; }
Workers default_workers() { return openmp_workers(omp_get_max_threads()); }
#else
Workers default_workers() { return {}; }
#endif

#if defined(KOKKOS_ENABLE_THREADS)
static void launch_threads(int count, Workers::Job job, void* context) {
  Kokkos::parallel_for("ksscan::workers", Kokkos::RangePolicy<Kokkos::Threads>(0, count),
                       [=](int /*thread*/) { job(context); });
}

Workers threads_workers(int count) { return {count, launch_threads}; }
#endif

}  // namespace ksscan::impl::host
