// The threads of an execution space instance, with its type erased.
#pragma once

namespace ksscan::impl::host {

struct Workers {
  using Job = void (*)(void* context);

  int count = 1;
  // Calls `job` on at least one and at most `count` threads, which need not run at the same time,
  // and returns when all calls have. It may be null if `count` is 1.
  void (*launch)(int count, Job job, void* context) = nullptr;
};

inline Workers serial_workers(int /*count*/) { return {}; }
Workers openmp_workers(int count);   // only if Kokkos has that back end
Workers threads_workers(int count);  // likewise

// As many threads as OpenMP would start, or one if Kokkos lacks it. Needs no initialised Kokkos.
Workers default_workers();

}  // namespace ksscan::impl::host
