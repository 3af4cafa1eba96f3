// The inclusive prefixes that each tile of a passing chain leaves for the next one.
//
// Only the chains that advance together have slots. The next such round of chains takes the slots
// over, as if they continued the same lines: a tile reads its slots, and then overwrites them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tagged_words.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

// A tile's tag counts the tiles that had its slots before, modulo `launch_tags`. Those of them that
// are unfinished are each held by a block, so with this many blocks no two have the same tag.
inline constexpr int max_passing_blocks = launch_tags / 2;

// Each column passes `tiling.carries` values of T.
template <class T>
class PassedCarries {
 public:
  static constexpr int value_bytes = Words<T>::count * sizeof(Word);

  explicit PassedCarries(const Scratch& scratch)
      : words_(tagged_words(scratch)), first_tag_(first_tag(scratch)) {}

  static std::size_t bytes(const Tiling& tiling) {
    return tagged_bytes(Index{tiling.most_chains} * tiling.carries * tiling.width.value() *
                        Words<T>::count);
  }

  // Waits for the tile that had the slots before, if any. Values past its last are copies of that.
  // Whole waves call this, and a barrier must follow before the tile publishes.
  template <int count>
  __device__ __forceinline__ void await(const Tiling& tiling, const Tile& tile, int column,
                                        Uninitialized<T, count>& values) const {
    if (turn(tiling, tile) == 0) return;
    const auto kth = [&](int k) {
      return slot(tiling, tile, column, count > 1 ? Kokkos::min(k, tiling.carries - 1) : 0);
    };
    gpu::await_tagged(kth, tag(turn(tiling, tile) - 1), values);
    rejoin_after_polling();
  }

  // Every column of a full tile must do so, even if this tile has fewer.
  __device__ __forceinline__ void publish(const Tiling& tiling, const Tile& tile, int column, int k,
                                          const T& value) const {
    gpu::publish_tagged(slot(tiling, tile, column, k), tag(turn(tiling, tile)), value);
  }

 private:
  __device__ __forceinline__ static unsigned turn(const Tiling& tiling, const Tile& tile) {
    return tiling.concurrent_chains.quotient(tile.chain) * tiling.parts.value() + tile.part;
  }

  __device__ __forceinline__ std::uint32_t tag(unsigned turn) const {
    return first_tag_ + turn % launch_tags;
  }

  __device__ __forceinline__ Word* slot(const Tiling& tiling, const Tile& tile, int column,
                                        int k) const {
    const int row = tiling.concurrent_chains.remainder(tile.chain) * tiling.carries + k;
    return words_ + static_cast<unsigned>((row * tiling.width.value() + column) * Words<T>::count);
  }

  Word* words_;
  std::uint32_t first_tag_;
};

}  // namespace ksscan::impl::gpu
