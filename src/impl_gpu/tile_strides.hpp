// Where the elements of a tile lie in the memory of a source or sink.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "../problem/problem.hpp"
#include "tiling.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

using vendor::Packet;  // the unit of a 16-byte access
inline constexpr int packet_bytes = sizeof(Packet);

template <class Item>
inline constexpr int items_in_packet =
    packet_bytes % sizeof(Item) == 0 ? packet_bytes / sizeof(Item) : 1;

// A block copies a tile in passes of whole rows, and a thread keeps its column. This is the step
// from one pass to the next.
struct PassStride {
  int slots;
  int rows;       // beyond whole strips
  Index advance;  // in memory, if those rows stay in their strip
};

// The strides of a tile in one array, in items.
struct TileStrides {
  Index row;
  Index column;
  Index strip;
  Index wrap;  // from past the end of a strip to the start of the next
  PassStride by_item;
  PassStride by_packet;
  bool contiguous;
  bool packets;         // whether full strips can be copied in aligned packets
  bool splits_sectors;  // whether neighbouring strips share memory sectors
};

// The number of columns before the first that is aligned, to a cache line or as far as the pitch
// allows. 0 if rows differ in their alignment to a packet.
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
    // Packets are aligned only if all these distances are multiples of a packet.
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

// Where a tile starts in one array.
struct TileOrigin {
  Index offset;  // the offset of slot 0
  int shift;     // a contiguous tile's misalignment in bytes, which its buffer copies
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
