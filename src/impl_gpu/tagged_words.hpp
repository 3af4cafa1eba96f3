// Values that one block publishes in scratch memory for others to read.
//
// Each 32 bits of a value share a 64-bit word with a tag, which marks them as valid. So a reader
// needs no fence. A tag includes the launch's epoch, so the memory needs no clearing between
// launches.
#pragma once

#include <cstdint>

#include "../base/bits.hpp"
#include "../problem/path_plan.hpp"
#include "tile_counter.hpp"

namespace ksscan::impl::gpu {

using vendor::Word;

// A launch has this many tags, from `first_tag` on.
inline constexpr std::uint32_t launch_tags = 1U << 12;
static_assert(max_epoch <= UINT32_MAX / launch_tags);

inline std::uint32_t first_tag(const Scratch& scratch) { return scratch.epoch * launch_tags; }

// The words follow the TileCounter.
inline std::size_t tagged_bytes(Index words) { return TileCounter::bytes + words * sizeof(Word); }
KOKKOS_FORCEINLINE_FUNCTION Word* tagged_words(const Scratch& scratch) {
  return scratch.bytes > 0 ? reinterpret_cast<Word*>(scratch.data + TileCounter::bytes) : nullptr;
}

// Lanes that leave a polling loop at different times stay apart on NVIDIA GPUs, and each of their
// later shuffles would take a slow path.
__device__ __forceinline__ void rejoin_after_polling() { vendor::sync_lanes(vendor::all_lanes); }

template <class T>
__device__ __forceinline__ void publish_tagged(Word* slot, std::uint32_t tag, const T& value) {
  const auto payload = Words<T>::of(value);
#pragma unroll
  for (int k = 0; k < Words<T>::count; ++k)
    vendor::store_word(slot + k, Word{tag} << 32 | payload.word[k]);
}

// Polls until the values at slot(0) to slot(batch - 1) have the tag, and reads them.
template <class T, int batch, class Slot>
__device__ __forceinline__ void await_tagged(const Slot& slot, std::uint32_t tag,
                                             Uninitialized<T, batch>& values) {
  constexpr int value_words = Words<T>::count;
  Word words[batch * value_words];
  for (bool published = false; !published;) {
#pragma unroll
    for (int k = 0; k < batch * value_words; ++k)
      words[k] = vendor::load_word(slot(k / value_words) + k % value_words);
    published = true;
#pragma unroll
    for (const Word word : words) published &= static_cast<std::uint32_t>(word >> 32) == tag;
    if (!published) vendor::pause();
  }
#pragma unroll
  for (int j = 0; j < batch; ++j) {
    Words<T> payload;
#pragma unroll
    for (int k = 0; k < value_words; ++k)
      payload.word[k] = static_cast<std::uint32_t>(words[j * value_words + k]);
    values[j] = payload.value();
  }
}

}  // namespace ksscan::impl::gpu
