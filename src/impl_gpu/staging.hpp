// Copies a tile between a strided array and shared memory, with the widest accesses that its layout
// allows. No access touches a byte outside the tile.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>

#include "../problem/problem.hpp"
#include "span.hpp"

namespace ksscan::impl::gpu {

// A thread's packets of a tile that is loaded before shared memory has room for it.
template <int count>
struct EarlyLoad {
  Packet packets[count];
  int slot;
  int room;  // as in a Walk; positive only if the packets are the thread's whole share
};

// The loads or stores of one tile, of which a thread copies up to `items` slots. Only a Span
// takes the non-temporal hint, as other tiles may share cache lines with a neighbour.
template <class Tuning, int threads, int items, class Memory>
struct Staging {
  using Item = typename Memory::Item;

  const Memory& memory;
  const TileStrides& box;
  TileOrigin origin;

  // Starts to load the thread's share into registers, if it is one Walk of packets.
  __device__ __forceinline__ void load_early(auto& early) const {
    Walk own{};
    // A Span shares its packets differently, so no thread of a contiguous tile may have an end.
    const bool ends = box.contiguous && (origin.shift | run_items() * item_bytes) % packet_bytes;
    if (box.alignment == packet_bytes && !ends && sweep().starts <= threads) {
      for_each_part<Packet, packet_bytes>([&](const Walk& middle) { own = middle; },
                                          [&](const Walk& /*end*/) { own.room = 0; });
    }
    early.slot = own.slot;
    early.room = own.room <= packets * sweep().step ? own.room : 0;
    for_each_packet(data() + own.offset, sweep().advance, early.room, [&](int k, const void* from) {
      early.packets[k] = *static_cast<const Packet*>(from);
    });
  }

  // Starts to copy the tile to `buffer` plus the origin's shift. It has arrived after
  // vendor::await_staged and a barrier.
  __device__ __forceinline__ void load(std::byte* buffer, const auto& early) const {
    auto* const slots = reinterpret_cast<Item*>(buffer + origin.shift);
    const auto deposit = [&](int k, void* to) { *static_cast<Packet*>(to) = early.packets[k]; };
    if (early.room > 0)
      return for_each_packet(slots + early.slot, sweep().slot_step, early.room, deposit);
    if (box.contiguous)
      return span().template stage<Tuning::nontemporal_loads>(buffer + origin.shift);
    const auto load_items = [&](const Walk& walk) { load_walk<Item>(walk, slots); };
    const auto load_units = [&]<class Unit>(const Unit& /*type*/) {
      for_each_part<Unit, sizeof(Unit)>([&](const Walk& walk) { load_walk<Unit>(walk, slots); },
                                        load_items);
    };
    if constexpr (packable) {
      if (box.alignment == packet_bytes) return load_units(Packet{});
      if constexpr (item_bytes < word_bytes) {
        if (box.alignment == word_bytes) return load_units(std::uint32_t{});
      }
    }
    for_each_item(load_items);
  }

  // Fetches the sectors of short runs, which `store` will write only part of.
  __device__ __forceinline__ void prefetch_edges() const {
    if constexpr (packable && vendor::sector_bytes > 1) {
      if (!box.prefetches) return;
      const auto prefetch = [&](const Walk& walk) {
        for_each_place(walk, static_cast<Item*>(nullptr), [](const Item* global, Item* /*shared*/) {
          vendor::prefetch_sector(global);
        });
      };
      for_each_stored([](const Walk& /*middle*/) {}, prefetch);
    }
  }

  // Copies the tile from `buffer + shift`. The shift may be that of the input.
  __device__ __forceinline__ void store(const std::byte* buffer, int shift) const {
    const auto* const shared = reinterpret_cast<const Item*>(buffer + shift);
    vendor::await_loads();  // the early ones, which would later wait for these stores too
    if (box.contiguous && shift == origin.shift) return span().store(buffer + shift);
    const auto store_items = [&](const Walk& walk) {
      for_each_place(walk, shared, [](Item* to, const Item* from) { *to = *from; });
    };
    for_each_stored([&](const auto& walk) { store_packets(walk, shared); }, store_items);
  }

  // Hands the tile's packets and its other items to a sink's memory that computes as it stores.
  __device__ __forceinline__ void store_through(const auto& to, const std::byte* tile) const {
    const auto units = [&](Walk walk, auto count) {
      const Item* from = reinterpret_cast<const Item*>(tile) + walk.slot;
#pragma unroll 1
      for (; walk.room > 0;
           walk.room -= sweep().step, walk.offset += sweep().advance, from += sweep().slot_step)
        to.template store<decltype(count)::value>(walk.offset, from, box.axis[0].slots);
    };
    using Count = std::integral_constant<int, items_in_packet<Item>>;
    for_each_stored([&](const Walk& walk) { units(walk, Count()); },
                    [&](const Walk& walk) { units(walk, std::integral_constant<int, 1>()); });
  }

 private:
  static constexpr int item_bytes = sizeof(Item);
  static constexpr int packets = divide_up(items * item_bytes, packet_bytes);
  static constexpr bool packable = Addressable<Memory> && packet_bytes % item_bytes == 0;

  // Every access to an array starts from this address.
  __device__ __forceinline__ auto* data() const { return vendor::in_global(memory.data); }

  __device__ __forceinline__ const Sweep& sweep() const { return box.sweep; }
  __device__ __forceinline__ int run_items() const { return origin.extent[0]; }

  __device__ __forceinline__ Span<threads, packets> span() const {
    return {data() + origin.offset, run_items() * item_bytes};
  }

  // A thread's first place in the Sweep, and the items from there to the end of the Sweep's axis.
  struct Walk {
    Index offset;
    int slot;
    int room;
  };

  // Moves the start of a Walk to `index` on axis k, where it must stop at `end`.
  template <int k>
  __device__ __forceinline__ Walk moved(const Walk& walk, int index, int end, Index stride) const {
    int room = walk.room;
    if ((k == sweep().axis || index >= end) && end - index < room) room = end - index;
    return {walk.offset + static_cast<unsigned>(index) * stride,
            walk.slot + index * box.axis[k].slots, room};
  }

  // The start of a run. The digits of `number` are its indices on the axes from k on.
  template <int k = 1>
  __device__ __forceinline__ Walk run_at(int number) const {
    if constexpr (k + 1 < max_box_rank) {
      if (k + 1 < box.rank) {
        const Divisor& extent = sweep().extent[k];
        return moved<k>(run_at<k + 1>(extent.quotient(number)), extent.remainder(number),
                        origin.extent[k], box.axis[k].stride);
      }
    }
    return moved<k>({origin.offset, 0, INT_MAX}, number, origin.extent[k], box.axis[k].stride);
  }

  // Calls visit(run, unit) for each of the thread's starts.
  __device__ __forceinline__ void for_each_start(const auto& visit) const {
#pragma unroll 1
    for (int start = thread_index(); start < sweep().starts; start += threads) {
      visit(run_at(sweep().extent[0].quotient(start)), sweep().extent[0].remainder(start));
    }
  }

  __device__ __forceinline__ void for_each_item(const auto& visit) const {
    for_each_start([&](const Walk& run, int item) {
      visit(moved<0>(run, item, run_items(), box.axis[0].stride));
    });
  }

  // Calls middles(walk) for the Units in the aligned part of the runs, and ends(walk) for the items
  // before and after it.
  template <class Unit, int alignment, class Middles, class Ends>
  __device__ __forceinline__ void for_each_part(const Middles& middles, const Ends& ends) const {
    for_each_start([&](const Walk& run, int unit) {
      const int begin = static_cast<int>(
          static_cast<unsigned>(bytes_to(alignment, data() + run.offset)) / item_bytes);
      const int size = Kokkos::max(run_items() - begin, 0) & -(alignment / item_bytes);
      middles(moved<0>(run, begin + unit * static_cast<int>(sizeof(Unit) / item_bytes),
                       begin + size, 1));
#pragma unroll 1
      for (int loose = unit; loose < run_items() - size; loose += sweep().extent[0].value()) {
        const int item = loose < begin ? loose : loose + size;
        ends(moved<0>(run, item, item + 1, 1));
      }
    });
  }

  __device__ __forceinline__ void for_each_stored(const auto& middles, const auto& items_of) const {
    if constexpr (packable) {
      if (box.alignment > 0) return for_each_part<Packet, store_bytes>(middles, items_of);
    }
    for_each_item(items_of);
  }

  // Calls visit(k, address) at each place of a Walk, with a constant k.
  template <int k = 0>
  __device__ __forceinline__ void for_each_packet(auto* at, auto advance, int room,
                                                  const auto& visit) const {
    if (room <= 0) return;
    visit(k, at);
    if constexpr (k + 1 < packets)
      for_each_packet<k + 1>(at + advance, advance, room - sweep().step, visit);
  }

  // Calls visit(address in the array, address in shared memory) at each place of a Walk.
  __device__ __forceinline__ void for_each_place(const Walk& walk, auto* slots,
                                                 const auto& visit) const {
    auto* global = data() + walk.offset;
    slots += walk.slot;
#pragma unroll 3
    for (int room = walk.room; room > 0; room -= sweep().step) {
      visit(global, slots);
      global += sweep().advance;
      slots += sweep().slot_step;
    }
  }

  // To keep many loads in flight, they are asynchronous where the GPU allows, and else batched in
  // registers.
  template <class Unit>
  __device__ __forceinline__ void load_walk(const Walk& walk, Item* slots) const {
    constexpr bool word = (sizeof(Unit) == 4 || sizeof(Unit) == 8) && alignof(Unit) == sizeof(Unit);
    if constexpr (vendor::stages_asynchronously && (OneOf<Unit, Packet> || word)) {
      for_each_place(walk, slots, [](const Item* from, Item* to) {
        vendor::stage(reinterpret_cast<Unit*>(to), reinterpret_cast<const Unit*>(from));
      });
    } else {
      constexpr int batch = sizeof(Unit) <= 4   ? Tuning::small_loads
                            : sizeof(Unit) < 16 ? 4
                                                : divide_up<int>(Tuning::load_bytes, sizeof(Unit));
      const Item* from = data() + walk.offset;
      Item* to = slots + walk.slot;
#pragma unroll 1
      for (int room = walk.room; room > 0; room -= batch * sweep().step) {
        load_batch<Unit, batch>(from, to, room);
        from += batch * sweep().advance;
        to += batch * sweep().slot_step;
      }
    }
  }

  // All loads start before the first store. The recursion gives each a variable of its own.
  template <class Unit, int count>
  __device__ __forceinline__ void load_batch(const Item* from, Item* to, int room) const {
    const Unit unit = *reinterpret_cast<const Unit*>(from);
    if constexpr (count > 1) {
      if (room > sweep().step)
        load_batch<Unit, count - 1>(from + sweep().advance, to + sweep().slot_step,
                                    room - sweep().step);
    }
    *reinterpret_cast<Unit*>(to) = unit;
  }

  __device__ __forceinline__ void store_packets(const Walk& walk, const Item* shared) const {
    constexpr int count = items_in_packet<Item>;
    const int slots = box.axis[0].slots;
    if (slots == 1 && bytes_to(packet_bytes, shared + walk.slot) == 0 &&
        sweep().slot_step % count == 0) {
      return for_each_place(walk, shared, [](Item* to, const Item* from) {
        *reinterpret_cast<Packet*>(to) = *reinterpret_cast<const Packet*>(from);
      });
    }
    for_each_place(walk, shared,
                   [&](Item* to, const Item* from) { store_gathered(to, from, slots); });
  }
};

}  // namespace ksscan::impl::gpu
