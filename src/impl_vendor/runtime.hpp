// The host's calls that CUDA and HIP have in common, but for their prefix.
#pragma once

#include <Kokkos_Core.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

#include "../problem/path_plan.hpp"

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#define KSSCAN_IMPL_API(name) hip##name
#define KSSCAN_IMPL_LOCKS(name) desul::Impl::HIP_SPACE_ATOMIC_LOCKS_##name
#define KSSCAN_IMPL_COPY_LOCKS desul::ensure_hip_lock_arrays_on_device
#else
#include <cuda_runtime.h>
#define KSSCAN_IMPL_API(name) cuda##name
#define KSSCAN_IMPL_LOCKS(name) desul::Impl::CUDA_SPACE_ATOMIC_LOCKS_##name
#define KSSCAN_IMPL_COPY_LOCKS desul::ensure_cuda_lock_arrays_on_device
#endif

namespace ksscan::impl::vendor {

using Stream = KSSCAN_IMPL_API(Stream_t);

inline void check(KSSCAN_IMPL_API(Error_t) status, const char* action) {
  if (status == KSSCAN_IMPL_API(Success)) return;
  static_cast<void>(KSSCAN_IMPL_API(GetLastError)());  // so that the next call does not report it
  throw LaunchError(std::string(action) + " failed: " + KSSCAN_IMPL_API(GetErrorString)(status));
}

inline bool is_per_thread(Stream stream) { return stream == KSSCAN_IMPL_API(StreamPerThread); }

inline bool capturing(Stream stream) {
  auto status = KSSCAN_IMPL_API(StreamCaptureStatusNone);
  return KSSCAN_IMPL_API(StreamIsCapturing)(stream, &status) == KSSCAN_IMPL_API(Success) &&
         status != KSSCAN_IMPL_API(StreamCaptureStatusNone);
}

inline int current_device() {
  int device = 0;
  check(KSSCAN_IMPL_API(GetDevice)(&device), "asking for the device");
  return device;
}

// cudaSetDevice would also replace a context of the caller's own with the device's primary one.
inline void use_device(int device) {
  if (current_device() != device) check(KSSCAN_IMPL_API(SetDevice)(device), "selecting the device");
}

inline int device_attribute(int device, auto attribute) {
  int value = 0;
  check(KSSCAN_IMPL_API(DeviceGetAttribute)(&value, attribute, device), "asking about the device");
  return value;
}

// What the launches of a kernel need to know. It holds in any context of a device.
struct alignas(8) Prepared {
  int resident;                 // blocks; a context with fewer multiprocessors only has a surplus
  std::uint16_t default_bytes;  // the dynamic shared memory that needs no `allow_shared`
  bool early;                   // whether it may start while the kernel before it is finishing
};

// On each multiprocessor, with that much dynamic shared memory each.
inline int resident_blocks(const void* kernel, int threads, std::size_t bytes) {
  int count = 0;
  check(KSSCAN_IMPL_API(OccupancyMaxActiveBlocksPerMultiprocessor)(&count, kernel, threads, bytes),
        "asking for the occupancy");
  return count > 0 ? count : 1;
}

// Kokkos's atomics on types over 8 bytes take locks, from arrays whose addresses each source file
// must copy to the device for its own kernels. Hence this is static.
[[maybe_unused]] static void prepare_atomics(Stream stream) {
  static std::atomic<bool> done = false;
  if (done) return;
  if (!capturing(stream)) {
    KSSCAN_IMPL_COPY_LOCKS();
    done = true;
    return;
  }
  // desul's own copy would invalidate the capture, so the graph gets one.
  const auto copy = [&](std::int32_t*& symbol, std::int32_t*& address) {
    check(KSSCAN_IMPL_API(MemcpyToSymbolAsync)(symbol, &address, sizeof address, 0,
                                               KSSCAN_IMPL_API(MemcpyHostToDevice), stream),
          "setting up atomics");
  };
  copy(KSSCAN_IMPL_LOCKS(DEVICE), KSSCAN_IMPL_LOCKS(DEVICE_h));
  copy(KSSCAN_IMPL_LOCKS(NODE), KSSCAN_IMPL_LOCKS(NODE_h));
}

inline void clear(void* data, std::size_t bytes, Stream stream) {
  check(KSSCAN_IMPL_API(MemsetAsync)(data, 0, bytes, stream), "clearing scratch");
}

}  // namespace ksscan::impl::vendor
