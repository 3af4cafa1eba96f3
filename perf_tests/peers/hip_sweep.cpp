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

template <int block, int bytes, int row_bytes>
struct Tile : Shipped {
  static constexpr int threads = block;
  static constexpr int light_threads = block;
  static constexpr int bytes_per_thread = bytes;
  static constexpr int min_blocks = 1;  // large tiles must not spill
  static constexpr int row_threads = block;
  static constexpr int row_bytes_per_thread = row_bytes;
  static std::string name() {
    return to_string(block) + 'x' + to_string(bytes) + '/' + to_string(row_bytes);
  }
};

// A candidate that changes one value. Any member of the Tuning can be named.
#define CANDIDATE(Name, member, value)                                    \
  struct Name : Shipped {                                                 \
    static constexpr auto member = value;                                 \
    static std::string name() { return #member "=" + to_string(member); } \
  }

CANDIDATE(OtherHint, nontemporal_loads, !Shipped::nontemporal_loads);
CANDIDATE(MoreBlocks, min_blocks, Shipped::min_blocks + 1);
CANDIDATE(SmallRadix, radix_bits, 4);
CANDIDATE(FewerChains, unshared_chains, Shipped::unshared_chains / 4);
CANDIDATE(MoreChains, unshared_chains, Shipped::unshared_chains * 4);
CANDIDATE(SharedRows, row_chain_tiles, 6);
CANDIDATE(LongerBlocks, row_block_tiles, 12);
CANDIDATE(OtherKernel, rows_in_registers, !Shipped::rows_in_registers);
CANDIDATE(NarrowStrips, strip_columns, 16);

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

// The tiles include each architecture's.
const Entrant<
    PassStride<Tile<64, 92, 220>, Tile<128, 28, 108>, Tile<128, 52, 220>, Tile<128, 92, 156>,
               Tile<256, 20, 60>, Tile<256, 44, 108>, Tile<256, 108, 220>, Tile<512, 20, 60>,
               OtherHint, MoreBlocks, SmallRadix, FewerChains, MoreChains, SharedRows, LongerBlocks,
               OtherKernel, NarrowStrips>>
    pass;

}  // namespace
}  // namespace bench
