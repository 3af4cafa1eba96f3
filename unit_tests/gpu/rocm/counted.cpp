// The kernels whose instructions tools/count_instructions.py counts, with a comment in the assembly
// at each place that says how often it runs.
#if defined(__HIP_DEVICE_COMPILE__)
#define KSSCAN_IMPL_RUNS(in_line, in_rows) \
  asm volatile("; runs %0 %1" ::"n"(+(in_line)), "n"(+(in_rows)))
#endif

#include <ksscan/impl_gpu/path.hpp>

namespace ksscan::impl {

// The input that a ticket stands for.
template <class P, class Agent = gpu::RowAgent<vendor::Tuning, P, gpu::Scans::own_rows>>
[[gnu::used]] __device__ int tile_bytes = Agent::threads * Agent::items * Agent::read_bytes;

template <class... Agent>
void launch_each(const auto& problem, const gpu::Queue& queue) {
  (gpu::launch(Agent{Agent::make(problem, Agent::tiling_of(problem), {})}, queue, {}), ...);
}

template <class P>
void launch_rows(const P& problem, const gpu::Queue& queue) {
  using Tuning = vendor::Tuning;
  static_cast<void>(&tile_bytes<P>);
  launch_each<gpu::RowAgent<Tuning, P, gpu::Scans::shared_rows>,
              gpu::RowAgent<Tuning, P, gpu::Scans::own_rows>>(problem, queue);
}

using Terms = Source<Affine<float>, Array<const float>, float>;
using Recurrence = Problem<RecurrenceSource<Terms, Array<const float>>,
                           Sink<Affine<float>, Array<float>, float>, Recur, Library>;

template void launch_rows(const ArrayProblem<float, Plus>&, const gpu::Queue&);
template void launch_rows(const ArrayProblem<BFloat16, Plus>&, const gpu::Queue&);
template void launch_rows(const Recurrence&, const gpu::Queue&);

}  // namespace ksscan::impl
