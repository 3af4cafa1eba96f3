// The one kernel, and its launch.
//
// A block starts a tile (loads it and posts its total) before it finishes the one that it started
// last (fetches the carry, scans and stores). By then the totals that it needs have had a whole
// round to arrive, so it seldom waits, and yet reads the input only once. Where tiles hold whole
// lines there is nothing to wait for, and a block does a single tile.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include "../core/route.hpp"
#include "board.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// `Work` has a Tiling `tiling`, Tickets `tickets`, the constants used below, and
//   Pending start(int tile, std::byte* buffer);
//   void finish(int tile, const Pending&, std::byte* buffer, std::byte* spare);
// each of which passes at least one barrier.
template <class Work>
__global__ __launch_bounds__(Work::threads, Work::min_blocks) void scan_tiles(
    KSSCAN_IMPL_KERNEL_ARGUMENT Work work) {
  extern __shared__ __attribute__((aligned(64))) std::byte ksscan_shared[];
  const auto buffer = [&](int which) {
    return ksscan_shared + Work::spare_bytes + which * Work::buffer_bytes;
  };
  const bool split = work.tiling.split();
  const int none = work.tiling.tiles;

  int held = none;
  auto pending = blank<typename Work::Pending>();
  int fresh = split ? work.tickets.draw() : static_cast<int>(blockIdx.x);
  for (int turn = 0;; turn ^= 1) {
    const auto started = fresh < none ? work.start(fresh, buffer(turn)) : pending;
    if (held < none) work.finish(held, pending, buffer(turn ^ 1), ksscan_shared);
    if (fresh >= none) return;
    held = fresh;
    pending = started;
    fresh = split ? work.tickets.draw() : none;
  }
}

template <class Work>
void launch(Work work, int device, vendor::Stream stream, const Scratch& scratch) {
  const auto* const kernel = reinterpret_cast<const void*>(scan_tiles<Work>);
  const int one_buffer = Work::spare_bytes + Work::buffer_bytes;
  const int two_buffers = one_buffer + Work::buffer_bytes;
  vendor::use_device(device);

  static std::array<std::atomic<int>, 64> resident_on;
  std::atomic<int>& resident = resident_on.at(static_cast<std::size_t>(device));
  if (resident == 0)
    resident = std::max(vendor::prepare(kernel, device, Work::threads, two_buffers), 1);

  const bool split = work.tiling.split();
  const int blocks = split ? std::min<int>(work.tiling.tiles, resident) : work.tiling.tiles;
  if (split && scratch.round == 1) vendor::clear(scratch.data, scratch.bytes, stream);
  vendor::launch(kernel, static_cast<unsigned>(blocks), Work::threads,
                 split ? two_buffers : one_buffer, stream, &work);
}

}  // namespace ksscan::impl::gpu
