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
  static constexpr int threads = 256;
  static constexpr int min_blocks = 1;

  Functor functor;
  Index count;

  __device__ __forceinline__ void operator()() const {
    const Index first = Index{blockIdx.x} * threads + threadIdx.x;
    for (Index i = first; i < count; i += Index{gridDim.x} * threads) functor(i);
  }
};
#endif

// Stands for an execution space in a generic path, but needs no initialised Kokkos.
struct Loops {
  Target target;
  Index grain = 16384;  // up to this many indices are not worth the host's threads

  int concurrency() const {  // a large GPU has about this many threads
    return target.backend == KSSCAN_HOST ? workers_of(target).count : 1 << 18;
  }
};

template <class Functor>
void loop_on_host(const Loops& loops, Index count, const Functor& functor) {
  auto work = [&](int rank, int size) {
    for (Index i = count * rank / size; i < count * (rank + 1) / size; ++i) functor(i);
  };
  const host::Workers workers = workers_of(loops.target);
  if (workers.count == 1 || count <= loops.grain) return work(0, 1);
  const auto job = [](void* context, int rank, int size) {
    (*static_cast<decltype(work)*>(context))(rank, size);
  };
  workers.launch(workers.count, job, &work);
}

template <class Functor>
void for_each_index(const char* /*label*/, const Loops& loops, Index count,
                    const Functor& functor) {
  if (count == 0) return;
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  if (loops.target.backend != KSSCAN_HOST) {
    const IndexLoop<Functor> loop{functor, count};
    const Index blocks = std::min<Index>(divide_up<Index>(count, loop.threads), 1 << 14);
    return gpu::launch_grid<Library>(queue_of(loops.target), blocks, loop);
  }
#endif
  loop_on_host(loops, count, functor);
}

}  // namespace ksscan::impl
