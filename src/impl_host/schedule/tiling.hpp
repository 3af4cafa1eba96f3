// Cuts a scan into parts for threads. Nothing here depends on the value type.
//
// The rows of all panels form one sequence, and a part is a range of it. The cuts depend only on
// the shape, the heads and the number of threads, and so do a result's bits.
#pragma once

#include <atomic>
#include <cstddef>

#include "../../problem/shape.hpp"
#include "../memory/streaming.hpp"
#include "../memory/thread_buffer.hpp"
#include "heads.hpp"
#include "tile_kernel.hpp"
#include "workers.hpp"

namespace ksscan::impl::host {

// Where a kernel allows a line to be cut.
enum class Cuts : unsigned char {
  anywhere,
  at_pieces,  // into pieces of one size of the `reproducible` bracketing
  at_heads
};

// What the schedule must know of a kernel.
struct KernelTraits {
  Index max_width = 1;  // of a panel

  Index in_bytes = 0;  // read for each element
  Index out_bytes = 0;
  double nanoseconds = 0;       // of arithmetic for each element, at least
  double cut_cost = 1.9;        // the time to reduce and scan, over that to scan
  std::size_t total_bytes = 0;  // for each line of a panel
  std::size_t note_bytes = 0;   // after those, for each 64 rows
  Cuts cuts = Cuts::anywhere;
  bool descends = false;    // whether the one line runs down through memory
  bool uses_total = false;  // whether `scan` gains from a tile's total even if no other tile does
  bool exact = false;       // whether the cuts cannot change a result
  // For a kernel that calls a user's function, the time for an element in its last small call.
  std::atomic<float>* measured_nanoseconds = nullptr;
};

// A place in the sequence of rows.
struct Cut {
  Index panel;
  Index row;
  bool is_head;
};

struct Tiling {
  Index length = 0;
  Index lines = 0;
  Index group = 1;  // no panel spans two groups of this many lines
  Index width = 1;  // of a panel
  Index panels = 0;
  Index parts = 1;
  bool cuts_lines = false;
  Index chunks = 0;          // of each part, if other threads may take some of them
  Index height = 0;          // of each part, if that is fixed
  Index slack = 0;           // how far a cut may move back to a head
  bool single_pass = false;  // whether a thread's share of the parts would leave the caches
  bool small = false;        // whether threads pay only if a user's function is costly
  std::size_t total_bytes = 0;
  std::size_t part_bytes = 0;  // of scratch

  std::size_t scratch_bytes() const { return static_cast<std::size_t>(parts) * part_bytes; }

  // Where a part begins. `heads` may be null.
  Cut cut(Index part, const Heads* heads) const;
  Index first_line(Index panel) const;
};

Tiling make_tiling(const Shape& shape, const KernelTraits& traits, const Heads* heads, int threads);

// The time that it takes to start and join a team.
double launch_nanoseconds(int threads);

// What the scheduler keeps in scratch after each part's total.
inline constexpr std::size_t part_status_bytes = 120;

struct Launch {
  const Tiling& tiling;
  const KernelTraits& traits;
  const Workers& workers;
  std::byte* scratch;  // tiling.scratch_bytes() of any contents, aligned to thread_buffer_alignment
  const Heads* heads = nullptr;
  Traffic traffic{};
  Runs inputs[2] = {};  // of a small problem, as far as they are known
};

void run_tiles(const Launch& launch, const TileKernel& kernel);

}  // namespace ksscan::impl::host
