// Finds the indices for which a selection's predicate holds, without a branch on its results.
#pragma once

#include <cstdint>

#include "lockstep/sweep.hpp"

namespace ksscan::impl::host {

using Flag = std::uint8_t;    // 0 or 1
using Place = std::uint16_t;  // how far an index is into its tile

// A user's predicate, as a loop that stores its results for [begin, end).
struct FlagLoop {
  const void* function;
  void (*loop)(const void* function, VectorIsa isa, Index begin, Index end, Flag* flags);
};

inline constexpr Index spare_places = 16;

// Lists the places of the hits among `count` indices, and returns their number. The indices start
// at `first`, and `step` is 1 or -1. It may overwrite `spare_places` more.
Index find_hits(const FlagLoop& predicate, Index first, Index step, Index count, Place* places);

}  // namespace ksscan::impl::host
