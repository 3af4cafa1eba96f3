// The vector kernels, as tables of functions for the best instruction set of this CPU.
//
// Scans run from one type to the same. Anything else is converted before and after, a block at a
// time within the L1 cache, so that the number of kernels stays small.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "cache_line.hpp"
#include "lockstep/sweep.hpp"
#include "simd.hpp"

namespace ksscan::impl::host {

inline constexpr Index max_step = 32;  // elements that a kernel takes at once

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

// Prefetches and streaming stores that a kernel interleaves with its arithmetic. Issued in bursts
// between kernels, they would not overlap with it.
struct Traffic {
  std::uintptr_t fetch = 0;  // an address to prefetch, which may lie outside any array
  Index fetch_step = 0;      // its progress for each element

  // The previous block's results that remain to be streamed: the `-left` bytes before these ends.
  const std::uint8_t* from_end = nullptr;
  std::uint8_t* to_end = nullptr;
  Index left = 0;
};

// The data of one kernel call: `rows` rows of `width` elements, without gaps. A step is the two
// vectors that a kernel takes at once. It may read a step before and after `in`, and write one
// after `out`.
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

// The heads of a block: the elements that start a line or segment. The arrays have a value for each
// element, with the even-numbered ones of each step first.
template <class Lane>
struct Heads {
  Index first = 0;  // for `rows`, with another every `period`
  Index period = 0;
  const std::uint32_t* words = nullptr;  // for `segments`, a bit for each element

  Lane seed{};
  const Lane* seeds = nullptr;  // in place of `seed`; read from each head to the end of its step
  Lane* results = nullptr;      // gets the inclusive results, if not null
};

// A float sum is added to its double carry after so many rows, which bounds its rounding error.
inline constexpr Index max_partial_rows = 64;

// The running results of a block's lanes, with a slot for each lane of each step. The last step
// overlaps the one before it, as the last group of a LaneBlock does.
template <class Lane>
struct LaneState {
  Lane seed;
  const Lane* bases;  // in place of `seed`, if not null
  Lane* partials;     // the folds since the bases, which they include if the operation is exact
  bool fresh;         // whether the block starts at the bases, so that `partials` is only written
};

// The kernels for one element type and operation.
template <class Lane>
struct Scans {
  using Carry = lane_carry_t<Lane>;

  Index lanes;   // in a vector, and half as many as in a step
  bool paired;   // whether each step of a LaneState has its even lanes first
  bool inexact;  // whether a result depends on the bracketing
  Lane neutral;

  // earlier[k] = op(earlier[k], later[k])
  void (*join)(Carry* earlier, const Lane* later, Index count);

  // Scan the block as one sequence that restarts at each head. Its size is whole steps, unless it
  // ends a line.
  void (*rows)(const Block& block, const Heads<Lane>& heads, Carry& carry);
  void (*segments)(const Block& block, const Heads<Lane>& heads, Carry& carry);

  // Scan, or only reduce, down the columns, where a vector holds at least one row.
  void (*few_columns)(const Block& block, Carry* carries);
  void (*fold_few_columns)(const Block& block, Carry* carries);
  // The same where only a step holds a row.
  void (*narrow_columns)(const Block& block, const LaneState<Lane>& state);
  void (*fold_narrow_columns)(const Block& block, const LaneState<Lane>& state);
  // Scan, or only reduce, lines that lie side by side. There must be at least a step of them.
  void (*scan_lanes)(const LaneBlock& block, const LaneState<Lane>& state, bool exclusive);
  void (*fold_lanes)(const LaneBlock& block, const LaneState<Lane>& state);

  bool whole_steps(Index count) const { return (count & (2 * lanes - 1)) == 0; }

  // The place of element k where each step has its even ones first.
  Index paired_slot(Index k) const {
    return (k & (-2 * lanes)) + (k & 1) * lanes + (k & (2 * lanes - 1)) / 2;
  }
};

// The seeds of `count` lines, as LineAccess numbers them.
template <class Lane>
void load_seeds(const SimdScan& scan, Index first, Index direction, Index count, Lane* seeds) {
  scan.lines.load_seeds(first, direction, count, seeds);
  if constexpr (std::is_same_v<Lane, float>) {
    // Replaces NaNs by the canonical one, as rounding a payload to bfloat16 could overflow into the
    // sign.
    std::replace_if(
        seeds, seeds + count, [](float seed) { return seed != seed; },
        std::numeric_limits<float>::quiet_NaN());
  }
}

// Null where there is no kernel. Scans take elements of 4 or 8 bytes, and 16-bit floats, and the
// result points to the Scans of their lane type. Smaller integers have only SmallSums.
const void* find_scans(Element scanned, Operation operation);
Conversions find_conversions(Element in, Element scanned, Element out, bool reverse);

}  // namespace ksscan::impl::host
