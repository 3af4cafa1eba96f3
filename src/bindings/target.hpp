// The threads or the stream that a Target names.
#pragma once

#include <Kokkos_Macros.hpp>

#include <algorithm>

#include "../impl_host/schedule/workers.hpp"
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

template <class Functor>
struct IndexLoop {
  Functor functor;
  Index count;
};

template <class Functor>
static __global__ void run_loop(const IndexLoop<Functor> loop) {
  const Index threads = Index{gridDim.x} * blockDim.x;
  for (Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x; i < loop.count; i += threads) {
    loop.functor(i);
  }
}

// Calls functor(i) for each i below `count`. It needs no initialised Kokkos.
template <class Functor>
static void loop_on_gpu(const gpu::Queue& queue, Index count, const Functor& functor) {
  if (count == 0) return;
  constexpr int threads = 256;
  const auto blocks = static_cast<unsigned>(std::min<Index>((count - 1) / threads + 1, 1 << 14));
  IndexLoop<Functor> loop{functor, count};
  vendor::launch(reinterpret_cast<const void*>(run_loop<Functor>), blocks, threads, 0, false,
                 queue.stream, &loop);
}

// Stands for an execution space in a generic path.
struct GpuLoops {
  gpu::Queue queue;

  static int concurrency() { return 1 << 18; }  // about the threads of a large GPU
};

template <class Functor>
void for_each_index(const char* /*label*/, const GpuLoops& loops, Index count,
                    const Functor& functor) {
  loop_on_gpu(loops.queue, count, functor);
}
#endif

}  // namespace ksscan::impl
