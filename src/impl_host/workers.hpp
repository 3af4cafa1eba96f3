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

// Each is the calling thread alone if Kokkos was built without that back end.
Workers openmp_workers();  // as many as OpenMP would start; needs no initialised Kokkos
Workers openmp_workers(int count);
Workers threads_workers(int count);

}  // namespace ksscan::impl::host
