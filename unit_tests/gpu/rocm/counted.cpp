// The kernels whose instructions tools/count_instructions.py counts. Compiled for the device, this
// gives their assembly. Compiled for the host, it prints a line of JSON with each one's launch.
#include <ksscan/impl_gpu/path.hpp>

#include <cstdio>

namespace ksscan::impl {
namespace {

using Tuning = vendor::Tuning;
using Floats = ArrayProblem<float, Plus>;
using Terms = Source<Affine<float>, Array<const float>, float>;
using Recurrence = Problem<RecurrenceSource<Terms, Array<const float>>,
                           Sink<Affine<float>, Array<float>, float>, Recur, Library>;

// The tool knows each array by the upper bits of its address.
enum class Region : unsigned char { in = 1, factors, out, scratch };

template <class T>
T* address_of(Region region) {
  return reinterpret_cast<T*>(static_cast<std::uintptr_t>(region) << 40);
}

// Of 2^28 elements. Its lines are columns if their `step` is over 1.
template <class P>
P problem_of(Index length, Index step) {
  const Index lines = (Index{1} << 28) / length;
  const Layout layout{.step = step, .stride = {step > 1 ? 1 : length}};
  P problem{};
  problem.shape = {.length = length, .lines = lines, .batch_rank = lines > 1, .extent = {lines}};
  problem.source.common_seed = seed_value<typename P::Op, typename P::Acc, false>();
  problem.source.memory = {address_of<const typename P::In>(Region::in), layout};
  problem.sink.memory = {address_of<typename P::Out>(Region::out), layout};
  if constexpr (OneOf<P, Recurrence>)
    problem.source.factors = {address_of<const float>(Region::factors), layout};
  return problem;
}

template <class Agent, class P = decltype(Agent::problem)>
void describe(const char* name, Index length, Index step = 1) {
  constexpr int blocks = 600;
  const P problem = problem_of<P>(length, step);
  const gpu::Tiling tiling = Agent::tiling_of(problem);
  const Scratch scratch{address_of<std::byte>(Region::scratch), Agent::scratch_bytes(tiling)};
  Agent agent{Agent::make(problem, tiling, scratch)};
  agent.tile_counter = {tiling.shared ? scratch.data : nullptr, tiling.tiles, blocks};
#if defined(__HIP_DEVICE_COMPILE__)
  gpu::launch<Agent>(problem, tiling, {}, scratch);
#endif
  std::printf(R"({"name": "%s", "length": %td, "step": %td, "item_bytes": %d, "arrays_read": %d, )"
              R"("tile_items": %d, "blocks": %d, "dynamic_lds": %d, "tag": %u, )"
              R"("argument": ")",
              name, length, step, Agent::in_bytes, Agent::read_bytes / Agent::in_bytes,
              tiling.lines * tiling.span.value(), blocks,
              Agent::spare_bytes + Agent::buffer_bytes + gpu::second_buffer_bytes<Agent>,
              gpu::first_tag(scratch));
  for (std::size_t k = 0; k < sizeof agent; ++k)
    std::printf("%02x", reinterpret_cast<const unsigned char*>(&agent)[k]);
  std::puts("\"}");
}

template <class P>
void describe_rows(const char* line, const char* rows) {
  describe<gpu::RowAgent<Tuning, P, gpu::Scans::shared_rows>>(line, Index{1} << 28);
  describe<gpu::RowAgent<Tuning, P, gpu::Scans::own_rows>>(rows, 128);
}

}  // namespace
}  // namespace ksscan::impl

// The host's half has no code object to register, and so needs no HIP runtime.
extern "C" void* __hipRegisterFatBinary() { return nullptr; }
extern "C" void __hipRegisterVar() {}
extern "C" void __hipUnregisterFatBinary() {}

int main() {
  using namespace ksscan::impl;
  describe_rows<Floats>("float sum, line", "float sum, rows");
  describe_rows<ArrayProblem<ksscan::BFloat16, ksscan::Plus>>("bf16 sum, line", "bf16 sum, rows");
  describe_rows<Recurrence>("float recurrence, line", "float recurrence, rows");
  describe<gpu::ScanAgent<Tuning, Floats, Tuning::threads, gpu::Scans::any>>("float sum, columns",
                                                                             1 << 21, 128);
}
