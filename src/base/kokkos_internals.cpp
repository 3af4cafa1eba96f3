#include "kokkos_internals.hpp"

#include <unistd.h>
#include <memory>

#define KOKKOS_IMPL_PUBLIC_INCLUDE
#include <impl/Kokkos_ExecSpaceManager.hpp>

namespace ksscan::impl {
namespace {

// Kokkos::initialize calls this as it does its back ends, whose registry is safe to use that early.
class HookAtInitialize final : public Kokkos::Impl::ExecSpaceBase {
 public:
  explicit HookAtInitialize(void (*hook)()) : hook_(hook) {}

  void initialize(const Kokkos::InitializationSettings& /*settings*/) override {
    Kokkos::push_finalize_hook(hook_);
  }
  void finalize() override {}
  void static_fence(const std::string& /*label*/) override {}
  void print_configuration(std::ostream& /*stream*/, bool /*verbose*/) override {}

 private:
  void (*hook_)();
};

[[maybe_unused]] std::unique_lock<std::mutex> lock_unless_held(std::mutex& mutex) {
  std::unique_lock lock(mutex, std::try_to_lock);
  if (lock) return lock;
#if defined(__GLIBC__)
  if (mutex.native_handle()->__data.__owner == gettid()) return {};
#endif
  lock.lock();
  return lock;
}

}  // namespace

void at_finalize(void (*hook)()) {
  if (Kokkos::is_initialized()) return Kokkos::push_finalize_hook(hook);
  // Several copies of ksscan may share one Kokkos, which keeps one entry for each name.
  Kokkos::Impl::ExecSpaceManager::get_instance().register_space_factory(
      "ksscan_" + std::to_string(reinterpret_cast<std::uintptr_t>(hook)),
      std::make_unique<HookAtInitialize>(hook));
}

using AllocationRecord = Kokkos::Impl::SharedAllocationRecord<void, void>;

NoViewTracking::NoViewTracking() : was_enabled_(AllocationRecord::tracking_enabled() != 0) {
  AllocationRecord::tracking_disable();
}

NoViewTracking::~NoViewTracking() {
  if (was_enabled_) AllocationRecord::tracking_enable();
}

#if defined(KOKKOS_ENABLE_SERIAL)
std::unique_lock<std::mutex> lock_instance(const Kokkos::Serial& exec) {
  return lock_unless_held(exec.impl_internal_space_instance()->m_instance_mutex);
}
#endif

#if defined(KOKKOS_ENABLE_OPENMP)
std::unique_lock<std::mutex> lock_instance(const Kokkos::OpenMP& exec) {
  auto& instance = *exec.impl_internal_space_instance();
  if (omp_get_level() > instance.get_level()) return {};
  return lock_unless_held(instance.m_instance_mutex);
}
#endif

}  // namespace ksscan::impl
