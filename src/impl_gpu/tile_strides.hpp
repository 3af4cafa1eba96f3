// Where the elements of a tile lie in the memory of a source or sink.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "../problem/problem.hpp"
#include "tiling.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

using vendor::Packet;
inline constexpr int packet_bytes = sizeof(Packet);

template <class Item>
inline constexpr int items_in_packet =
    packet_bytes % sizeof(Item) == 0 ? packet_bytes / sizeof(Item) : 1;

// A block moves a tile in sweeps of whole rows, in which a thread keeps its column.
struct PassStride {
  int slots;
  int rows;       // beyond whole strips
  Index advance;  // in memory, if those rows stay in their strip
};

// How a tile lies in one memory. Distances are in items.
struct TileStrides {
  Index row;
  Index column;
  Index strip;
  Index wrap;  // from past the end of a strip to the start of the next
  PassStride by_item;
  PassStride by_packet;
  bool contiguous;
  bool packets;         // in full strips, every packet of shared memory is one aligned packet there
  bool splits_sectors;  // between neighbouring strips
};

// From a memory's first column to the next that starts a cache line, if all rows agree on that.
template <class Memory>
int items_to_alignment([[maybe_unused]] const Memory& memory) {
  constexpr Index line_bytes = 128;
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

template <class Memory>
TileStrides make_strides(const Shape& shape, const Tiling& tiling, int threads,
                         const Memory& memory) {
  using Kind = Tiling::Kind;
  using Item = typename Memory::Item;
  const Layout& layout = memory.layout;
  const Index width = tiling.width.value();

  TileStrides strides{};
  strides.row = tiling.backwards ? -layout.step : layout.step;
  strides.column = width == 1 ? strides.row : layout.stride[0];
  strides.strip = tiling.kind == Kind::all_columns ? layout.stride[1] : layout.stride[0] * width;
  const int span = tiling.span.value();
  strides.wrap = strides.strip - span * strides.row;
  const auto pass = [&](int unit) {
    const int rows = threads * unit / tiling.width.value();
    return PassStride{rows * tiling.width.value(), rows % span,
                      rows / span * strides.strip + rows % span * strides.row};
  };
  strides.by_item = pass(1);
  strides.by_packet = pass(items_in_packet<Item>);
  strides.contiguous = strides.column == 1 && strides.row == width && tiling.first_width == 0 &&
                       tiling.last_width == 0 &&
                       (tiling.stack == 1 || tiling.full_strips == 1 || strides.wrap == 0);

  if constexpr (Addressable<Memory> && packet_bytes % sizeof(Item) == 0) {
    // A bit below the packet size in any of these would put some packet off its alignment.
    Index distances = width == 1 ? shape.length | tiling.span.value() : width | strides.row;
    for (int axis = width == 1 ? 0 : 1; axis < shape.batch_rank; ++axis) {
      distances |= layout.stride[axis];
    }
    const Index lowest = layout.origin + (tiling.backwards ? (shape.length - 1) * layout.step : 0);
    strides.packets = strides.column == 1 && distances % items_in_packet<Item> == 0 &&
                      reinterpret_cast<std::uintptr_t>(memory.data + lowest + tiling.first_width) %
                              packet_bytes ==
                          0;
    strides.splits_sectors = tiling.kind == Kind::some_columns && strides.column == 1 &&
                             strides.row * Index{sizeof(Item)} % vendor::sector_bytes != 0;
  }
  return strides;
}

// Where a tile is in one memory.
struct TileOrigin {
  Index offset;  // the offset of slot 0
  int shift;     // in bytes; a contiguous tile starts this far into a packet, in its buffer too
};

template <class Memory>
__device__ __forceinline__ TileOrigin origin_of(const Shape& shape, const Tiling& tiling,
                                                const Tile& tile, const Memory& memory,
                                                const TileStrides& strides) {
  const Index lowest = tile.first + (tiling.backwards ? tile.span - 1 : 0);
  TileOrigin origin{offset_of(shape, memory.layout, tile.line) + lowest * memory.layout.step, 0};
  if constexpr (Addressable<Memory>) {
    const auto address = reinterpret_cast<std::uintptr_t>(memory.data + origin.offset);
    if (strides.contiguous) origin.shift = static_cast<int>(address % packet_bytes);
  }
  return origin;
}

}  // namespace ksscan::impl::gpu
