// Copies a tile of a single line between a user's functions and shared memory.
#pragma once

#include <cstddef>

#include "../problem/problem.hpp"
#include "tile_strides.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// The calls for one tile, of which a thread makes up to `items`.
template <int threads, int items, class Memory>
class CallStaging {
 public:
  using Item = typename Memory::Item;

  __device__ __forceinline__ CallStaging(const Memory& memory, const TileStrides& /*box*/,
                                         const TileOrigin& origin)
      : memory_(memory), slots_(origin.extent[0]), origin_(origin.offset) {}

  __device__ __forceinline__ void load(std::byte* buffer) const {
    auto* const shared = reinterpret_cast<Item*>(buffer);
    if constexpr (sizeof(Item) <= 16) {
      if (slots_ == threads * items) return load_full(shared);
    }
    constexpr int batch = divide_up<int>(16, sizeof(Item) < 4 ? 4 : sizeof(Item));
#pragma unroll 1
    for (int first = thread_index(); first < slots_; first += batch * threads) {
      Uninitialized<Item, batch> loaded;
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (first + k * threads < slots_) loaded[k] = memory_.load(origin_ + first + k * threads);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (first + k * threads < slots_) shared[first + k * threads] = loaded[k];
      }
    }
  }

  __device__ __forceinline__ void prefetch_edges() const {}

  __device__ __forceinline__ void store(std::byte* buffer, int shift) const {
    const auto* const shared = reinterpret_cast<const Item*>(buffer + shift);
    const Index first = origin_ + thread_index();
#pragma unroll unrolled_item_stores
    for (int k = 0; k < slots_ - thread_index(); k += threads) {
      memory_.store(first + k, shared[thread_index() + k]);
    }
  }

 private:
  static constexpr int unrolled_item_stores = vendor::unrolls_any_loop ? 8 : 1;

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

  const Memory& memory_;
  int slots_;
  Index origin_;
};

}  // namespace ksscan::impl::gpu
