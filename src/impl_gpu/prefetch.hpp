// Brings a later tile of rows into L2, so that memory stays busy while blocks compute.
#pragma once

#include <cstddef>

#include "../problem/problem.hpp"
#include "tile_strides.hpp"
#include "tiling.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// Prefetches the tile `ahead` after the one at `origin`, if the tiles follow each other in memory:
// those of a shared row, or those of whole rows without gaps. Whole rows of small items are bound
// by instructions, and gain nothing.
template <int threads, int ahead, class Memory>
__device__ __forceinline__ void prefetch_tile(const Memory& memory, const Shape& shape,
                                              const Tiling& tiling, const Tile& tile,
                                              const TileOrigin& origin) {
  constexpr int item_bytes = sizeof(typename Memory::Item);
  const Layout& layout = memory.layout;
  const bool dense = item_bytes >= word_bytes && !tiling.split() && shape.batch_rank == 1 &&
                     layout.stride[0] == shape.length;
  const int later = tiling.shared ? tiling.parts.value() - tile.part : tiling.chains - tile.chain;
  if (!(tiling.shared || dense) || layout.step != (tiling.backwards ? -1 : 1) || later <= ahead + 1)
    return;

  const int items = tiling.lines * tiling.span.value();
  const int distance = (tiling.shared && tiling.backwards ? -ahead : ahead) * items;
  const auto* const first =
      reinterpret_cast<const std::byte*>(memory.data + origin.offset + distance);
#pragma unroll 1
  for (int byte = thread_index() * line_bytes; byte < items * item_bytes;
       byte += threads * line_bytes)
    vendor::prefetch_sector(first + byte);
}

}  // namespace ksscan::impl::gpu
