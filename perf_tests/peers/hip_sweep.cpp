// ksscan's sums with other tuning values than those in src/impl_hip/tuning.hpp. Each candidate is
// entered under the values that it changes.
#include <ksscan/ksscan.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

#include "harness/task.hpp"

namespace bench {
namespace {

namespace impl = ksscan::impl;
using Shipped = impl::vendor::Tuning;
using std::to_string;

template <int block, int bytes>
struct Tile : Shipped {
  static constexpr int threads = block;
  static constexpr int light_threads = block;
  static constexpr int bytes_per_thread = bytes;
  static constexpr int min_blocks = 1;  // large tiles must not spill
  static std::string name() { return to_string(block) + 'x' + to_string(bytes); }
};

struct OtherHint : Shipped {
  static constexpr bool nontemporal_loads = !Shipped::nontemporal_loads;
  static std::string name() { return "nontemporal_loads=" + to_string(nontemporal_loads); }
};

template <int value>
struct MinBlocks : Shipped {
  static constexpr int min_blocks = value;
  static std::string name() { return "min_blocks=" + to_string(value); }
};

template <int value>
struct RadixBits : Shipped {
  static constexpr int radix_bits = value;
  static std::string name() { return "radix_bits=" + to_string(value); }
};

template <int value>
struct UnsharedChains : Shipped {
  static constexpr int unshared_chains = value;
  static std::string name() { return "unshared_chains=" + to_string(value); }
};

template <class T>
impl::ArrayProblem<T, ksscan::Plus> problem_of(const Lines<T>& job) {
  const auto [outer, length, inner] = job.shape;
  impl::ScanOperands operands;
  const Unmanaged<const T***> in(job.in, outer, length, inner), out(job.out, outer, length, inner);
  operands.in = impl::describe("in", in);
  operands.out = impl::describe("out", out);
  operands.axis = 1;
  operands.reverse = job.reverse;
  const impl::ScanGeometry arranged = impl::arrange({"sweep"}, operands);
  return {arranged.shape, {{job.in, arranged.in}}, {{job.out, arranged.out}, job.exclusive}, {}};
}

template <class Tuning, class Problem>
void enter_candidate(Race& race, const Problem& problem) {
  const impl::TunedGpuPath<Tuning> path{impl::Backend<Exec>::executor(Exec())};
  const auto plan = path.plan(problem);
  const std::size_t bytes = plan.scratch_bytes;
  const Kokkos::View<std::byte*> memory("bench::scratch", bytes + impl::scratch_alignment);
  race.add(Tuning::name(), [=, epoch = std::uint32_t{0}]() mutable {
    path.run(problem, plan, {impl::align_scratch(memory.data()), bytes, ++epoch});
  });
}

template <class... Candidates>
struct PassStride {
  template <impl::OneOf<float, double, ksscan::BFloat16> T>
  static void enter(Race& race, const Lines<T>& job) {
    (enter_candidate<Candidates>(race, problem_of(job)), ...);
  }
};

// The tiles include each architecture's, and rocPRIM's for float: 128x52, 256x92 and 256x20.
const Entrant<PassStride<Tile<64, 92>, Tile<128, 28>, Tile<128, 52>, Tile<128, 92>, Tile<256, 20>,
                         Tile<256, 28>, Tile<256, 44>, Tile<256, 60>, Tile<256, 92>, Tile<512, 20>,
                         Tile<512, 44>, OtherHint, MinBlocks<Shipped::min_blocks + 1>, RadixBits<4>,
                         UnsharedChains<Shipped::unshared_chains / 4>,
                         UnsharedChains<Shipped::unshared_chains * 4>>>
    pass;

}  // namespace
}  // namespace bench
