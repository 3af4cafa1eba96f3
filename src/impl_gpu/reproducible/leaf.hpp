// One thread's leaf of the bracketing, in a tile in shared memory.
//
// Leaves start a power of two apart, so reading them in order would cause bank conflicts. Each
// thread therefore accesses the parts of its leaf in a swizzled order, and reorders them in
// registers.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstddef>

#include "../../problem/bracketing.hpp"
#include "../tile_strides.hpp"

namespace ksscan::impl::gpu {

template <class T>
using LeafOf = Kokkos::Array<T, bracketing::leaf>;

struct Leaf {
  int strip;
  int number;  // within the strip
  int strips;  // of the tile, as are the next two
  int span;
  bool backwards;
  int first = number * bracketing::leaf;
  int count = strip < strips ? span - first : 0;  // the elements from there to the strip's end

  // In the order of the scan, or else with item j at j ^ c for some c. Items past the end are zero.
  template <class Item, bool ordered>
  __device__ __forceinline__ LeafOf<Item> read(const std::byte* buffer, int shift) const {
    if (!in_packets<Item>(shift)) return read_as<Item, Item, ordered>(buffer + shift);
    const LeafOf<Item> items = read_as<Packet, Item, ordered>(buffer);
    return ordered ? mirrored(items) : items;
  }

  template <class Item>
  __device__ __forceinline__ void write(std::byte* buffer, int shift,
                                        const LeafOf<Item>& items) const {
    if (!in_packets<Item>(shift)) return write_as<Item>(buffer + shift, items);
    write_as<Packet>(buffer, mirrored(items));
  }

 private:
  template <class Unit, class Item>
  struct Parts {
    static constexpr int leaf_bytes = sizeof(LeafOf<Item>);
    static constexpr int size = leaf_bytes / static_cast<int>(sizeof(Unit));
    static constexpr int items = bracketing::leaf / size;

    Unit unit[size];

    __device__ __forceinline__ void exchange(int swizzle) {
#pragma unroll
      for (int bit = 1; bit < size; bit *= 2) {
        const bool swaps = (swizzle & bit) != 0;
#pragma unroll
        for (int k = 0; k < size; ++k) {
          if (swaps && (k & bit) == 0) Kokkos::kokkos_swap(unit[k], unit[k | bit]);
        }
      }
    }
  };

  template <class Item>
  __device__ __forceinline__ bool in_packets(int shift) const {
    return shift == 0 && span % items_in_packet<Item> == 0;
  }

  // The thread's kth access is to part k ^ swizzle. It is derived from the leaf's position: if it
  // came from the thread's index, the compiler would keep every part's number in a register across
  // tiles.
  template <class Layout>
  __device__ __forceinline__ int swizzle() const {
    constexpr unsigned bank_bytes = 128;
    constexpr unsigned apart =
        bracketing::leaf * divide_up<unsigned>(bank_bytes, Layout::leaf_bytes);
    return static_cast<int>(static_cast<unsigned>(strip * span + first) / apart % Layout::size);
  }

  // Calls move(k, place) for the kth part that the thread visits, if it holds any item.
  template <class Layout, class Move>
  __device__ __forceinline__ void for_each(const Move& move) const {
    const int row = backwards ? span - first - Layout::items : first;
    const int origin = (strip * span + row) / Layout::items;
    const int pitch = backwards ? -1 : 1;
#pragma unroll
    for (int k = 0; k < Layout::size; ++k) {
      const int part = k ^ swizzle<Layout>();
      if (part * Layout::items < count) move(k, origin + part * pitch);
    }
  }

  template <class Unit, class Item, bool ordered>
  __device__ __forceinline__ LeafOf<Item> read_as(const std::byte* tile) const {
    Parts<Unit, Item> parts{};
    for_each<Parts<Unit, Item>>(
        [&](int k, int place) { parts.unit[k] = reinterpret_cast<const Unit*>(tile)[place]; });
    if constexpr (ordered) parts.exchange(swizzle<Parts<Unit, Item>>());
    return impl::bit_cast<LeafOf<Item>>(parts);
  }

  template <class Unit, class Item>
  __device__ __forceinline__ void write_as(std::byte* tile, const LeafOf<Item>& items) const {
    auto parts = impl::bit_cast<Parts<Unit, Item>>(items);
    parts.exchange(swizzle<Parts<Unit, Item>>());
    for_each<Parts<Unit, Item>>(
        [&](int k, int place) { reinterpret_cast<Unit*>(tile)[place] = parts.unit[k]; });
  }

  // A reversed scan meets the items of each packet from its end.
  template <class Item>
  __device__ __forceinline__ LeafOf<Item> mirrored(const LeafOf<Item>& items) const {
    if (!backwards) return items;
    LeafOf<Item> result;
#pragma unroll
    for (int j = 0; j < bracketing::leaf; ++j) result[j] = items[j ^ (items_in_packet<Item> - 1)];
    return result;
  }
};

}  // namespace ksscan::impl::gpu
