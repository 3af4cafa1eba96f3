// The threads or the stream that a Target names.
#pragma once

#include <Kokkos_Macros.hpp>

#include <algorithm>

#include "../impl_host/workers.hpp"
#include "request.hpp"

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#include "../impl_gpu/kernel.hpp"
#endif

namespace ksscan::impl {

inline host::Workers workers_of(const Target& target) {
  host::Workers workers = host::default_workers();
  if (target.threads > 0) workers.count = std::min(workers.count, target.threads);
  return workers;
}

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
inline gpu::Queue queue_of(const Target& target) {
  return {vendor::current_device(), static_cast<vendor::Stream>(target.stream)};
}
#endif

}  // namespace ksscan::impl
