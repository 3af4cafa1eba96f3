// The Agent of kernel.hpp for a `parallel_scan`.
//
// A body's final call usually reads its input again, and no such load can pass the stores of the
// call before. So many threads make few calls each, and tiles are small enough to stay in L2. That
// leaves few instructions for a tile, which is scanned in one step, before its look-back.
#pragma once

#include "scan_agent.hpp"

namespace ksscan::impl::gpu {

template <class Tuning, class P>
struct BodyAgent : ScanAgent<Tuning, P, Tuning::threads, Scans::rows> {
  using Base = ScanAgent<Tuning, P, Tuning::threads, Scans::rows>;
  using Base::problem, Base::tiling, Base::threads, Base::items, typename Base::Job;
  using Acc = typename P::Acc;
  using Pending = Absent;

  // Repeats the other calls for a tile that is due. Their loads overlap those of the next tile, and
  // keep its input in L2 for the final calls. Only a use of their results makes them happen.
  __device__ __forceinline__ void prefetch(const Job& due, volatile std::byte* buffer) const {
    if (sizeof(Acc) > 8 || due.tile.span < threads * items) return;
    const Index first = due.tile.first + thread_index();
    unsigned bits = 0;
#pragma unroll
    for (int k = 0; k < threads * items; k += threads)
      bits ^= Words<Acc>::of(problem.source.memory.load(first + k)).word[0];
    buffer[thread_index() * sizeof(Acc)] = static_cast<std::byte>(bits);  // the thread's next slot
  }

  // Leaves each element's exclusive prefix within the tile in its slot. The identity is never a
  // later operand, as a `join` may keep just that.
  __device__ __forceinline__ Pending start(const Job& job, Pending /*previous*/, std::byte* buffer,
                                           std::byte* /*spare*/) const {
    Acc* const own = reinterpret_cast<Acc*>(buffer) + thread_index() * tiling.items.value();
    const int count = this->rows_of(job.tile, this->coord());
    Acc prefix = problem.seed(0);
    Uninitialized<Acc, items> sums;
    sums[0] = count > 0 ? own[0] : prefix;
#pragma unroll
    for (int k = 1; k < items; ++k)
      sums[k] = k < count ? combine(problem.op, sums[k - 1], own[k]) : sums[k - 1];
    constexpr bool any_operands = BuiltInNumeric<typename P::Op, Acc>;
    this->publish(job.tile,
                  scan_block<threads, any_operands>(problem.op, sums[items - 1], threads, prefix));
    if (thread_index() == 0) prefix = problem.seed(0);
#pragma unroll
    for (int k = 0; k < items; ++k) {
      if (k < count) own[k] = k > 0 ? combine(problem.op, prefix, sums[k - 1]) : prefix;
    }
    return {};
  }

  __device__ __forceinline__ void finish(const Job& job, Pending /*pending*/, std::byte* buffer,
                                         std::byte* /*spare*/, const auto& waited) const {
    this->fold_predecessors(job);
    __syncthreads();
    waited();
    const Acc carry = this->carry_of(job, problem.seed(0));
    const Index first = job.tile.first + thread_index();
    const Acc* const own = reinterpret_cast<const Acc*>(buffer) + thread_index();
    const auto before = [&](int k) {
      return k == 0 && thread_index() == 0 ? carry : combine(problem.op, carry, own[k]);
    };
    const auto& calls = problem.sink.memory;
    if (job.tile.span == threads * items && job.tile.part + 1 < tiling.parts.value()) {
#pragma unroll
      for (int k = 0; k < threads * items; k += threads) calls.call_final(first + k, before(k));
    } else {
#pragma unroll 1
      for (int k = 0; k < job.tile.span - thread_index(); k += threads)
        calls.store(first + k, before(k));
    }
  }
};

}  // namespace ksscan::impl::gpu
