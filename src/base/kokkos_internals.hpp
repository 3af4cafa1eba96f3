// What ksscan needs of Kokkos that has no public call. Only this file's source uses Kokkos::Impl.
#pragma once

#include <Kokkos_Core.hpp>

#include <mutex>
#include <type_traits>

namespace ksscan::impl {

// Kokkos::push_finalize_hook for a static initialiser, which may run before Kokkos's own.
void at_finalize(void (*hook)());

// While one exists, Views that this thread copies do not count their references.
class NoViewTracking {
 public:
  NoViewTracking();
  NoViewTracking(const NoViewTracking&) = delete;
  NoViewTracking& operator=(const NoViewTracking&) = delete;
  ~NoViewTracking();

 private:
  bool was_enabled_;
};

// Copies a user's function as a Kokkos launch does. Otherwise each subview that it takes would
// update a reference count that all threads share.
template <class Function>
std::decay_t<Function> untracked_copy(const Function& function) {
  const NoViewTracking no_tracking;
  return function;
}

// Holds a mutex, unless another InstanceLock of this thread does: a body may scan too.
class InstanceLock {
 public:
  explicit InstanceLock(std::mutex* mutex = nullptr);
  InstanceLock(const InstanceLock&) = delete;
  InstanceLock& operator=(const InstanceLock&) = delete;
  ~InstanceLock();

 private:
  const InstanceLock* outer_;
  std::unique_lock<std::mutex> lock_;
};

// Locks the mutex that Kokkos's kernels and fences on this instance lock, which orders a scan among
// them. A caller inside one of OpenMP's kernels is already ordered, and gets no lock.
#if defined(KOKKOS_ENABLE_SERIAL)
InstanceLock lock_instance(const Kokkos::Serial& exec);
#endif
#if defined(KOKKOS_ENABLE_OPENMP)
InstanceLock lock_instance(const Kokkos::OpenMP& exec);
#endif

// Other spaces need no lock: Threads accepts work from one thread only, and GPUs order it by
// stream.
template <class Exec>
InstanceLock lock_instance(const Exec& /*exec*/) {
  return InstanceLock();
}

}  // namespace ksscan::impl
