// The tile totals (CUB's aggregates) that blocks publish in scratch memory for later tiles to read.
//
// The totals of a chain form a fixed tree. Level 0 has a node for each tile, and each higher level
// a node for every `radix` nodes below. The digits of a tile's part number say which nodes make up
// its prefix, so the bracketing never depends on timing.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "../problem/path_plan.hpp"
#include "tagged_words.hpp"
#include "tile_counter.hpp"
#include "tiling.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

template <class T>
class TileState {
 public:
  static constexpr int value_words = Words<T>::count;

  TileState(const Scratch& scratch, const Tiling& tiling, int radix_bits)
      : words_(tiling.shared ? reinterpret_cast<Word*>(scratch.data + TileCounter::bytes)
                             : nullptr),
        tag_(first_tag(scratch)),
        publishing_parts_(tiling.parts.value() - 1),
        node_words_(tiling.width.value() * value_words),
        radix_bits_(radix_bits),
        levels_(
            divide_up<int>(std::bit_width(static_cast<unsigned>(publishing_parts_)), radix_bits)),
        chain_nodes_(nodes_in_chain(tiling, radix_bits)) {}

  static std::size_t bytes(const Tiling& tiling, int radix_bits) {
    if (!tiling.shared) return 0;
    const auto nodes =
        static_cast<std::size_t>(tiling.most_chains) * nodes_in_chain(tiling, radix_bits);
    return TileCounter::bytes + nodes * tiling.width.value() * value_words * sizeof(Word);
  }

  __device__ __forceinline__ int levels() const { return levels_; }

  // The place of a node among those of its chain.
  __device__ __forceinline__ int place(int level, int index) const {
    KSSCAN_IMPL_SCALAR_LOOP
    for (int below = 0; below < level; ++below) index += publishing_parts_ >> (below * radix_bits_);
    return index;
  }

  // The first word of a column of a chain.
  __device__ __forceinline__ Word* column_of(int chain, int column) const {
    return words_ + (Index{chain * chain_nodes_} * node_words_ + column * value_words);
  }

  __device__ __forceinline__ void publish(Word* column, int place, const T& value) const {
    gpu::publish_tagged(word_at(column, place), tag_, value);
  }

  // Polls until the nodes at `places` are published, and reads them.
  template <int batch>
  __device__ __forceinline__ void await(Word* column, const int (&places)[batch],
                                        Uninitialized<T, batch>& values) const {
    gpu::await_tagged([&](int k) { return word_at(column, places[k]); }, tag_, values);
  }

 private:
  __device__ __forceinline__ Word* word_at(Word* column, int place) const {
    return column +
           std::uint64_t{static_cast<unsigned>(place)} * static_cast<unsigned>(node_words_);
  }

  static int nodes_in_chain(const Tiling& tiling, int radix_bits) {
    int nodes = 0;
    for (int level = tiling.parts.value() - 1; level > 0; level >>= radix_bits) nodes += level;
    return nodes;
  }

  Word* words_;
  std::uint32_t tag_;
  int publishing_parts_;  // nothing follows the last part, so it has no node
  int node_words_;
  int radix_bits_;
  int levels_;
  int chain_nodes_;
};

}  // namespace ksscan::impl::gpu
