// How a batch of lines is cut into tiles.
//
// A tile is a matrix in shared memory that is scanned down its columns. These terms describe it:
//   strip  lines that are neighbours in memory, one to a column. A contiguous line is a strip of
//          width 1. A tile holds several short strips, stacked one below the other.
//   chain  the tiles of one long strip, which depend on each other. Each is a `part` of the chain.
//   slice  strips that are evenly spaced in memory. No tile spans two slices.
// A chain is `shared` if its tiles go to different blocks, which then need a look-back.
#pragma once

#include <Kokkos_Macros.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include "../base/bits.hpp"
#include "../problem/shape.hpp"

namespace ksscan::impl::gpu {

// Divides numbers from 0 to 2^31 with one multiplication.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(Index value)
      : value_(static_cast<int>(value)),
        shift_(static_cast<int>(std::bit_width(static_cast<std::uint32_t>(value - 1)))),
        magic_(static_cast<std::uint32_t>((((Index{1} << shift_) - value) << 32) / value + 1)) {}

  KOKKOS_FORCEINLINE_FUNCTION int value() const { return value_; }

  KOKKOS_FORCEINLINE_FUNCTION int quotient(int n) const {
    const auto bits = static_cast<std::uint32_t>(n);
    const auto high = static_cast<std::uint32_t>((std::uint64_t{bits} * magic_) >> 32);
    return static_cast<int>((high + bits) >> shift_);
  }

  KOKKOS_FORCEINLINE_FUNCTION int remainder(int n) const { return n - quotient(n) * value_; }

 private:
  int value_ = 1;
  int shift_ = 0;
  std::uint32_t magic_ = 1;
};

struct Tile {
  int chain;
  int part;
  Index line;   // of its first column
  Index first;  // the index along the line at which it starts
  int columns;
  int strips;
  int span;  // the rows of each strip

  KOKKOS_FORCEINLINE_FUNCTION int rows() const { return strips * span; }
};

// HIP counts the threads of a launch in 32 bits, and a block has at most 512.
template <class Tuning>
inline constexpr int max_blocks = 1 << 22;

// The limits of a kernel, from which a Tiling is chosen.
struct Capacity {
  int threads;
  int row_items;                      // for each thread, where a tile has one column
  int word_items;                     // row_items may shrink to any odd multiple of this
  int column_items;                   // for each thread, where a tile has more columns
  int unshared_chains;                // from this many chains on, each gets one block
  int unshared_width;                 // the columns of such a chain
  int shared_width;                   // the most columns of a chain that blocks share
  int packet_items;                   // strips are best a multiple of this wide
  int max_blocks;                     // in a launch
  int single_tile_items = row_items;  // up to this many for each thread, a line is one tile
  int small_scan_tiles = 32;  // a longer one is cut into about this many, until they are full
};

struct Tiling {
  enum class Kind : unsigned char { rows, all_columns, some_columns };

  Kind kind;
  bool backwards;  // a reversed scan: tiles keep the order of memory, and are scanned upwards
  bool shared;     // whether the tiles of a chain go to different blocks
  Divisor items;   // consecutive rows for each thread
  int groups;      // threads for each column
  int stack;       // strips in a full tile
  Divisor width;
  Divisor span;  // rows of each strip in a full tile
  Divisor parts;
  Divisor concurrent_chains;  // consecutive tile numbers cycle through this many chains
                              // of memory
  Divisor slice_chains;
  int chains;
  int tiles;  // 0 if an int cannot number them. The last few may be padding.
  // The widths of the narrower strips at both ends of a slice, or 0. Each is a chain of its own.
  int first_width;
  int last_width;
  Index full_strips;
  Index slice_lines;
  Index length;

  KOKKOS_FORCEINLINE_FUNCTION bool split() const { return parts.value() > 1; }

  KOKKOS_FORCEINLINE_FUNCTION Tile tile(int number) const {
    const int step = concurrent_chains.quotient(number);
    const int chain =
        parts.quotient(step) * concurrent_chains.value() + concurrent_chains.remainder(number);
    const int part = parts.remainder(step);
    const int place = slice_chains.remainder(chain);
    // The narrower strips may be the slowest to move, so they start first.
    const int narrower = (first_width > 0 ? 1 : 0) + (last_width > 0 ? 1 : 0);
    const bool leads = first_width > 0 && place == 0;
    const bool trails = place < narrower && !leads;
    const Index strip = trails ? full_strips : Index{place - narrower} * stack;
    const Index column = leads ? 0 : first_width + strip * width.value();
    const Index first = Index{part} * span.value();
    return {.chain = chain,
            .part = part,
            .line = slice_chains.quotient(chain) * slice_lines + column,
            .first = first,
            .columns = leads    ? first_width
                       : trails ? last_width
                                : width.value(),
            .strips = leads || trails ? 1 : at_most(full_strips - strip, stack),
            .span = at_most(length - first, span.value())};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static int at_most(Index count, int limit) {
    return count < limit ? static_cast<int>(count) : limit;
  }
};

// Whether neighbours in memory belong to different lines.
inline bool has_columns(const Shape& shape, const Layout& out) {
  return shape.batch_rank > 0 && std::abs(out.stride[0]) < std::abs(out.step);
}

// The width of an unshared chain. It is halved if there would be too few chains to balance the
// load.
inline Index unshared_width(const Shape& shape, const Capacity& capacity) {
  const bool enough_lines =
      shape.lines / capacity.unshared_width >= Index{2} * capacity.unshared_chains;
  return enough_lines ? capacity.unshared_width : divide_up(capacity.unshared_width, 2);
}

// Whether each chain gets a block to itself. Shared chains read memory in order, which is faster
// for long rows, but they need narrower strips and spend a whole iteration on a row's partial last
// tile.
inline bool is_unshared(const Shape& shape, Index columns, const Capacity& capacity) {
  const bool long_rows =
      columns == 1 && shape.length > Index{6} * capacity.threads * capacity.row_items;
  return !long_rows && shape.lines / std::min(columns, unshared_width(shape, capacity)) >=
                           capacity.unshared_chains;
}

// The items per thread in a tile of one column. A small scan is cut into smaller tiles, so
// that more blocks work on it.
inline int row_items(const Shape& shape, const Capacity& capacity) {
  if (shape.length <= Index{capacity.threads} * capacity.single_tile_items)
    return capacity.row_items;
  const Index words =
      divide_up(shape.length * shape.lines,
                Index{capacity.small_scan_tiles} * capacity.threads * capacity.word_items);
  return static_cast<int>(std::min<Index>((words | 1) * capacity.word_items, capacity.row_items));
}

// The columns of a strip: as many as let a tile hold whole lines, but no fewer than a chain may
// have.
inline Index strip_width(const Shape& shape, Index columns, bool unshared,
                         const Capacity& capacity) {
  const Index fitting = capacity.threads / divide_up<Index>(shape.length, capacity.column_items);
  const Index limit =
      std::max<Index>(fitting, unshared ? unshared_width(shape, capacity) : capacity.shared_width);
  if (columns <= limit) return columns;
  const auto widest = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(limit)));
  const Index even = divide_up(columns, divide_up(columns, widest));
  return std::min(widest, round_up<Index>(even, capacity.packet_items));
}

// `lead` is the number of columns before the first aligned one. They get a strip of their own,
// which aligns the others, if that changes neither the results nor the size of scratch.
inline Tiling make_tiling(const Shape& shape, const Layout& out, const Capacity& capacity,
                          int lead = 0) {
  using Kind = Tiling::Kind;
  const bool strided = has_columns(shape, out);
  const Index columns = strided ? shape.extent[0] : 1;
  const bool unshared = is_unshared(shape, columns, capacity);
  const Index width = strip_width(shape, columns, unshared, capacity);

  Tiling tiling{};
  tiling.kind = !strided                   ? Kind::rows
                : width == shape.extent[0] ? Kind::all_columns
                                           : Kind::some_columns;
  tiling.backwards = out.step < 0;
  tiling.length = shape.length;
  tiling.width = Divisor(width);
  const int items = width == 1 ? row_items(shape, capacity) : capacity.column_items;
  tiling.items = Divisor(items);
  tiling.groups = capacity.threads / tiling.width.value();
  if (shape.length > tiling.groups * items && tiling.groups >= 32) {
    tiling.groups -= tiling.groups % 8;  // so that every part is as aligned as the first
  }

  const Index rows = Index{tiling.groups} * items;
  const Index span = std::min(rows, shape.length);
  const Index parts = divide_up(shape.length, span);
  tiling.stack = static_cast<int>(rows / span);
  tiling.slice_lines = shape.extent[0] * (tiling.kind == Kind::all_columns ? shape.extent[1] : 1);
  tiling.shared = parts > 1 && !unshared;
  const bool columns_alike =
      tiling.groups == 1 ||
      (tiling.stack == 1 && std::has_single_bit(static_cast<unsigned>(tiling.groups)));
  if (!tiling.shared && columns_alike && lead < width && columns >= 8 * width)
    tiling.first_width = lead;
  tiling.full_strips = (tiling.slice_lines - tiling.first_width) / width;
  tiling.last_width = static_cast<int>((tiling.slice_lines - tiling.first_width) % width);

  const Index chains = divide_up<Index>(tiling.full_strips, tiling.stack) +
                       (tiling.first_width > 0) + (tiling.last_width > 0);
  const Index all_chains = shape.lines / tiling.slice_lines * chains;
  // Unshared chains go one to a block, so the grid's size is the number of concurrent chains.
  const Index concurrent_chains = !tiling.shared ? std::min<Index>(all_chains, capacity.max_blocks)
                                  : tiling.kind == Kind::some_columns ? chains
                                                                      : 1;
  const Index tiles = round_up(all_chains, concurrent_chains) * parts;
  if (tiles >= Index{1} << 30) return tiling;
  tiling.chains = static_cast<int>(all_chains);
  tiling.tiles = static_cast<int>(tiles);
  tiling.span = Divisor(span);
  tiling.parts = Divisor(parts);
  tiling.slice_chains = Divisor(chains);
  tiling.concurrent_chains = Divisor(concurrent_chains);
  return tiling;
}

}  // namespace ksscan::impl::gpu
