// Whether a scan gains from lockstep, and what its lanes are then.
#pragma once

#include <cstddef>
#include <optional>

#include "../streaming.hpp"
#include "sweep.hpp"

namespace ksscan::impl::host {

inline constexpr Index min_piece = 16;  // tiles with shorter ones are left to the plain loops

// A row between gaps must be this long for streaming to make up for its two ends.
inline constexpr Index min_streamed_row_bytes = 1024;

// A tile of a transform passes through buffers of this size.
inline constexpr Index buffered_bytes = thread_buffer_bytes - 2048;

struct LockstepPlan {
  VectorIsa isa;
  Index piece = 0;  // the elements in each piece of a full tile, or 0 if the lanes are lines
  Tiling tiling{};
};

// Without `may_split`, each line stays whole.
std::optional<LockstepPlan> plan_lockstep(const Sweep& sweep, std::size_t carry_size,
                                          bool may_split, int threads);

inline void choose_streaming(Sweep& sweep, Streaming streaming) {
  sweep.streams =
      sweep.out.data != nullptr &&
      streams(streaming, sweep.in_place(), sweep.shape.length * sweep.shape.lines * sweep.out.size);
}

// The sweep whose lines are the pieces at the start of a tile of one line.
Sweep in_pieces(Sweep sweep, const Tile& tile, Index piece);

// The sweep of `tile` that prefetches the inputs of `next`, if that has any lines.
Sweep looking_ahead(Sweep sweep, const Tile& tile, const Tile& next);

// The pieces of an array, once they are in `buffer` by rising index.
inline SweptArray in_buffer(const void* buffer, SweptArray pieces, Index piece) {
  pieces.data = buffer;
  pieces.layout.origin = pieces.layout.step > 0 ? 0 : piece * group_lanes - 1;
  return pieces;
}

inline Sweep without_output(Sweep sweep) {
  sweep.out = {};
  return sweep;
}

}  // namespace ksscan::impl::host
