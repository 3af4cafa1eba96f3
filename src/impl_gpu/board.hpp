// Where blocks draw their tiles, and post the totals that later tiles of a chain need.
//
// A chain's totals form a fixed tree: level 0 has a node for each part, and each level above a node
// for every `radix` nodes below. The digits of a part's number say which nodes precede it, so the
// bracketing never depends on timing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../core/route.hpp"
#include "shuffle.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

using vendor::Word;

// Hands out tile numbers in order. A block that waits only for lower numbers cannot hang, however
// few blocks are resident and whatever order they start in.
class Tickets {
 public:
  static constexpr std::size_t bytes = 128;  // a cache line to itself

  Tickets(const Scratch& scratch, int tiles)
      : counter_(reinterpret_cast<Word*>(scratch.data)), tiles_(tiles) {}

  // Called by the whole block, until the first number that is no tile.
  __device__ __forceinline__ int draw() const {
    __shared__ int drawn;
    if (thread_index() == 0) {
      const Word ticket = vendor::increment_word(counter_);
      if (ticket + 1 == Word{gridDim.x} + tiles_) vendor::store_word(counter_, 0);  // the very last
      drawn = static_cast<int>(ticket);
    }
    __syncthreads();
    return drawn;
  }

 private:
  Word* counter_;
  int tiles_;
};

// Each 32 bits of a value share a word with the number of the round. A reader therefore needs no
// fence, and the board no clearing between rounds.
template <class T>
class Board {
 public:
  static constexpr int value_words = Words<T>::count;

  Board(const Scratch& scratch, int parts, int width, int radix_bits)
      : words_(parts > 1 ? reinterpret_cast<Word*>(scratch.data + Tickets::bytes) : nullptr),
        tag_(scratch.round),
        parts_(parts),
        width_(width),
        radix_bits_(radix_bits),
        chain_nodes_(nodes_in_chain(parts, radix_bits)) {}

  static std::size_t bytes(int chains, int parts, int width, int radix_bits) {
    const auto nodes = static_cast<std::size_t>(chains) * nodes_in_chain(parts, radix_bits);
    return Tickets::bytes + nodes * width * value_words * sizeof(Word);
  }

  __device__ __forceinline__ int radix() const { return 1 << radix_bits_; }

  // The node of a level that a part belongs to, and how many of its siblings precede it.
  __device__ __forceinline__ int node(int part, int level) const {
    return part >> (level * radix_bits_);
  }
  __device__ __forceinline__ int digit(int part, int level) const {
    return node(part, level) & (radix() - 1);
  }

  __device__ __forceinline__ void post(int chain, int level, int index, int column,
                                       const T& value) const {
    Word* const slot = address(chain, level, index, column);
    const auto payload = Words<T>::of(value);
#pragma unroll
    for (int k = 0; k < value_words; ++k) {
      vendor::store_word(slot + k, Word{tag_} << 32 | payload.word[k]);
    }
  }

  __device__ __forceinline__ T await(int chain, int level, int index, int column) const {
    const Word* const slot = address(chain, level, index, column);
    Words<T> payload;
    while (true) {
      bool posted = true;
#pragma unroll
      for (int k = 0; k < value_words; ++k) {
        const Word word = vendor::load_word(slot + k);
        posted &= word >> 32 == tag_;
        payload.word[k] = static_cast<std::uint32_t>(word);
      }
      if (posted) return payload.value();
      vendor::pause();
    }
  }

 private:
  // Nothing follows the last part, so it has no node.
  static int nodes_in_chain(int parts, int radix_bits) {
    int nodes = 0;
    for (int level = parts - 1; level > 0; level >>= radix_bits) nodes += level;
    return nodes;
  }

  __device__ __forceinline__ Word* address(int chain, int level, int index, int column) const {
#pragma unroll 1
    for (int below = 0; below < level; ++below) index += node(parts_ - 1, below);
    return words_ + ((Index{chain} * chain_nodes_ + index) * width_ + column) * value_words;
  }

  Word* words_;
  std::uint32_t tag_;
  int parts_;
  int width_;
  int radix_bits_;
  int chain_nodes_;
};

}  // namespace ksscan::impl::gpu
