// Packs flags into bits. Loops that write flags as bytes need no branch, and can be vectorised.
#pragma once

#include <bit>
#include <cstdint>

#include "sizes.hpp"

namespace ksscan::impl {

// Bit k of the result is flags[k], which is 0 or 1.
template <class Word = std::uint64_t>
[[gnu::always_inline]] KSSCAN_IMPL_CONSTEXPR Word pack_flags(const std::uint8_t* flags) {
  // A product with this moves the lowest bit of each byte into the highest byte.
  constexpr std::uint64_t gather =
      std::endian::native == std::endian::little ? 0x0102040810204080 : 0x8040201008040201;
  std::uint64_t bits = 0;
  for (unsigned k = 0; k < 8 * sizeof(Word); k += 8) {
    std::uint64_t bytes = 0;
    __builtin_memcpy(&bytes, flags + k, sizeof bytes);
    bits |= bytes * gather >> 56 << k;
  }
  return static_cast<Word>(bits);
}

}  // namespace ksscan::impl
