// Moves a tile between a source's or sink's memory and shared memory, in the widest way that its
// layout allows. Slot s of the tile is column s % width of row s / width, in the order of memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../core/problem.hpp"
#include "shuffle.hpp"
#include "tiling.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

using vendor::Packet;
inline constexpr int packet_bytes = sizeof(Packet);

template <class Item>
inline constexpr int items_in_packet =
    packet_bytes % sizeof(Item) == 0 ? packet_bytes / sizeof(Item) : 1;

// How a tile lies in one memory. Distances are in items.
struct Footing {
  Index row;
  Index column;
  Index strip;
  bool linear;   // all its slots are `column` apart
  bool packets;  // every packet of shared memory is one aligned packet there
};

template <class Memory>
Footing make_footing(const Shape& shape, const Tiling& tiling, const Memory& memory) {
  using Kind = Tiling::Kind;
  using Item = typename Memory::Item;
  const Layout& layout = memory.layout;
  const Index width = tiling.width.value();

  Footing footing{};
  footing.row = tiling.backwards ? -layout.step : layout.step;
  footing.column = width == 1 ? footing.row : layout.stride[0];
  footing.strip = tiling.kind == Kind::all_columns ? layout.stride[1] : layout.stride[0] * width;
  const bool one_strip = tiling.stack == 1 || tiling.full_strips == 1;
  footing.linear = footing.row == width * footing.column && tiling.last_width == 0 &&
                   (one_strip || footing.strip == shape.length * footing.row);

  if constexpr (Addressable<Memory> && packet_bytes % sizeof(Item) == 0) {
    // A bit below the packet size in any of these would put some packet off its alignment.
    Index distances =
        width == 1 ? shape.length | tiling.span.value() : width | tiling.last_width | footing.row;
    for (int axis = width == 1 ? 0 : 1; axis < shape.batch_rank; ++axis) {
      distances |= layout.stride[axis];
    }
    const Index lowest = layout.origin + (tiling.backwards ? (shape.length - 1) * layout.step : 0);
    footing.packets = footing.column == 1 && distances % items_in_packet<Item> == 0 &&
                      reinterpret_cast<std::uintptr_t>(memory.data + lowest) % packet_bytes == 0;
  }
  return footing;
}

// One tile in one memory. A thread moves at most `items` of its slots.
template <int threads, int items, class Memory>
class Staging {
 public:
  using Item = typename Memory::Item;

  __device__ __forceinline__ Staging(const Shape& shape, const Tiling& tiling, const Tile& tile,
                                     const Memory& memory, const Footing& footing)
      : tiling_(tiling),
        memory_(memory),
        footing_(footing),
        columns_(tile.columns),
        slots_(tile.rows() * tiling.width.value()),
        origin_(offset_of(shape, memory.layout, tile.line) +
                (tile.first + (tiling.backwards ? tile.span - 1 : 0)) * memory.layout.step) {}

  // Where in a buffer the tile should start, so that a contiguous one is aligned as in memory.
  __device__ __forceinline__ int shift() const {
    if constexpr (Addressable<Memory>) {
      if (contiguous()) return misalignment();
    }
    return 0;
  }

  // Into `buffer + shift()`. The tile is there after vendor::await_staged and a barrier.
  __device__ __forceinline__ void load(std::byte* buffer) const {
    if constexpr (Addressable<Memory>) {
      if (contiguous()) return load_run(buffer + shift());
      if constexpr (items_in_packet<Item> * sizeof(Item) == packet_bytes) {
        if (footing_.packets) return load_packets(reinterpret_cast<Packet*>(buffer));
      }
    }
    const auto fetch = [&](Index offset) { return memory_.load(offset); };
    Item* const shared = reinterpret_cast<Item*>(buffer);
    if (footing_.linear) return gather<true, 1>(shared, fetch);
    if constexpr (Addressable<Memory>) gather<false, 1>(shared, fetch);  // others have one line
  }

  // From `buffer + shift`, which need not be this memory's own shift.
  __device__ __forceinline__ void store(const std::byte* buffer, int shift) const {
    if constexpr (Addressable<Memory>) {
      if (contiguous() && shift == misalignment()) return store_run(buffer + shift);
      if constexpr (items_in_packet<Item> * sizeof(Item) == packet_bytes) {
        if (footing_.packets && shift == 0) {
          return for_each<false, items_in_packet<Item>>([&](int packet, Index offset) {
            vendor::unstage(packet_at(offset), reinterpret_cast<const Packet*>(buffer)[packet]);
          });
        }
      }
    }
    const Item* const shared = reinterpret_cast<const Item*>(buffer + shift);
    const auto put = [&](int slot, Index offset) { memory_.store(offset, shared[slot]); };
    if (footing_.linear) return for_each<true, 1>(put);
    for_each<false, 1>(put);
  }

 private:
  static constexpr int run_packets = divide_up<int>(items * sizeof(Item), packet_bytes);

  __device__ __forceinline__ bool contiguous() const {
    return footing_.linear && footing_.column == 1;
  }

  __device__ __forceinline__ int misalignment() const {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(memory_.data + origin_) %
                            packet_bytes);
  }

  __device__ __forceinline__ auto* packet_at(Index offset) const {
    using Pointer = decltype(memory_.data);
    constexpr bool read_only = std::is_const_v<std::remove_pointer_t<Pointer>>;
    return reinterpret_cast<std::conditional_t<read_only, const Packet, Packet>*>(memory_.data +
                                                                                  offset);
  }

  // A contiguous tile is whole packets, with a few loose bytes at either end.
  struct Run {
    int head;
    int packets;
    int loose;  // the byte that this thread moves, or -1
  };

  __device__ __forceinline__ Run run() const {
    const int bytes = slots_ * static_cast<int>(sizeof(Item));
    const int head = Kokkos::min(bytes, -misalignment() & (packet_bytes - 1));
    const int packets = (bytes - head) / packet_bytes;
    const int loose = thread_index() + (thread_index() < head ? 0 : packets * packet_bytes);
    return {head, packets, loose < bytes ? loose : -1};
  }

  __device__ __forceinline__ void load_run(std::byte* shared) const {
    const auto* const global = reinterpret_cast<const std::byte*>(memory_.data + origin_);
    const auto [head, packets, loose] = run();
    vendor::stage_run<threads, run_packets>(reinterpret_cast<Packet*>(shared + head),
                                            reinterpret_cast<const Packet*>(global + head),
                                            packets);
    if (loose >= 0) shared[loose] = global[loose];
  }

  __device__ __forceinline__ void store_run(const std::byte* shared) const {
    auto* const global = reinterpret_cast<std::byte*>(memory_.data + origin_);
    const auto [head, packets, loose] = run();
    vendor::unstage_run<threads, run_packets>(reinterpret_cast<Packet*>(global + head),
                                              reinterpret_cast<const Packet*>(shared + head),
                                              packets);
    if (loose >= 0) global[loose] = shared[loose];
  }

  __device__ __forceinline__ void load_packets(Packet* shared) const {
    if constexpr (vendor::stages_asynchronously) {
      for_each<false, items_in_packet<Item>>(
          [&](int packet, Index offset) { vendor::stage(shared + packet, packet_at(offset)); });
    } else {
      gather<false, items_in_packet<Item>>(shared,
                                           [&](Index offset) { return *packet_at(offset); });
    }
  }

  template <bool linear>
  __device__ __forceinline__ bool holds(int slot) const {
    return slot < slots_ && (linear || tiling_.width.remainder(slot) < columns_);
  }

  template <bool linear>
  __device__ __forceinline__ Index offset(int slot) const {
    if constexpr (linear) return origin_ + slot * footing_.column;
    const int row = tiling_.width.quotient(slot);
    return origin_ + tiling_.span.quotient(row) * footing_.strip +
           tiling_.span.remainder(row) * footing_.row +
           tiling_.width.remainder(slot) * footing_.column;
  }

  // Calls move(k, offset) for the kth run of `unit` slots, with neighbouring threads on
  // neighbouring runs.
  template <bool linear, int unit, class Move>
  __device__ __forceinline__ void for_each(const Move& move) const {
#pragma unroll(linear ? 8 : 2)
    for (int k = thread_index(); k * unit < slots_; k += threads) {
      if (holds<linear>(k * unit)) move(k, offset<linear>(k * unit));
    }
  }

  // The same for loads into shared memory, of which many must be in flight at once.
  template <bool linear, int unit, class Unit, class Fetch>
  __device__ __forceinline__ void gather(Unit* shared, const Fetch& fetch) const {
    constexpr int wanted = divide_up(items, unit);
    constexpr int room = divide_up<int>(linear ? 72 : 44, sizeof(Unit) < 4 ? 4 : sizeof(Unit));
    constexpr int batch = divide_up(wanted, divide_up(wanted, room));
#pragma unroll 1
    for (int first = thread_index(); first * unit < slots_; first += batch * threads) {
      Raw<Unit, batch> loaded;
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const int slot = (first + k * threads) * unit;
        if (holds<linear>(slot)) loaded[k] = fetch(offset<linear>(slot));
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (holds<linear>((first + k * threads) * unit)) shared[first + k * threads] = loaded[k];
      }
    }
  }

  const Tiling& tiling_;
  const Memory& memory_;
  const Footing& footing_;
  int columns_;
  int slots_;
  Index origin_;  // the offset of slot 0
};

}  // namespace ksscan::impl::gpu
