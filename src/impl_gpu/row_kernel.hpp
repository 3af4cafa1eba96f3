// The kernel for contiguous lines and rows, whose tiles wait in registers.
//
// A block loads its next tile before it scans the current one, so loads are in flight while it
// computes. Shared memory holds only the tile at hand, to turn packets into consecutive items.
#pragma once

#include <cstddef>

#include "../base/bits.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// A block takes each of its chains from end to end.
template <class Agent>
__device__ __forceinline__ void scan_own_rows(const Agent& agent, std::byte* buffer) {
  const int parts = agent.tiling.parts.value();
  const int others = (static_cast<int>(gridDim.x) - 1) * parts;
  auto pending = placeholder<typename Agent::Pending>();
  typename Agent::Registers arriving{};
  auto coming = agent.load(static_cast<int>(blockIdx.x) * parts, arriving);
  vendor::await_loads();
  while (coming.tile.chain < agent.tiling.chains) {
    const auto job = coming;
    vendor::reread(agent).deposit(job, arriving, buffer);
    coming = vendor::reread(agent).load(job.number + 1 + (job.tile.part + 1 < parts ? 0 : others),
                                        arriving);
    pending = vendor::reread(agent).start(job, pending, buffer, buffer + Agent::spare_offset);
    vendor::reread(agent).finish(job, pending, buffer, true);
  }
}

// A block also keeps the tile whose look-back is due. kernel.hpp explains the order of the steps.
template <class Agent>
__device__ __forceinline__ void scan_shared_rows(const Agent& agent, std::byte* buffer) {
  __shared__ int ticket;
  const bool claims = thread_index() == Agent::threads - 1;  // its wave looks back least
  if (claims) ticket = agent.tile_counter.first_tile();
  __syncthreads();
  auto pending = placeholder<typename Agent::Pending>();
  typename Agent::Registers arriving{};
  auto waiting = arriving;
  auto fresh = agent.load(vendor::uniform(ticket), arriving);
  auto due = fresh;
  if (fresh.tile.chain >= agent.tiling.chains) return;
  vendor::await_loads();
  for (bool any_due = false, more = true; more; any_due = true) {
    more = fresh.tile.chain < agent.tiling.chains;
    auto started = pending;
    if (more) {
      vendor::reread(agent).deposit(fresh, arriving, buffer);
      started = vendor::reread(agent).start(fresh, pending, buffer, buffer + Agent::spare_offset);
    }
    if (any_due) vendor::reread(agent).fold_predecessors(due);
    __syncthreads();
    if (claims && more) ticket = agent.tile_counter.next_tile(fresh.number);
    vendor::reread(agent).deposit(due, waiting, buffer);
    waiting = arriving;
    const auto coming = vendor::reread(agent).load(vendor::uniform(ticket), arriving);
    vendor::reread(agent).finish(due, pending, buffer, any_due);
    due = fresh;
    fresh = coming;
    pending = started;
  }
}

template <class Agent>
static __global__ __launch_bounds__(Agent::threads, min_blocks_of<Agent>) void scan_rows(
    KSSCAN_IMPL_KERNEL_ARGUMENT Agent agent) {
  __shared__ Uninitialized<vendor::Packet, (Agent::spare_offset + Agent::Size::spare_bytes) / 16>
      storage;
  vendor::await_earlier_work();
  if constexpr (Agent::shared) scan_shared_rows(agent, reinterpret_cast<std::byte*>(storage.bytes));
  else scan_own_rows(agent, reinterpret_cast<std::byte*>(storage.bytes));
}

}  // namespace ksscan::impl::gpu
