// The bracketing of `reproducible` sums. It is a public promise, written out in docs/accuracy.md:
// changing anything here changes users' results.
//
// A leaf of 16 elements is scanned by Sklansky's network. A piece of 16^(k+1) elements is 16 pieces
// of 16^k, each finished first; then the last output of one is added to every output of the next.
// The seed is added last. All arithmetic is in the accumulator type.
#pragma once

#include <cstdint>

namespace ksscan::impl::bracketing {

inline constexpr int leaf = 16;
inline constexpr int radix = 16;
inline constexpr int max_levels = 15;  // enough for any 64-bit index

// The elements in a piece. Leaves are the pieces of level 0.
template <int level>
inline constexpr std::int64_t piece = radix * piece<level - 1>;
template <>
inline constexpr std::int64_t piece<0> = leaf;

// How many levels a line has more than one piece of. Each needs a carry.
constexpr int carried_levels(std::int64_t length) {
  int levels = 0;
  for (std::int64_t last = (length - 1) / leaf; last > 0; last /= radix) ++levels;
  return levels;
}

}  // namespace ksscan::impl::bracketing
