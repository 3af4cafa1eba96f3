// Copies a tile of a single line between a user's functions and shared memory.
#pragma once

#include <cstddef>

#include "../problem/checked.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// Such a problem calls a function of the index. With `across`, only its sink does.
template <class P>
concept SingleLine = !Addressable<decltype(P::source.memory)> ||
                     requires(const P& given) { impl::destination(given.sink.memory).function; };

// The calls for one tile, of which a thread makes up to `items`.
template <int threads, int items, class Memory>
struct CallStaging {
  using Item = typename Memory::Item;

  const Memory& memory;
  Index origin;
  int slots;

  // A full tile has no branch between its calls.
  __device__ __forceinline__ void load(std::byte* buffer, const auto& /*early*/) const {
    auto* const shared = reinterpret_cast<Item*>(buffer);
    if constexpr (sizeof(Item) <= 16) {
      if (slots == threads * items) {
        constexpr int most = divide_up(items, divide_up(items, 33));
#pragma unroll
        for (int done = 0; done < items; done += most) {
          load_batch<most>(shared, thread_index() + done * threads,
                           [&](int k) { return done + k < items; });
        }
        return;
      }
    }
    constexpr int batch = divide_up<int>(16, sizeof(Item) < 4 ? 4 : sizeof(Item));
#pragma unroll 1
    for (int first = thread_index(); first < slots; first += batch * threads)
      load_batch<batch>(shared, first, [&](int k) { return first + k * threads < slots; });
  }

  __device__ __forceinline__ void prefetch_edges() const {}

  __device__ __forceinline__ void store(std::byte* buffer, int shift) const {
    const auto* const shared = reinterpret_cast<const Item*>(buffer + shift);
    const Index first = origin + thread_index();
    for (int k = 0; k < slots - thread_index(); k += threads)
      memory.store(first + k, shared[thread_index() + k]);
  }

 private:
  // Loads the thread's kth slot from `first` on, for each k under `count` that is wanted. It makes
  // all calls before it stores their values, so that their loads overlap.
  template <int count, class Wanted>
  __device__ __forceinline__ void load_batch(Item* shared, int first, const Wanted& wanted) const {
    Uninitialized<Item, count> loaded;
#pragma unroll
    for (int k = 0; k < count; ++k) {
      if (wanted(k)) loaded[k] = memory.load(origin + first + k * threads);
    }
#pragma unroll
    for (int k = 0; k < count; ++k) {
      if (wanted(k)) shared[first + k * threads] = loaded[k];
    }
  }
};

}  // namespace ksscan::impl::gpu
