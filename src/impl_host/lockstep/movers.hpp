// The vector code of a sweep, for the best instruction set of this CPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../kernels.hpp"
#include "sweep.hpp"

namespace ksscan::impl::host {

// Cache lines to prefetch, or to stream from a buffer.
struct LineSpan {
  std::uintptr_t address;
  Index lines;
  const std::byte* from;
};

struct LineQueue {
  LineSpan* next = nullptr;
  LineSpan* end = nullptr;
  Index quota = 0;  // lines for each step
};

inline constexpr int fetch_queues = 2;  // as a core reads two stretches faster than one

// The memory traffic that is issued in small steps between other work, so that the two overlap.
struct Transfers {
  LineQueue fetches[fetch_queues];
  LineQueue stores;
};

// Only whole cache lines can be streamed, so an unfinished one waits here for the next block.
struct HeldLine {
  std::byte image[cache_line];
  std::byte* to;
  Index skip;  // where in `image` the bytes begin
  Index bytes;
};

// `count` stretches of the output, of `bytes` each. In the buffer each has a free cache line on
// both sides.
struct Stretches {
  std::byte* from;
  Index from_pitch;
  std::byte* to;
  Index to_pitch;
  Index count;
  Index bytes;
  bool forward;  // whether the next block continues them at their upper ends
};

// The transposes take a step of the transfers for this many rows of a group.
inline constexpr Index step_rows = 32;

struct Movers {
  VectorIsa isa;

  // Transpose between a group's contiguous lines, of which lane k starts at lines + offsets[k], and
  // the rows of a block. Null for
  // elements that fill a vector.
  void (*gather)(const std::byte* lines, const Index* offsets, Index rows, Matrix to, Transfers&);
  void (*scatter)(Matrix from, Index rows, std::byte* lines, const Index* offsets, Transfers&);

  void (*copy)(const Matrix& from, const Matrix& to, Index lanes, Index rows);

  void (*step)(Transfers&);
  // Appends the whole cache lines to `stores`, and returns their number. Each stretch has its own
  // HeldLine.
  Index (*enqueue)(const Stretches& stretches, HeldLine* held, LineQueue& stores);
  // Stores the held lines, and waits until other threads can see all that was streamed.
  void (*end_streams)(HeldLine* held, Index count);
};

// For elements of 1, 2, 4, 8 or 16 bytes. Null if this build or CPU has none.
const Movers* find_movers(Index size);

}  // namespace ksscan::impl::host
