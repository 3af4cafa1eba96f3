// Where the elements of a tile lie in one array, and in which units they can be copied.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "../problem/problem.hpp"
#include "sweep.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

using vendor::Packet;  // the unit of a 16-byte access

inline constexpr int packet_bytes = sizeof(Packet);
inline constexpr int word_bytes = 4;
inline constexpr int line_bytes = 128;  // of the caches

// Packets are stored only to whole sectors, so that no sector is written in two parts.
inline constexpr int store_bytes = std::max(packet_bytes, vendor::sector_bytes);

template <class Item>
inline constexpr int items_in_packet =
    packet_bytes % sizeof(Item) == 0 ? packet_bytes / sizeof(Item) : 1;

__device__ __forceinline__ int bytes_to(int alignment, const void* address) {
  return static_cast<int>(-reinterpret_cast<std::uintptr_t>(address) & (alignment - 1));
}

// Stores a packet whose items lie `stride` apart in shared memory, at any alignment.
template <class Item>
__device__ __forceinline__ void store_gathered(void* global, const Item* shared, int stride) {
  Uninitialized<Item, items_in_packet<Item>> gathered;
#pragma unroll
  for (int k = 0; k < items_in_packet<Item>; ++k) gathered[k] = shared[k * stride];
  vendor::store_packet(static_cast<Packet*>(global), impl::bit_cast<Packet>(gathered));
}

// The aligned middle of each run is copied in packets or words, and its ends item by item.
struct TileStrides : Box {
  int alignment;    // of the middles, in bytes; 0 if there are none
  bool prefetches;  // whether runs are so short that their partial sectors are worth fetching early
  Sweep sweep;      // of the middles, or else of all items
};

// The number of columns before the first that is aligned, to a cache line or as far as the pitch
// allows. 0 if rows differ in their alignment to a packet.
template <class Memory>
int items_to_alignment([[maybe_unused]] const Memory& memory) {
  constexpr Index item_bytes = sizeof(typename Memory::Item);
  if constexpr (Addressable<Memory> && packet_bytes % item_bytes == 0) {
    const Index pitch = std::abs(memory.layout.step) * item_bytes;
    const auto unit = static_cast<std::uintptr_t>(std::gcd(pitch, line_bytes));
    if (memory.layout.stride[0] == 1 && unit >= packet_bytes) {
      return static_cast<int>(-reinterpret_cast<std::uintptr_t>(memory.data) % unit / item_bytes);
    }
  }
  return 0;
}

// Chooses the widest units for the runs. A load needs runs that have the same alignment in both
// memories. A store can gather a packet from any slots, which pays for items under a word.
// `item_bytes` is 0 for items that must be copied one by one. `address` is that of the first run.
inline TileStrides strides_of(const Box& box, std::uintptr_t address, int item_bytes, bool loads,
                              int threads) {
  const BoxAxis& run = box.axis[0];
  Index distances = 0;
  Index skews = 0;
  for (int k = 1; k < box.rank; ++k) {
    distances |= box.axis[k].stride * item_bytes;
    skews |= (box.axis[k].stride - box.axis[k].slots) * item_bytes;
  }
  const auto suits = [&](int alignment) {
    // The threads of a run's middle also copy its ends, at once if there are enough of them.
    const int least = distances % alignment == 0
                          ? 2 * alignment
                          : alignment / std::max(item_bytes, 1) * std::min(alignment, packet_bytes);
    return item_bytes > 0 && run.stride == 1 && run.extent * item_bytes >= least &&
           (loads ? run.slots == 1 && skews % alignment == 0
                  : run.slots == 1 || item_bytes < word_bytes);
  };

  const bool prefetches =
      !loads && !box.contiguous && run.stride == 1 && run.extent * item_bytes < 12 * store_bytes;
  int alignment = loads ? packet_bytes : store_bytes;
  if (!suits(alignment))
    alignment = loads && item_bytes < word_bytes && suits(word_bytes) ? word_bytes : 0;
  if (alignment == 0) return {box, 0, prefetches, make_sweep(box, run.extent, 1, 1, threads)};

  const int aligned_items = alignment / item_bytes;
  const int unit_items = std::min(alignment, packet_bytes) / item_bytes;
  const int units = run.extent / aligned_items * aligned_items / unit_items;
  const bool has_ends =
      (distances | static_cast<Index>(address) | run.extent * item_bytes) % alignment != 0;
  return {box, alignment, prefetches && has_ends,
          make_sweep(box, units, unit_items, aligned_items, threads)};
}

template <class Memory>
TileStrides make_strides(const Shape& shape, const Tiling& tiling, int threads,
                         const Memory& memory, bool loads) {
  constexpr int item_bytes = sizeof(typename Memory::Item);
  bool packable = false;
  std::uintptr_t address = 0;
  if constexpr (Addressable<Memory> && packet_bytes % item_bytes == 0) {
    const Layout& layout = memory.layout;
    const Index lowest = layout.origin + std::min<Index>((shape.length - 1) * layout.step, 0);
    address = reinterpret_cast<std::uintptr_t>(memory.data) + (lowest - tiling.skip) * item_bytes;
    packable = address % item_bytes == 0;
  }
  return strides_of(box_of(shape, tiling, memory.layout), address, packable ? item_bytes : 0, loads,
                    threads);
}

// Where a tile starts in one array, and how much of the box it fills.
struct TileOrigin {
  Index offset;  // of slot 0
  int shift;     // that slot's misalignment in bytes, which the tile's buffer copies
  int extent[max_box_rank];
};

template <class Memory>
__device__ __forceinline__ TileOrigin start_at([[maybe_unused]] const Memory& memory,
                                               Index offset) {
  if constexpr (!Addressable<Memory>) return {offset, 0, {}};
  else return {offset, -bytes_to(packet_bytes, memory.data + offset) & (packet_bytes - 1), {}};
}

// A single line of calls has no `box`.
template <class Memory, class Strides>
__device__ __forceinline__ TileOrigin origin_of(const Shape& shape, const Tiling& tiling,
                                                const Tile& tile, const Memory& memory,
                                                [[maybe_unused]] const Strides& box) {
  const Index lowest = tile.first + (tiling.backwards ? tile.span - 1 : 0);
  const Index along = lowest * memory.layout.step;
  if constexpr (OneOf<Strides, Absent>) {
    return {memory.layout.origin + along, 0, {tile.span}};
  } else {
    TileOrigin origin = start_at(memory, offset_of(shape, memory.layout, tile.line) + along);
    if (!box.contiguous && box.alignment == 0) origin.shift = 0;
    const int layers = tiling.layer.quotient(tile.lines);
#pragma unroll
    for (int k = 0; k < max_box_rank; ++k) {
      const BoxAxis axis = box.axis[k];
      const int cut = (axis.limit == BoxAxis::Limit::span ? tile.span : layers) * axis.scale;
      origin.extent[k] = axis.limit == BoxAxis::Limit::none ? axis.extent : cut;
    }
    return origin;
  }
}

}  // namespace ksscan::impl::gpu
