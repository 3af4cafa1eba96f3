#include <Kokkos_Core.hpp>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "workers.hpp"

#if defined(KOKKOS_ENABLE_OPENMP)
#include <omp.h>
#endif
#if defined(__linux__)
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace ksscan::impl::host {

int current_numa_domain() {
  unsigned domain = 0;
#if defined(__linux__)
  syscall(SYS_getcpu, nullptr, &domain, nullptr);  // glibc has getcpu() only from 2.29 on
#endif
  return static_cast<int>(domain);
}

#if defined(KOKKOS_ENABLE_OPENMP)
// Uses OpenMP directly: Kokkos::parallel_for would show tools a second kernel, and needs an
// initialised Kokkos.
static void launch_openmp([[maybe_unused]] int count, Workers::Job job, void* context) {
  if (omp_get_active_level() >= omp_get_max_active_levels()) return job(context, 0, 1);
#pragma omp parallel num_threads(count)
  job(context, omp_get_thread_num(), omp_get_num_threads());
}

Workers openmp_workers(int count) {
  // The count of cores is a running maximum, since a pinned caller sees too few.
  static std::atomic<int> most_cores = 1;
  int cores = most_cores.load(std::memory_order_relaxed);
  if (cores < count) most_cores = cores = std::max(cores, omp_get_num_procs());
  return {count, launch_openmp, count > cores};
}

Workers default_workers() { return openmp_workers(omp_get_max_threads()); }
#else
Workers default_workers() { return {}; }
#endif

#if defined(KOKKOS_ENABLE_THREADS)
static void launch_threads(int count, Workers::Job job, void* context) {
  const Kokkos::RangePolicy<Kokkos::Threads> one_each(0, count, Kokkos::ChunkSize(1));
  Kokkos::parallel_for("ksscan::workers", one_each, [=](int rank) { job(context, rank, count); });
}

Workers threads_workers(int count) {
  static const unsigned cores = std::thread::hardware_concurrency();
  return {count, launch_threads, std::cmp_greater(count, cores)};
}
#endif

}  // namespace ksscan::impl::host
