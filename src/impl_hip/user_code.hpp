// What a kernel needs from HIP to run a user's functions as Kokkos would.
#pragma once

#include <Kokkos_Core.hpp>

#include <atomic>
#include <cstddef>

#include "vendor.hpp"

namespace ksscan::impl::vendor {

inline constexpr std::size_t max_argument_bytes = 4096;

// Kokkos's atomics on types over 8 bytes take locks, from arrays whose addresses each source file
// must copy to the device for its own kernels. Hence this is static.
[[maybe_unused]] static void prepare_atomics(Stream stream) {
  static std::atomic<bool> done = false;
  if (done) return;
  if (!capturing(stream)) {
    desul::ensure_hip_lock_arrays_on_device();
    done = true;
    return;
  }
  // desul's own copy would invalidate the capture, so the graph gets one.
  const auto copy = [&](std::int32_t*& symbol, std::int32_t*& address) {
    check(
        hipMemcpyToSymbolAsync(symbol, &address, sizeof address, 0, hipMemcpyHostToDevice, stream),
        "setting up atomics");
  };
  using namespace desul::Impl;
  copy(HIP_SPACE_ATOMIC_LOCKS_DEVICE, HIP_SPACE_ATOMIC_LOCKS_DEVICE_h);
  copy(HIP_SPACE_ATOMIC_LOCKS_NODE, HIP_SPACE_ATOMIC_LOCKS_NODE_h);
}

}  // namespace ksscan::impl::vendor
