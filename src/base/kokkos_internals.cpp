#include "kokkos_internals.hpp"

#include <memory>
#include <utility>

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

thread_local const InstanceLock* innermost_lock = nullptr;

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

InstanceLock::InstanceLock(std::mutex* mutex) : outer_(std::exchange(innermost_lock, this)) {
  for (const InstanceLock* held = outer_; held != nullptr; held = held->outer_) {
    if (held->lock_.mutex() == mutex) return;
  }
  if (mutex != nullptr) lock_ = std::unique_lock(*mutex);
}

InstanceLock::~InstanceLock() { innermost_lock = outer_; }

#if defined(KOKKOS_ENABLE_SERIAL)
InstanceLock lock_instance(const Kokkos::Serial& exec) {
  return InstanceLock(&exec.impl_internal_space_instance()->m_instance_mutex);
}
#endif

#if defined(KOKKOS_ENABLE_OPENMP)
InstanceLock lock_instance(const Kokkos::OpenMP& exec) {
  auto& instance = *exec.impl_internal_space_instance();
  return InstanceLock(omp_get_level() > instance.get_level() ? nullptr
                                                             : &instance.m_instance_mutex);
}
#endif

}  // namespace ksscan::impl
