// How a batch of lines is cut into tiles.
//
// A tile is a matrix in shared memory that is scanned down its columns. These terms describe it:
//   strip  lines that are neighbours in memory, one to a column. A contiguous line is a strip of
//          width 1. A tile holds several short strips, stacked one below the other.
//   layer  the lines of the first batch axes, which a tile holds whole. It has some layers of the
//          next axis, and so is a box in every array.
//   slice  all layers of that axis. No tile spans two slices.
//   chain  the tiles of the same lines, which depend on each other. Each is a `part` of the chain.
// A chain is `shared` if blocks scan its tiles at the same time, which needs a look-back. Otherwise
// one block takes them in turn, or the chain `passes` its carries: each tile goes to any block,
// which waits for the tile before.
#pragma once

#include <Kokkos_Macros.hpp>

#include <cstdint>

#include "divisor.hpp"

namespace ksscan::impl::gpu {

inline constexpr int max_box_axes = 3;  // of the batch, within one tile

struct Tile {
  int chain;
  int part;
  Index line;   // the first
  Index first;  // the index along the line at which it starts
  int lines;
  int columns;
  int strips;
  int span;  // the rows of each strip

  KOKKOS_FORCEINLINE_FUNCTION int rows() const { return strips * span; }
};

struct Tiling {
  // Each flag has a word to itself. AMD has no scalar load of less, and would use a vector load.
  alignas(4) bool strided;    // whether lines are columns side by side, and not rows
  alignas(4) bool backwards;  // tiles keep the order of memory, and are scanned upwards
  alignas(4) bool shared;     // whether the tiles of a chain are scanned at the same time
  alignas(4) bool wide;       // whether a thread's rows are of one line, which few threads share
  int carries;                // the values that each column passes to the next tile, or 0
  Divisor items;              // consecutive rows for each thread
  int groups;                 // threads for each column

  // of a full tile
  int lines;
  int box_axes;
  Divisor layer;
  Divisor width;
  Divisor span;
  std::uint32_t strip_starts;  // of a column's first 32 rows, a bit for each that starts a strip

  // of its slots in shared memory
  int pitch;    // from row to row
  Divisor run;  // lines in consecutive slots
  int gap;      // after such a run

  Divisor parts;
  Divisor concurrent_chains;  // consecutive tile numbers cycle through a round of this many chains
  Divisor last_chains;        // or in the last round, this many
  Divisor slice_chains;
  int chains;
  int most_chains;  // with scratch, whose size must not depend on the arrays' addresses
  int tiles;        // 0 if an int cannot number them. The last few may be padding.
  int skip;         // the lines by which a slice's first chain is narrower, to align the others
  Index slice_lines;
  Index length;

  KOKKOS_FORCEINLINE_FUNCTION bool split() const { return parts.value() > 1; }
  KOKKOS_FORCEINLINE_FUNCTION bool passes() const { return carries > 0; }

  // Whether each thread takes whole columns of the tile, and so needs no totals.
  KOKKOS_FORCEINLINE_FUNCTION bool serial() const { return wide && groups == 1 && !shared; }

  // Numbers the same tiles for a launch without scratch, which cannot pass carries.
  void keep_chains_in_blocks() {
    carries = 0;
    last_chains = concurrent_chains;
    tiles = round_up(chains, concurrent_chains.value()) * parts.value();
  }

  // The slot of the first row of one of a tile's lines.
  KOKKOS_FORCEINLINE_FUNCTION int slot_of(int line) const {
    return line + run.quotient(line) * gap;
  }

  KOKKOS_FORCEINLINE_FUNCTION Tile tile(int number) const {
    const int earlier =
        parts.quotient(concurrent_chains.quotient(number)) * concurrent_chains.value();
    const Divisor round =
        earlier + concurrent_chains.value() < chains ? concurrent_chains : last_chains;
    const int chain = earlier + round.remainder(number - earlier * parts.value());
    const int part = round.quotient(number - earlier * parts.value());
    const int place = slice_chains.remainder(chain);
    const Index begin = place == 0 ? 0 : Index{place} * lines - skip;
    const int count = at_most(slice_lines - begin, place == 0 ? lines - skip : lines);
    const Index first = Index{part} * span.value();
    return {.chain = chain,
            .part = part,
            .line = slice_chains.quotient(chain) * slice_lines + begin,
            .first = first,
            .lines = count,
            .columns = at_most(count, width.value()),
            .strips = width.quotient(count - 1) + 1,
            .span = at_most(length - first, span.value())};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static int at_most(Index count, int limit) {
    return count < limit ? static_cast<int>(count) : limit;
  }
};

}  // namespace ksscan::impl::gpu
