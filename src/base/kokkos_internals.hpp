// What ksscan needs of Kokkos that has no public call. Only this file's source uses Kokkos::Impl.
#pragma once

#include <Kokkos_Core.hpp>

#include <mutex>

namespace ksscan::impl {

// Kokkos::push_finalize_hook for a static initialiser, which may run before Kokkos's own.
void at_finalize(void (*hook)());

// Takes the lock that the instance's kernels and fences take, which puts them in order. A caller
// inside one of its kernels is in order already, and gets no lock.
#if defined(KOKKOS_ENABLE_SERIAL)
std::unique_lock<std::mutex> lock_instance(const Kokkos::Serial& exec);
#endif
#if defined(KOKKOS_ENABLE_OPENMP)
std::unique_lock<std::mutex> lock_instance(const Kokkos::OpenMP& exec);
#endif

// Threads takes work from one thread only, and the other spaces have a queue.
template <class Exec>
std::unique_lock<std::mutex> lock_instance(const Exec& /*exec*/) {
  return {};
}

}  // namespace ksscan::impl
