// Brings any lines side by side, a block at a time within the L1 cache, so that a kernel can
// advance them in lockstep with one line in each lane of a vector.
//
// This part is compiled into the library. It knows only the sizes of the elements: it transposes
// contiguous lines, packs short runs of neighbouring ones, prefetches, and streams the output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "../../problem/shape.hpp"
#include "../cache_line.hpp"
#include "../tiling.hpp"

namespace ksscan::impl::host {

// A kernel takes this many lanes at once, which is called a group.
inline constexpr int group_lanes = 16;

inline constexpr Index sweep_tile_bytes = 128 << 10;  // a thread keeps two in its L2 cache

// Element `row` of `lane` is at data + row * row_pitch + lane * lane_pitch.
struct Matrix {
  std::byte* data = nullptr;
  Index row_pitch = 0;
  Index lane_pitch = 0;

  [[gnu::always_inline]] std::byte* at(Index row, Index lane) const {
    return data + row * row_pitch + lane * lane_pitch;
  }
};

// Spreads the prefetching of an array's next block over a kernel's work on this one, so that the
// two overlap. The kernel calls `issue` for each row of each step across the lanes.
struct Fetch {
  std::uintptr_t first = 0;
  Index row_pitch = 0;
  Index step_pitch = 0;

  // `bytes` is the size of a step's elements.
  template <std::size_t bytes>
  [[gnu::always_inline]] void issue(Index row, Index step) const {
    for (std::size_t k = 0; k < bytes; k += cache_line) {
      prefetch(first + row * row_pitch + step * step_pitch + k);
    }
  }
};

// Elements [begin, begin + rows) of lines [line, line + lanes). The lanes of each group are
// adjacent in all three matrices. No lane holds padding: the last group overlaps the one before it,
// and if there is only one, it repeats the last line.
struct LaneBlock {
  Matrix in, factors, out;
  Index line;
  Index lanes;
  Index begin;
  Index rows;
  Index group;  // numbers its first group among those that are in progress
  Fetch next_in, next_factors, next_out;

  [[gnu::always_inline]] Index groups() const { return divide_up<Index>(lanes, group_lanes); }
  [[gnu::always_inline]] Index first_lane(Index g) const {
    const Index last = lanes > group_lanes ? lanes - group_lanes : 0;
    return g * group_lanes < last ? g * group_lanes : last;
  }
  Index line_of(Index g, int k) const { return line + std::min(first_lane(g) + k, lanes - 1); }
};

// It gets the blocks of each line in order, and the same `group` for all of them.
class BlockKernel {
 public:
  virtual void run(const LaneBlock& block) const = 0;

 protected:
  ~BlockKernel() = default;
};

struct SweptArray {
  const void* data = nullptr;
  Index size = 0;  // of an element, and 0 if there is no such array
  Layout layout{};
  Index ahead = 0;  // if not 0, the distance to the elements that this thread will need next

  std::uintptr_t first_address() const {
    return reinterpret_cast<std::uintptr_t>(data) + layout.origin * size;
  }
};

// The widest vectors that kernels may be compiled for.
enum class VectorIsa : unsigned char { baseline, avx2, avx512 };

// The sizes into which a sweep cuts a tile, in lines and in elements of a line. A strip's lines are
// in progress together, and advance by one band at a time. It consists of panels, whose bands are
// cut into blocks.
struct Blocking {
  Index strip_lanes = 0;
  Index panel_lanes = 0;
  Index band_rows = 0;
  Index block_lanes = 0;
  Index block_rows = 0;
  bool adjacent = false;  // whether some array has neighbouring lines side by side
  bool flat = false;      // whether no array needs transposing
  bool joins = false;     // whether a panel may hold several runs of neighbours
  bool wraps = false;     // whether a strip may, as they follow each other along a row
};

struct Sweep {
  Shape shape;
  SweptArray in, factors, out;
  Index max_groups = 0;            // that the kernel can have in progress
  Index step_lanes = group_lanes;  // that it takes at once
  Index row_multiple = 1;          // of where blocks begin within a tile

  bool costly = false;  // whether a step takes far longer in plain loops than a group's does
  bool cheap = false;   // whether plain loops take a step about as fast as they move its element
  bool folds_fast = false;  // whether the first pass of a chain takes little time
  bool buffered = false;    // whether the items are a transform's, and pass through a buffer
  bool streams = false;
  bool discards = false;  // the results, as a dry run does

  bool in_place() const { return in.data == out.data || in.first_address() == out.first_address(); }
};

void run_sweep(const Sweep& sweep, const Tile& tile, const BlockKernel& kernel);

// Empty if this build or CPU has no vector kernels for a sweep.
std::optional<VectorIsa> sweep_isa();

Blocking choose_blocking(const Sweep& sweep);

// The tiles for a sweep whose lanes are the lines of its shape.
Tiling make_sweep_tiling(const Sweep& sweep, std::size_t carry_size, bool may_chain, int threads);

}  // namespace ksscan::impl::host
