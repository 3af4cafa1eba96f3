// The threads of an execution space instance, with its type erased.
#pragma once

namespace ksscan::impl::host {

// The NUMA domain of the core that runs the calling thread.
int current_numa_domain();

struct Workers {
  using Job = void (*)(void* context, int rank, int team_size);

  int count = 1;
  // Calls `job` on each thread of a team of at most `count`, and returns when all calls have. The
  // ranks are those of Kokkos's static schedule. It may be null if `count` is 1.
  void (*launch)(int count, Job job, void* context) = nullptr;
  bool oversubscribed = false;  // whether there are more threads than cores
  int (*numa_domain)() = current_numa_domain;
};

inline Workers serial_workers(int /*count*/) { return {}; }
Workers openmp_workers(int count);   // only if Kokkos has that back end
Workers threads_workers(int count);  // likewise

// As many threads as OpenMP would start, or one if Kokkos lacks it. Needs no initialised Kokkos.
Workers default_workers();

}  // namespace ksscan::impl::host
