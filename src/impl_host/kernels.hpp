// The vector kernels, as tables of functions for the best instruction set of this CPU.
//
// Scans run from one type to the same. Anything else is converted before and after, a block at a
// time within the L1 cache, so that the number of kernels stays small.
#pragma once

#include <cstdint>
#include <type_traits>

#include "simd.hpp"

namespace ksscan::impl::host {

inline constexpr Index max_step = 16;  // elements that a kernel takes at once

constexpr Index size_of(Element element) {
  using enum Element;
  if (element == i8 || element == u8) return 1;
  if (element == f16 || element == bf16 || element == i16 || element == u16) return 2;
  return element == f32 || element == i32 || element == u32 ? 4 : 8;
}

// Lane is float, double, or an unsigned integer that also stands for the signed one.
template <class Lane>
using lane_carry_t = std::conditional_t<std::is_same_v<Lane, float>, double, Lane>;

// The smallest elements that the kernels for a Lane load and store.
template <class Lane>
inline constexpr Index min_item_size = std::is_same_v<Lane, float> ? 2 : sizeof(Lane);

[[gnu::always_inline]] inline void prefetch(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}

// The memory traffic that a kernel spreads over its work. In bursts between kernels, it would not
// overlap with them.
struct Traffic {
  std::uintptr_t fetch = 0;  // an address to prefetch, which may lie outside any array
  Index fetch_step = 0;      // its progress for each element

  // Whole cache lines of the block before, to be streamed past the caches: `-left` bytes.
  const std::uint8_t* from_end = nullptr;
  std::uint8_t* to_end = nullptr;
  Index left = 0;
};

// `rows` runs of `width` elements, one after another. A kernel may read a step before and after
// `in`, and write one after `out`.
struct Block {
  const void* in;
  void* out;
  Index rows;
  Index width;
  bool exclusive = false;
  // Whether the elements run downwards from the pointer, which only `rows` and `segments` allow.
  bool in_descends = false;
  bool out_descends = false;
  Traffic traffic{};
};

// The elements of a block that start a line. Arrays have a value for each element, and the even
// ones of each step come first.
template <class Lane>
struct Heads {
  Index first = 0;  // for `rows`, with another every `period`
  Index period = 0;
  const std::uint32_t* words = nullptr;  // for `segments`, a bit for each element

  Lane seed{};
  const Lane* seeds = nullptr;  // in place of `seed`; read from each head to the end of its step
  Lane* results = nullptr;      // gets the inclusive results, if not null
};

template <class Lane>
struct Scans {
  using Carry = lane_carry_t<Lane>;

  Index lanes;   // in a vector, and half as many as in a step
  bool paired;   // whether each step of `columns` has its even ones first
  bool inexact;  // whether a result depends on the bracketing
  Lane neutral;

  // earlier[k] = op(earlier[k], later[k])
  void (*join)(Carry* earlier, const Lane* later, Index count);

  // The block is one run, in whole steps unless it ends a line. The scan starts again at each head.
  void (*rows)(const Block& block, const Heads<Lane>& heads, Carry& carry);
  void (*segments)(const Block& block, const Heads<Lane>& heads, Carry& carry);

  // Each column is part of a line, and a vector holds a row or more.
  void (*few_columns)(const Block& block, Carry* carries);
  void (*fold_few_columns)(const Block& block, Carry* carries);
  // Each column is part of a line, so far partials[k], after bases[k] if the operation rounds. Both
  // are in whole steps.
  void (*columns)(const Block& block, const Lane* bases, Lane* partials);
  void (*fold_columns)(const Block& block, Lane* partials);

  bool whole_steps(Index count) const { return (count & (2 * lanes - 1)) == 0; }

  // The carries that the kernels for so many columns use.
  Index slots(Index count) const {
    return count > lanes ? (count + 2 * lanes - 1) & (-2 * lanes) : count;
  }

  // The place of element k where each step has its even ones first.
  Index paired_slot(Index k) const {
    return (k & (-2 * lanes)) + (k & 1) * lanes + (k & (2 * lanes - 1)) / 2;
  }
};

// Touches exactly `count` elements of the user's array, from its pointer upwards.
using Conversion = void (*)(const void* from, void* to, Index count);

struct Conversions {
  Conversion widen = nullptr;
  Conversion narrow = nullptr;
  void (*stream)(const Traffic& traffic) = nullptr;  // and waits until other threads can see it
};

// Null where there is no kernel. Scans take elements of 4 or 8 bytes, and 16-bit floats, and the
// result points to the Scans of their lane type.
const void* find_scans(Element scanned, Operation operation);
Conversions find_conversions(Element in, Element scanned, Element out, bool reverse);

}  // namespace ksscan::impl::host
