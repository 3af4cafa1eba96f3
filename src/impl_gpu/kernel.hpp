// The tile scan kernel, and its launch.
//
// In a shared chain the kernel is software-pipelined. A block loads a tile and publishes its total,
// and only then scans and stores the tile that it loaded one iteration earlier. By then the totals
// before that tile have usually been published, so the look-back seldom waits, and the input is
// still read only once. Other chains need no look-back, so a tile is finished at once, as is a
// block's only one.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include "../problem/path_plan.hpp"
#include "../problem/problem.hpp"
#include "passed_carries.hpp"
#include "row_kernel.hpp"
#include "staging.hpp"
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
// which kernels of the Library do not: they must also run without an initialised Kokkos. It is
// static, like the kernels: each shared library has its own copy of one, and must configure it.
template <class Kernel, class Owner>
static vendor::Prepared begin_launch(const void* function, const Queue& queue,
                                     const Scratch& scratch, int shared_bytes) {
  vendor::use_device(queue.device);
  if constexpr (OneOf<Owner, ThisFile>) vendor::prepare_atomics(queue.stream);
  // Later epochs rely on cleared scratch, even if this launch does not use it.
  if (scratch.epoch == 1 && scratch.bytes > 0)
    vendor::clear(scratch.data, scratch.bytes, queue.stream);
  static std::array<std::atomic<vendor::Prepared>, 64> prepared_on;
  auto& prepared = prepared_on.at(static_cast<std::size_t>(queue.device));
  if (prepared.load().resident == 0)
    prepared = vendor::prepare(function, queue.device, Kernel::threads, shared_bytes);
  return prepared;
}

template <class Kernel>
static __global__ __launch_bounds__(Kernel::threads, min_blocks_of<Kernel>) void run_grid(
    KSSCAN_IMPL_KERNEL_ARGUMENT Kernel kernel) {
  vendor::await_earlier_work();
  kernel();
}

// Calls kernel() on each thread of so many blocks.
template <class Owner = ThisFile, class Kernel>
static void launch_grid(const Queue& queue, Index blocks, const Kernel& kernel,
                        const Scratch& scratch = {}) {
  const auto* const function = reinterpret_cast<const void*>(run_grid<Kernel>);
  const bool early = begin_launch<Kernel, Owner>(function, queue, scratch, 0).early;
  vendor::launch(function, static_cast<unsigned>(blocks), Kernel::threads, 0, early, queue.stream,
                 const_cast<Kernel*>(&kernel));
}

// Where shared memory is scarce, the earlier tile `waits_in_registers`, and the next loads early.
template <class Agent>
inline constexpr int second_buffer_bytes = Agent::waits_in_registers ? 0 : Agent::buffer_bytes;

template <int threads, int count>
__device__ __forceinline__ void exchange(Packet* registers, Packet* buffer) {
  __syncthreads();
#pragma unroll
  for (int k = 0; k < divide_up(count, threads); ++k) {
    if ((k + 1) * threads <= count || thread_index() < count % threads)
      Kokkos::kokkos_swap(registers[k], buffer[thread_index() + k * threads]);
  }
}

// An Agent has a Tiling `tiling`, a TileCounter `tile_counter`, the constants used below, and these
// steps:
//   find_job      one thread computes what `fetch` needs to know of a tile
//   load_early    if the Agent `waits_in_registers`, starts to load it into those
//   prefetch      if there is one, prepares for the tile that is due
//   fetch         starts to load the tile into a buffer in shared memory
//   complete_job  meanwhile, that thread computes the rest
//   await_carries  meanwhile, in a passing chain, gets the inclusive prefixes of the tile before
//   start         reduces the tile, publishes its total, and returns what `finish` needs
//   finish        looks back, calls `waited()`, and scans and stores the tile
// One without buffers only finds, starts and finishes. If its `cannot_wait` holds for a block's
// first tile, the block finishes each tile at once.
template <class Agent>
static __global__ __launch_bounds__(Agent::threads, min_blocks_of<Agent>) void scan_tiles(
    KSSCAN_IMPL_KERNEL_ARGUMENT Agent agent) {
  extern __shared__ __attribute__((aligned(64))) std::byte ksscan_shared[];
  __shared__ Uninitialized<typename Agent::Job, 3> jobs;  // the previous, current and next
  const auto buffer = [&](int which) {
    return ksscan_shared + Agent::spare_bytes + which * second_buffer_bytes<Agent>;
  };
  constexpr int packets = Agent::waits_in_registers ? Agent::buffer_bytes / packet_bytes : 0;
  [[maybe_unused]] Packet waiting[packets / Agent::threads + 1] = {};
  EarlyLoad<packets / Agent::threads + 1> early[2] = {};  // input and factors
  const bool leader = thread_index() == 0;
  const int tiles = agent.tiling.tiles;
  int lag = agent.tiling.shared && static_cast<int>(gridDim.x) < tiles ? 1 : 0;

  vendor::await_earlier_work();
  int next = leader ? agent.tile_counter.first_tile() : 0;
  auto pending = placeholder<typename Agent::Pending>();
  for (int iteration = 0, place = 0;; ++iteration, place = place == 2 ? 0 : place + 1) {
    const int earlier = place == 0 ? 2 : place - 1;
    auto& fresh = jobs[place];
    if (leader && (packets == 0 || iteration == 0))
      vendor::reread(agent).find_job(vendor::uniform(next), fresh);
    __syncthreads();

    const bool more = fresh.number < tiles;
    if constexpr (requires { agent.prefetch(fresh, buffer(0)); }) {
      if (more && lag && iteration > 0)
        vendor::reread(agent).prefetch(jobs[earlier], buffer(iteration & 1));
    }
    if constexpr (Agent::buffer_bytes > 0) {
      if (more)
        vendor::reread(agent).template fetch<Agent::items>(fresh, buffer(iteration & lag), early);
      if (more && leader) vendor::reread(agent).complete_job(fresh);
    }
    if constexpr (requires { agent.await_carries(fresh, pending); }) {
      if (more && agent.tiling.passes()) vendor::reread(agent).await_carries(fresh, pending);
    }
    vendor::await_staged();
    __syncthreads();

    auto due = pending;
    if (more)
      pending = vendor::reread(agent).start(fresh, pending, buffer(iteration & lag), ksscan_shared);
    if constexpr (Agent::buffer_bytes == 0) {
      if (more && iteration == 0 && Agent::cannot_wait(fresh, pending)) lag = 0;
    }
    if (!lag) due = pending;

    // Other blocks may wait for a tile as soon as it is claimed, so a block claims its next only
    // after its own look-back. Claiming before that costs a sixth of the speed.
    const auto advance = [&]() __attribute__((always_inline)) {
      if (leader && more) next = vendor::reread(agent).tile_counter.next_tile(fresh.number);
      if constexpr (packets > 0) {
        auto& coming = jobs[place == 2 ? 0 : place + 1];
        if (lag) exchange<Agent::threads, packets>(waiting, reinterpret_cast<Packet*>(buffer(0)));
        if (leader) vendor::reread(agent).find_job(vendor::uniform(next), coming);
        __syncthreads();
        vendor::await_loads();  // or the compiler may wait for an unused one during the scan
        if (coming.number < tiles)
          vendor::reread(agent).template load_early<Agent::items>(coming, early);
      }
    };
    if (lag ? iteration > 0 : more) {
      vendor::reread(agent).finish(jobs[lag ? earlier : place], due,
                                   buffer((iteration - lag) & lag), ksscan_shared, advance);
    } else {
      advance();
    }
    if (!more || (!lag && agent.tile_counter.is_last(fresh.number, tiles))) return;
  }
}

template <class Agent>
static void launch(const auto& problem, const Tiling& tiles, const Queue& queue,
                   const Scratch& scratch) {
  Agent agent{Agent::make(problem, tiles, scratch)};
  constexpr bool rows = requires { typename Agent::Registers; };
  const void* kernel = nullptr;
  if constexpr (rows) kernel = reinterpret_cast<const void*>(scan_rows<Agent>);
  else kernel = reinterpret_cast<const void*>(scan_tiles<Agent>);
  const int one_buffer = Agent::spare_bytes + Agent::buffer_bytes;
  const int two_buffers = one_buffer + second_buffer_bytes<Agent>;
  static_assert(sizeof(Agent) <= vendor::max_argument_bytes);
  const auto [resident, default_bytes, early] =
      begin_launch<Agent, typename decltype(agent.problem)::Owner>(kernel, queue, scratch,
                                                                   two_buffers);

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
  int shared_bytes = tiling.shared ? two_buffers : one_buffer;
  int most_bytes = two_buffers;  // of any launch, as another thread may be making one
  if constexpr (requires { agent.extra_bytes(); }) {
    shared_bytes += agent.extra_bytes();
    most_bytes += Agent::totals_bytes;
  }
  if (shared_bytes > std::min<int>(default_bytes, two_buffers))
    vendor::allow_shared(kernel, most_bytes);
  vendor::launch(kernel, static_cast<unsigned>(blocks), Agent::threads, shared_bytes, early,
                 queue.stream, &agent);
}

}  // namespace ksscan::impl::gpu
