// The vector kernels, as tables of functions for the best instruction set of this CPU.
//
// A block of elements is widened into lanes, scanned, and narrowed again, all within the L1 cache.
// So the scans are compiled per lane type and operation, and the conversions per element type.
#pragma once

#include <cstdint>
#include <type_traits>

#include "simd.hpp"

namespace ksscan::impl::host {

inline constexpr Index max_lanes = 8;

// Lane is float, double, or an unsigned integer that also stands for the signed one.
template <class Lane>
using lane_carry_t = std::conditional_t<std::is_same_v<Lane, float>, double, Lane>;

// `rows` runs of `width` lanes, one after another. A kernel may read a vector before and after
// `in`, and write two after `out`.
template <class Lane>
struct Block {
  const Lane* in;
  Lane* out;
  Index rows;
  Index width;
  bool exclusive;
};

template <class Lane>
struct Scans {
  using Carry = lane_carry_t<Lane>;

  Index lanes;  // in a vector
  Lane neutral;

  // earlier[k] = op(earlier[k], later[k])
  void (*join)(Carry* earlier, const Lane* later, Index count);

  // One row that is part of a line. Unless it ends the line, its width is a multiple of `lanes`.
  // Returns its last inclusive result.
  Lane (*line)(const Block<Lane>& block, Carry& carry);
  // Likewise, starting again from `seed` at each bit of `heads`.
  void (*segments)(const Block<Lane>& block, const std::uint32_t* heads, Lane seed, Carry& carry);
  // Each row is a line. Its total, if wanted, replaces its seed.
  void (*rows)(const Block<Lane>& block, Lane* seeds, bool wants_total);
  // Each row is a line, and a vector holds two or more.
  void (*short_rows)(const Block<Lane>& block, Lane seed);

  // Each column is part of a line, and a vector holds a row or more.
  void (*few_columns)(const Block<Lane>& block, Carry* carries);
  void (*fold_few_columns)(const Block<Lane>& block, Carry* carries);
  // Each column is part of a line, so far op(bases[k], partials[k]). Both have a vector to spare.
  void (*columns)(const Block<Lane>& block, const Lane* bases, Lane* partials);
  void (*fold_columns)(const Block<Lane>& block, Lane* partials);
};

// These touch exactly `count` elements, from `elements` upwards. In reverse, the last element goes
// with the first lane.
using Widening = void (*)(const void* elements, void* lanes, Index count);
using Narrowing = void (*)(const void* lanes, void* elements, Index count);

struct Conversions {
  Widening widen = nullptr;
  Narrowing narrow = nullptr;
  Narrowing stream = nullptr;  // past the caches, to whole cache lines
  void (*end_streams)() = nullptr;
};

// Null where there is no kernel. `scans` points to the Scans of the lane type.
const void* find_scans(Element lane, Operation operation);
Conversions find_conversions(Element in, Element lane, Element out, bool reverse);

}  // namespace ksscan::impl::host
