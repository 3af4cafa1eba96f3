// The tile totals (CUB's aggregates) that blocks publish in scratch memory for later tiles to read.
//
// The totals of a chain form a fixed tree. Level 0 has a node for each tile, and each higher level
// a node for every `radix` nodes below. The digits of a tile's part number say which nodes make up
// its prefix, so the bracketing never depends on timing.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "tagged_words.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

template <class T>
class TileState {
 public:
  TileState(const Scratch& scratch, const Tiling& tiling, int radix_bits)
      : words_(tagged_words(scratch)),
        tag_(first_tag(scratch)),
        publishing_parts_(tiling.parts.value() - 1),
        node_words_(tiling.width.value() * Words<T>::count),
        radix_bits_(radix_bits),
        levels_(
            divide_up<int>(std::bit_width(static_cast<unsigned>(publishing_parts_)), radix_bits)),
        chain_nodes_(place(levels_, 0)) {}

  static std::size_t bytes(const Tiling& tiling, int radix_bits) {
    const TileState state({}, tiling, radix_bits);
    return tiling.shared
               ? tagged_bytes(Index{tiling.most_chains} * state.chain_nodes_ * state.node_words_)
               : 0;
  }

  __device__ __forceinline__ int levels() const { return levels_; }

  // The place of a node among those of its chain.
  KOKKOS_FORCEINLINE_FUNCTION int place(int level, int index) const {
    KSSCAN_IMPL_SCALAR_LOOP
    for (int below = 0; below < level; ++below) index += publishing_parts_ >> (below * radix_bits_);
    return index;
  }

  // The first word of a column of a chain.
  __device__ __forceinline__ Word* column_of(int chain, int column) const {
    return words_ + (Index{chain * chain_nodes_} * node_words_ + column * Words<T>::count);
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

  Word* words_;
  std::uint32_t tag_;
  int publishing_parts_;  // nothing follows the last part, so it has no node
  int node_words_;
  int radix_bits_;
  int levels_;
  int chain_nodes_;
};

}  // namespace ksscan::impl::gpu
