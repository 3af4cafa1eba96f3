#include "selection.hpp"

#include <cstring>

namespace ksscan::impl::host {

// Packs 64 flags into a word. The multiplication gathers the lowest bits of eight bytes in its
// highest byte.
static std::uint64_t packed(const std::uint8_t* flags) {
  constexpr std::uint64_t gather =
      std::endian::native == std::endian::little ? 0x0102040810204080 : 0x8040201008040201;
  std::uint64_t word = 0;
  for (int k = 0; k < 64; k += 8) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, flags + k, sizeof bytes);
    word |= bytes * gather >> 56 << k;
  }
  return word;
}

Index find_hits(const ErasedPredicate& predicate, Index first, Index step, Index count,
                std::uint64_t* words) {
  constexpr Index batch = 512;
  Index hits = 0;
  for (Index done = 0; done < count; done += batch) {
    const Index size = std::min(batch, count - done);
    const Index begin = step > 0 ? first + done : first - done - size + 1;
    alignas(64) std::uint8_t flags[batch];
    predicate(begin, begin + size, flags);
    if (step < 0) std::reverse(flags, flags + size);
    std::fill(flags + size, flags + round_up<Index>(size, 64), 0);
    for (Index k = 0; k < size; k += 64, ++words) {
      *words = packed(flags + k);
      hits += std::popcount(*words);
    }
  }
  return hits;
}

}  // namespace ksscan::impl::host
