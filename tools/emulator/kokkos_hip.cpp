// The compiled half of Kokkos's HIP back end, which a host-only Kokkos lacks. Its kernels and
// launch logic are in headers, and run as they are. This file follows Kokkos's internal
// declarations.
#define KOKKOS_IMPL_PUBLIC_INCLUDE
#include <Kokkos_Core.hpp>
#include <impl/Kokkos_ExecSpaceManager.hpp>
#include <impl/Kokkos_SharedAlloc_timpl.hpp>

#include <ostream>
#include <string>

#include "emulator.hpp"

static_assert(KOKKOS_VERSION_MAJOR == 5 && KOKKOS_VERSION_MINOR >= 2,
              "the emulator stands in for the HIP back end of Kokkos 5.2");

std::int32_t* desul::Impl::HIP_SPACE_ATOMIC_LOCKS_DEVICE_h = nullptr;
std::int32_t* desul::Impl::HIP_SPACE_ATOMIC_LOCKS_NODE_h = nullptr;

namespace Kokkos {
namespace {

using Impl::HIPInternal;
namespace tools = Tools::Experimental;

void check(hipError_t status) { KOKKOS_IMPL_HIP_SAFE_CALL(status); }

template <class T>
T* allocate_bytes(std::size_t bytes) {
  void* data = nullptr;
  check(hipMalloc(&data, bytes));
  return static_cast<T*>(data);
}

template <class T>
T* allocate_zeros(std::size_t bytes) {
  T* const data = allocate_bytes<T>(bytes);
  std::memset(data, 0, bytes);
  return data;
}

// Replaces `data` with zeros if it has fewer than `wanted` bytes.
template <class T, class Size>
T* grow(T*& data, Size& bytes, Size wanted) {
  if (wanted <= bytes) return data;
  if (data != nullptr) check(hipFree(data));
  bytes = wanted;
  return data = allocate_zeros<T>(bytes);
}

void* allocate_in(const char* space, const char* label, std::size_t bytes, std::size_t logical) {
  constexpr std::size_t unit = Impl::MEMORY_ALIGNMENT;
  void* data = nullptr;
  if (hipMalloc(&data, (bytes + unit - 1) / unit * unit) != hipSuccess) {
    static_cast<void>(hipGetLastError());
    Impl::throw_bad_alloc(space, bytes, label);
  }
  Tools::allocateData(Tools::make_space_handle(space), label, data, logical > 0 ? logical : bytes);
  return data;
}

void deallocate_in(const char* space, const char* label, void* data, std::size_t bytes,
                   std::size_t logical) {
  Tools::deallocateData(Tools::make_space_handle(space), label, data,
                        logical > 0 ? logical : bytes);
  if (!emulator::frees_asynchronously) return check(hipFree(data));
  check(hipFreeAsync(data, HIPInternal::default_instance->m_stream));
  check(hipDeviceSynchronize());
}

[[maybe_unused]] const int registered = Impl::initialize_space_factory<HIP>("150_HIP");

}  // namespace

// Errors and copies.

void Impl::hip_internal_error_throw(hipError_t error, const char* name, const char*, int) {
  throw_runtime_exception(name + (" failed with HIP error " + std::to_string(error)));
}

void Impl::hip_internal_error_abort(hipError_t error, const char* name, const char*, int) {
  host_abort((name + (" failed with HIP error " + std::to_string(error))).c_str());
}

void Impl::DeepCopyHIP(void* to, const void* from, std::size_t bytes) {
  check(hipMemcpy(to, from, bytes, hipMemcpyDefault));
}

void Impl::DeepCopyAsyncHIP(const HIP& exec, void* to, const void* from, std::size_t bytes) {
  check(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, exec.hip_stream()));
}

void Impl::DeepCopyAsyncHIP(void* to, const void* from, std::size_t bytes) {
  DeepCopyHIP(to, from, bytes);
}

// The memory spaces.

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define KSSCAN_DEFINE_SPACE(Space)                                                            \
  Space::Space() : Space(0, nullptr) {}                                                       \
  Space::Space(int device, hipStream_t stream) : m_device(device), m_stream(stream) {}        \
  void* Space::allocate(size_t bytes) const { return allocate("[unlabeled]", bytes); }        \
  void* Space::allocate(const char* label, size_t bytes, size_t logical) const {              \
    return allocate_in(name(), label, bytes, logical);                                        \
  }                                                                                           \
  void Space::deallocate(void* data, size_t bytes) const {                                    \
    deallocate("[unlabeled]", data, bytes);                                                   \
  }                                                                                           \
  void Space::deallocate(const char* label, void* data, size_t bytes, size_t logical) const { \
    deallocate_in(name(), label, data, bytes, logical);                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

KSSCAN_DEFINE_SPACE(HIPSpace)
KSSCAN_DEFINE_SPACE(HIPHostPinnedSpace)
KSSCAN_DEFINE_SPACE(HIPManagedSpace)

void* HIPSpace::allocate(const HIP&, size_t bytes) const { return allocate(bytes); }

void* HIPSpace::allocate(const HIP&, const char* label, size_t bytes, size_t logical) const {
  return allocate(label, bytes, logical);
}

// An instance.

int HIPInternal::m_maxThreadsPerSM = 0;
hipDeviceProp_t HIPInternal::m_deviceProp;
std::mutex HIPInternal::scratchFunctorMutex;
Impl::HostSharedPtr<HIPInternal> HIPInternal::default_instance;
std::map<int, unsigned long*> HIPInternal::constantMemHostStaging;
std::map<int, Impl::SharedResourceLock> HIPInternal::constantMemReusable;

HIPInternal::HIPInternal(hipStream_t stream) : m_hipDev(0), m_stream(stream) {
  m_num_scratch_locks = concurrency();
  m_scratch_locks = allocate_zeros<std::int32_t>(m_num_scratch_locks * sizeof(std::int32_t));
}

HIPInternal::~HIPInternal() {
  fence("Kokkos::HIPInternal::finalize: fence on finalization");
  for (void* data : m_team_scratch_ptr) check(hipFree(data));
  for (void* data : {m_scratchSpace, m_scratchFlags, m_scratchFunctor}) check(hipFree(data));
  check(hipFree(m_scratch_locks));
}

int HIPInternal::concurrency() { return m_maxThreadsPerSM * m_deviceProp.multiProcessorCount; }
int HIPInternal::verify_is_initialized(const char*) const { return 1; }
uint32_t HIPInternal::impl_get_instance_id() const noexcept { return m_instance_id; }

void HIPInternal::fence() const { fence("Kokkos::HIPInternal::fence: Unnamed Internal Fence"); }

void HIPInternal::fence(const std::string& name) const {
  tools::Impl::profile_fence_event<HIP>(name, tools::Impl::DirectFenceIDHandle{m_instance_id},
                                        [&] { check(hipStreamSynchronize(m_stream)); });
}

HIP::size_type* HIPInternal::scratch_space(std::size_t bytes) {
  return grow(m_scratchSpace, m_scratchSpaceCount, bytes);
}

HIP::size_type* HIPInternal::scratch_flags(std::size_t bytes) {
  return grow(m_scratchFlags, m_scratchFlagsCount, bytes);
}

HIP::size_type* Impl::hip_internal_scratch_space(const HIP& exec, std::size_t bytes) {
  return exec.impl_internal_space_instance()->scratch_space(bytes);
}

HIP::size_type* Impl::hip_internal_scratch_flags(const HIP& exec, std::size_t bytes) {
  return exec.impl_internal_space_instance()->scratch_flags(bytes);
}

HIP::size_type* HIPInternal::stage_functor_for_execution(const void* functor,
                                                         std::size_t bytes) const {
  grow(m_scratchFunctor, m_scratchFunctorSize, bytes);
  check(hipMemcpyAsync(m_scratchFunctor, functor, bytes, hipMemcpyDefault, m_stream));
  return m_scratchFunctor;
}

int HIPInternal::acquire_team_scratch_space() {
  int slot = 0;
  while (m_team_scratch_pool[slot].exchange(1) != 0) slot = (slot + 1) % m_n_team_scratch;
  return slot;
}

void* HIPInternal::resize_team_scratch_space(int slot, std::int64_t bytes, bool) {
  return grow(m_team_scratch_ptr[slot], m_team_scratch_current_size[slot], bytes);
}

void HIPInternal::release_team_scratch_space(int slot) { m_team_scratch_pool[slot] = 0; }

// The execution space.

HIP::HIP() : m_space_instance(HIPInternal::default_instance) {
  if (!m_space_instance) Impl::host_abort("Kokkos::HIP is used while Kokkos is not initialised");
}

HIP::HIP(hipStream_t stream, Impl::ManageStream) : m_space_instance(new HIPInternal(stream)) {}

HIP::~HIP() = default;

void HIP::impl_initialize(const InitializationSettings&) {
  check(hipGetDeviceProperties(&HIPInternal::m_deviceProp, 0));
  HIPInternal::m_maxThreadsPerSM = HIPInternal::m_deviceProp.maxThreadsPerMultiProcessor;
  HIPInternal::constantMemHostStaging[0] =
      allocate_bytes<unsigned long>(Impl::HIPTraits::ConstantMemoryUsage);
  HIPInternal::constantMemReusable[0].initialize();

  constexpr std::size_t lock_bytes = (HIP_SPACE_ATOMIC_MASK + 1) * sizeof(std::int32_t);
  desul::Impl::HIP_SPACE_ATOMIC_LOCKS_DEVICE_h = allocate_zeros<std::int32_t>(lock_bytes);
  desul::Impl::HIP_SPACE_ATOMIC_LOCKS_NODE_h = allocate_zeros<std::int32_t>(lock_bytes);

  hipStream_t stream = nullptr;
  check(hipStreamCreate(&stream));
  HIPInternal::default_instance = Impl::HostSharedPtr(new HIPInternal(stream));
}

void HIP::impl_finalize() { HIPInternal::default_instance = nullptr; }

void HIP::impl_static_fence(const std::string& name) {
  tools::Impl::profile_fence_event<HIP>(
      name, tools::SpecialSynchronizationCases::GlobalDeviceSynchronization,
      [] { check(hipDeviceSynchronize()); });
}

void HIP::fence(const std::string& name) const { m_space_instance->fence(name); }
hipStream_t HIP::hip_stream() const { return m_space_instance->m_stream; }
int HIP::hip_device() const { return m_space_instance->m_hipDev; }
const hipDeviceProp_t& HIP::hip_device_prop() { return HIPInternal::m_deviceProp; }
int HIP::concurrency() const { return HIPInternal::concurrency(); }
const char* HIP::name() { return "HIP"; }
uint32_t HIP::impl_instance_id() const noexcept { return m_space_instance->m_instance_id; }

void HIP::print_configuration(std::ostream& stream, bool) const {
  stream << "Kokkos::HIP on " << hip_device_prop().name << " for " << hip_device_prop().gcnArchName
         << '\n';
}

}  // namespace Kokkos

KOKKOS_IMPL_HOST_INACCESSIBLE_SHARED_ALLOCATION_RECORD_EXPLICIT_INSTANTIATION(Kokkos::HIPSpace);
KOKKOS_IMPL_SHARED_ALLOCATION_RECORD_EXPLICIT_INSTANTIATION(Kokkos::HIPHostPinnedSpace);
KOKKOS_IMPL_SHARED_ALLOCATION_RECORD_EXPLICIT_INSTANTIATION(Kokkos::HIPManagedSpace);
