// Copies a tile between a source's or sink's memory and shared memory, with the widest accesses
// that its layout allows. Slot s of the tile is column s % width of row s / width, in the order of
// memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../problem/problem.hpp"
#include "tile_strides.hpp"
#include "tiling.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// The loads or stores of one tile, of which a thread copies about `items` slots. Only contiguous
// tiles take the non-temporal hint, as the others may share cache lines with a neighbour.
template <class Tuning, int threads, int items, class Memory>
class Staging {
 public:
  using Item = typename Memory::Item;

  __device__ __forceinline__ Staging(const Tiling& tiling, const Tile& tile, const Memory& memory,
                                     const TileStrides& strides, const TileOrigin& origin)
      : tiling_(tiling),
        memory_(memory),
        strides_(strides),
        columns_(tile.columns),
        slots_(tile.rows() * tiling.width.value()),
        origin_(origin.offset),
        shift_(origin.shift) {}

  // Starts to copy the tile to `buffer` plus the origin's shift. It has arrived after
  // vendor::await_staged and a barrier.
  __device__ __forceinline__ void load(std::byte* buffer) const {
    if constexpr (Addressable<Memory>) {
      if (strides_.contiguous) return load_run(buffer + shift_);
    }
    if constexpr (!Addressable<Memory> && sizeof(Item) <= 16) {
      if (strides_.contiguous && slots_ == threads * items) {
        return load_full(reinterpret_cast<Item*>(buffer));
      }
    }
    if constexpr (packable) {
      if (in_packets()) return load_units<Packet>(buffer, strides_.by_packet);
    }
    load_units<Item>(buffer, strides_.by_item);
  }

  // Fetches the sectors that the tile's first strip shares with the strip before, ahead of `store`.
  __device__ __forceinline__ void prefetch_edge() const {
    if constexpr (packable && vendor::sector_bytes > 1) {
      if (!strides_.splits_sectors) return;
      const int rows = Kokkos::min(tiling_.width.quotient(slots_), tiling_.span.value());
#pragma unroll 1
      for (int row = thread_index(); row < rows; row += threads) {
        const Item* const first = data() + origin_ + row * strides_.row;
        if (reinterpret_cast<std::uintptr_t>(first) % vendor::sector_bytes != 0) {
          vendor::prefetch_sector(first);
        }
      }
    }
  }

  // Copies the tile from `buffer + shift`. The shift may be that of the input.
  __device__ __forceinline__ void store(std::byte* buffer, int shift) const {
    if constexpr (Addressable<Memory>) {
      if (strides_.contiguous && shift == shift_) return store_run(buffer + shift);
    }
    if constexpr (CallsBody<Memory> && sizeof(Item) <= 8) {
      return make_final_calls(reinterpret_cast<Item*>(buffer + shift));
    }
    if (strides_.contiguous) return store_items(reinterpret_cast<const Item*>(buffer + shift));
    if constexpr (packable) {
      if (in_packets() && shift == 0) return store_units<Packet>(buffer, strides_.by_packet);
    }
    store_units<Item>(buffer + shift, strides_.by_item);
  }

 private:
  static constexpr bool packable = Addressable<Memory> && packet_bytes % sizeof(Item) == 0;
  static constexpr int run_packets = divide_up<int>(items * sizeof(Item), packet_bytes);
  static constexpr bool unrolls_stores = Addressable<Memory> || vendor::unrolls_any_loop;
  static constexpr int unrolled_item_stores = unrolls_stores ? 8 : 1;
  static constexpr int unrolled_unit_stores = unrolls_stores ? 4 : 1;

  // Every access to an array starts from this address.
  __device__ __forceinline__ auto* data() const { return vendor::in_global(memory_.data); }

  __device__ __forceinline__ Item load_item(Index offset) const {
    if constexpr (Addressable<Memory>) return data()[offset];
    else return memory_.load(offset);
  }

  __device__ __forceinline__ void store_item(Index offset, const Item& item) const {
    if constexpr (Addressable<Memory>) data()[offset] = item;
    else memory_.store(offset, item);
  }

  __device__ __forceinline__ bool in_packets() const {
    return strides_.packets &&
           (tiling_.width.value() == 1 || columns_ % items_in_packet<Item> == 0);
  }

  // A contiguous tile is whole packets, with a few loose bytes at either end.
  struct Run {
    int head;
    int packets;
    int loose;  // the byte that this thread moves, or -1
  };

  __device__ __forceinline__ Run run() const {
    const int bytes = slots_ * static_cast<int>(sizeof(Item));
    const int head = Kokkos::min(bytes, -shift_ & (packet_bytes - 1));
    const int packets = (bytes - head) / packet_bytes;
    const int loose = thread_index() + (thread_index() < head ? 0 : packets * packet_bytes);
    return {head, packets, loose < bytes ? loose : -1};
  }

  __device__ __forceinline__ void load_run(std::byte* shared) const {
    const auto* const global = reinterpret_cast<const std::byte*>(data() + origin_);
    const auto [head, packets, loose] = run();
    vendor::stage_run<threads, run_packets, Tuning::nontemporal_loads>(
        reinterpret_cast<Packet*>(shared + head), reinterpret_cast<const Packet*>(global + head),
        packets);
    if (loose >= 0) shared[loose] = global[loose];
  }

  __device__ __forceinline__ void store_run(const std::byte* shared) const {
    auto* const global = reinterpret_cast<std::byte*>(data() + origin_);
    const auto [head, packets, loose] = run();
    vendor::unstage_run<threads, run_packets>(reinterpret_cast<Packet*>(global + head),
                                              reinterpret_cast<const Packet*>(shared + head),
                                              packets);
    if (loose >= 0) global[loose] = shared[loose];
  }

  // Loads a full tile through a user's function. There is no branch between the calls, so all their
  // loads start before any is waited for.
  __device__ __forceinline__ void load_full(Item* shared) const {
    constexpr int batch = divide_up(items, divide_up(items, 33));
    const Index first = origin_ + thread_index();
#pragma unroll
    for (int done = 0; done < items; done += batch) {
      Uninitialized<Item, batch> loaded;
#pragma unroll
      for (int k = done; k < done + batch && k < items; ++k)
        loaded[k - done] = memory_.load(first + k * threads);
#pragma unroll
      for (int k = done; k < done + batch && k < items; ++k)
        shared[thread_index() + k * threads] = loaded[k - done];
    }
  }

  __device__ __forceinline__ void store_items(const Item* shared) const {
    const Index first = origin_ + thread_index();
#pragma unroll unrolled_item_stores
    for (int k = 0; k < slots_ - thread_index(); k += threads) {
      store_item(first + k, shared[thread_index() + k]);
    }
  }

  // A body's final call usually reads its input again, and no such load can pass the stores of the
  // call before. So the thread first repeats its other calls, whose loads overlap and fill the L1
  // cache. Their results go to a used slot, only so that they are not optimised out.
  __device__ __forceinline__ void make_final_calls(Item* shared) const {
    if (thread_index() >= slots_) return;
    std::uint32_t results = 0;
    if (slots_ == threads * items) {
#pragma unroll
      for (int k = 0; k < items; ++k) {
        const auto words = Words<Item>::of(memory_.load(origin_ + thread_index() + k * threads));
        for (const std::uint32_t word : words.word) results ^= word;
      }
    }
#pragma unroll 1
    for (int slot = thread_index(); slot < slots_; slot += threads) {
      memory_.store(origin_ + slot, shared[slot]);
    }
    *reinterpret_cast<std::byte*>(shared + thread_index()) = static_cast<std::byte>(results);
  }

  // A thread's position during its passes over the tile.
  struct Place {
    int slot;
    int row;  // in its strip
    Index offset;
  };

  template <class Unit>
  __device__ __forceinline__ Place first_place(const PassStride& pass) const {
    const int slot = thread_index() * static_cast<int>(sizeof(Unit) / sizeof(Item));
    const int column = tiling_.width.remainder(slot);
    const int strip = tiling_.span.quotient(tiling_.width.quotient(slot));
    const int row = tiling_.span.remainder(tiling_.width.quotient(slot));
    return {slot < pass.slots && column < columns_ ? slot : slots_, row,
            origin_ + strip * strides_.strip + row * strides_.row + column * strides_.column};
  }

  __device__ __forceinline__ void advance(Place& place, const PassStride& pass) const {
    place.slot += pass.slots;
    place.row += pass.rows;
    place.offset += pass.advance;
    if (place.row >= tiling_.span.value()) {
      place.row -= tiling_.span.value();
      place.offset += strides_.wrap;
    }
  }

  template <class Unit>
  __device__ __forceinline__ Unit fetch(Index offset) const {
    if constexpr (OneOf<Unit, Item>) return load_item(offset);
    else return *reinterpret_cast<const Unit*>(data() + offset);
  }

  // Loads the tile in Units, which are items or packets. To keep many loads in flight, they are
  // asynchronous where the GPU allows, and else batched in registers.
  template <class Unit>
  __device__ __forceinline__ void load_units(std::byte* buffer, const PassStride& pass) const {
    const auto at = [&](int slot) { return reinterpret_cast<Unit*>(buffer + slot * sizeof(Item)); };
    Place place = first_place<Unit>(pass);
    if constexpr (vendor::stages_asynchronously && Addressable<Memory> &&
                  (OneOf<Unit, Packet> ||
                   (Number<Unit> && (sizeof(Unit) == 4 || sizeof(Unit) == 8)))) {
#pragma unroll 1
      for (; place.slot < slots_; advance(place, pass)) {
        vendor::stage(at(place.slot), reinterpret_cast<const Unit*>(data() + place.offset));
      }
    } else {
      constexpr int wanted = divide_up<int>(items * sizeof(Item), sizeof(Unit));
      constexpr int room =  // in registers
          divide_up<int>(Addressable<Memory> ? 68 : 16, sizeof(Unit) < 4 ? 4 : sizeof(Unit));
      constexpr int batch = divide_up(wanted, divide_up(wanted, room));
#pragma unroll 1
      while (place.slot < slots_) {
        const int first = place.slot;
        Uninitialized<Unit, batch> loaded;
#pragma unroll
        for (int k = 0; k < batch; ++k, advance(place, pass)) {
          if (place.slot < slots_) loaded[k] = fetch<Unit>(place.offset);
        }
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          if (first + k * pass.slots < slots_) *at(first + k * pass.slots) = loaded[k];
        }
      }
    }
  }

  template <class Unit>
  __device__ __forceinline__ void store_units(const std::byte* buffer,
                                              const PassStride& pass) const {
#pragma unroll unrolled_unit_stores
    for (Place place = first_place<Unit>(pass); place.slot < slots_; advance(place, pass)) {
      const Unit& unit = *reinterpret_cast<const Unit*>(buffer + place.slot * sizeof(Item));
      if constexpr (OneOf<Unit, Item>) store_item(place.offset, unit);
      else *reinterpret_cast<Unit*>(data() + place.offset) = unit;
    }
  }

  const Tiling& tiling_;
  const Memory& memory_;
  const TileStrides& strides_;
  int columns_;
  int slots_;
  Index origin_;
  int shift_;
};

}  // namespace ksscan::impl::gpu
