// The tile scan kernel, and its launch.
//
// In a shared chain the kernel is software-pipelined. A block loads a tile and publishes its total,
// and only then scans and stores the tile that it loaded one iteration earlier. By then the totals
// before that tile have usually been published, so the look-back seldom waits, and the input is
// still read only once. Other chains need no look-back, and a tile is finished at once.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include "../problem/path_plan.hpp"
#include "../problem/problem.hpp"
#include "passed_carries.hpp"
#include "row_kernel.hpp"
#include "tile_counter.hpp"
#include "tiling.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

struct Queue {
  int device;
  vendor::Stream stream;
};

// The largest Problem that fits among a kernel's arguments, beside its tiling.
inline constexpr std::size_t max_problem_bytes = vendor::max_argument_bytes - 1024;

// Does what Kokkos does before it launches a kernel. Operators and transforms may use its atomics,
// which the library's own kernels do not: they must also run without an initialised Kokkos.
template <class P>
static void begin_launch(const Queue& queue) {
  vendor::use_device(queue.device);
  if constexpr (OneOf<typename P::Owner, ThisFile>) vendor::prepare_atomics(queue.stream);
}

// An Agent has a Tiling `tiling`, a TileCounter `tile_counter`, the constants used below, and these
// steps:
//   find_job      one thread computes what `fetch` needs to know of a tile
//   fetch         starts to load the tile into a buffer in shared memory
//   complete_job  meanwhile, that thread computes the rest
//   prepare_finish  meanwhile, in a shared chain, does what it can for the previous tile
//   await_carries  meanwhile, in a passing chain, gets the inclusive prefixes of the tile before
//   start         reduces the tile, publishes its total, and returns what `finish` needs
//   finish        looks back, calls `waited()`, and scans and stores the tile
// One without buffers may have `cannot_wait`. If that holds for a block's first tile, the block
// finishes each tile at once.
template <class Agent>
static __global__ __launch_bounds__(Agent::threads, min_blocks_of<Agent>) void scan_tiles(
    KSSCAN_IMPL_KERNEL_ARGUMENT Agent agent) {
  extern __shared__ __attribute__((aligned(64))) std::byte ksscan_shared[];
  __shared__ Uninitialized<typename Agent::Job, 3> jobs;  // the previous, current and next
  const auto buffer = [&](int which) {
    return ksscan_shared + Agent::spare_bytes + which * Agent::buffer_bytes;
  };
  const bool leader = thread_index() == 0;
  const int tiles = agent.tiling.tiles;
  const int shared = agent.tiling.shared ? 1 : 0;
  int lag = shared;

  vendor::await_earlier_work();
  int next = leader ? agent.tile_counter.first_tile() : 0;
  auto pending = placeholder<typename Agent::Pending>();
  for (int iteration = 0, place = 0;; ++iteration, place = place == 2 ? 0 : place + 1) {
    const int earlier = place == 0 ? 2 : place - 1;
    auto& fresh = jobs[place];
    if (leader) vendor::reread(agent).find_job(next, fresh);
    __syncthreads();

    const bool more = fresh.number < tiles;
    if (more) vendor::reread(agent).fetch(fresh, buffer(iteration & lag));
    if (more && leader) vendor::reread(agent).complete_job(fresh);
    if constexpr (requires { agent.prepare_finish(fresh); }) {
      if (lag && iteration > 0) vendor::reread(agent).prepare_finish(jobs[earlier]);
    }
    if constexpr (requires { agent.await_carries(fresh, pending); }) {
      if (more && agent.tiling.passes()) vendor::reread(agent).await_carries(fresh, pending);
    }
    vendor::await_staged();
    __syncthreads();

    auto due = pending;
    if (more)
      pending = vendor::reread(agent).start(fresh, pending, buffer(iteration & lag), ksscan_shared);
    if constexpr (requires { Agent::cannot_wait(fresh, pending); }) {
      if (more && iteration == 0 && Agent::cannot_wait(fresh, pending)) lag = 0;
    }
    if (!lag) due = pending;

    // Other blocks may wait for a tile as soon as it is claimed, so a block claims its next only
    // after its own look-back. Claiming before that costs a sixth of the speed.
    const auto claim_next = [&] {
      if (leader && more) next = agent.tile_counter.next_tile(fresh.number);
    };
    if (lag ? iteration > 0 : more) {
      vendor::reread(agent).finish(jobs[lag ? earlier : place], due,
                                   buffer((iteration - lag) & lag), ksscan_shared, claim_next);
    } else {
      claim_next();
    }
    if (!more || (!shared && agent.tile_counter.is_last(fresh.number, tiles))) return;
  }
}

// Static, like the kernel: each shared library has its own copy of a kernel, and must configure it.
template <class Agent>
static void launch(Agent agent, const Queue& queue, const Scratch& scratch) {
  const auto [device, stream] = queue;
  constexpr bool rows = requires { typename Agent::Registers; };
  const void* kernel = nullptr;
  if constexpr (rows) kernel = reinterpret_cast<const void*>(scan_rows<Agent>);
  else kernel = reinterpret_cast<const void*>(scan_tiles<Agent>);
  const int one_buffer = Agent::spare_bytes + Agent::buffer_bytes;
  const int two_buffers = one_buffer + Agent::buffer_bytes;
  static_assert(sizeof(Agent) <= vendor::max_argument_bytes);
  begin_launch<decltype(agent.problem)>(queue);

  static std::array<std::atomic<vendor::Prepared>, 64> prepared_on;
  auto& prepared = prepared_on.at(static_cast<std::size_t>(device));
  if (prepared.load().resident == 0)
    prepared = vendor::prepare(kernel, device, Agent::threads, two_buffers);
  const auto [resident, default_bytes, early] = prepared.load();

  Tiling& tiling = agent.tiling;
  if (tiling.passes() && scratch.bytes == 0) tiling.keep_chains_in_blocks();
  // Blocks that pass carries have one buffer, so up to twice as many are resident. More than a few
  // for each chain would only poll.
  int round = tiling.concurrent_chains.value();
  if constexpr (rows)
    round = std::min(round, std::max(resident, tiling.tiles / Agent::block_tiles));
  const int most = tiling.shared     ? resident
                   : tiling.passes() ? std::min({2 * resident, 3 * round, max_passing_blocks})
                                     : round;
  const int blocks = std::min(tiling.tiles, most);
  const bool waits = tiling.shared || tiling.passes();
  agent.tile_counter = TileCounter(waits ? scratch.data : nullptr, tiling.tiles, blocks);
  // Later epochs rely on cleared scratch, even if this launch does not use it.
  if (scratch.epoch == 1 && scratch.bytes > 0) vendor::clear(scratch.data, scratch.bytes, stream);
  const int shared_bytes = tiling.shared ? two_buffers : one_buffer;
  if (shared_bytes > default_bytes) vendor::allow_shared(kernel, two_buffers);
  vendor::launch(kernel, static_cast<unsigned>(blocks), Agent::threads, shared_bytes, early, stream,
                 &agent);
}

}  // namespace ksscan::impl::gpu
