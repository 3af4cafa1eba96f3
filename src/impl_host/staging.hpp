// Moves blocks of elements between memory and buffers of lanes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels.hpp"

namespace ksscan::impl::host {

inline constexpr Index cache_line = 64;
inline constexpr Index max_block = 512;  // lanes

// A panel in one array. Element (r, c) is at origin + r * pitch + c * direction, in bytes.
struct Grid {
  Index origin;
  Index pitch;
  Index direction;  // the size of an element, negative in a reversed scan
  Index rows;
  Index width;

  bool dense() const { return rows == 1 || pitch == width * direction; }
  Index at(Index row, Index column) const { return origin + row * pitch + column * direction; }

  // Where the bytes of `count` elements from `offset` onwards begin.
  Index lowest(Index offset, Index count) const {
    return direction > 0 ? offset : offset + (count - 1) * direction;
  }
};

// The part of a grid that one block holds: some whole rows, or a piece of one.
struct Window {
  Index row;
  Index rows;
  Index column;
  Index width;

  Index size() const { return rows * width; }
};

template <class Visit>
void for_each_window(const Grid& grid, Index limit, Visit visit) {
  const Index width = even_piece(grid.width, limit);
  Index rows = width < grid.width ? 1 : limit / width;
  if (rows > 32) rows -= rows % 32;  // whole cache lines
  for (Index row = 0; row < grid.rows; row += rows) {
    for (Index column = 0; column < grid.width; column += width) {
      visit(
          Window{row, smaller(rows, grid.rows - row), column, smaller(width, grid.width - column)});
    }
  }
}

template <class Lane>
class Reader {
 public:
  // `as_is`: the elements are lanes already.
  Reader(const void* data, Widening widen, bool as_is)
      : data_(static_cast<const std::byte*>(data)), widen_(widen), as_is_(as_is) {
    std::memset(buffer_, 0, max_lanes * sizeof(Lane));
  }

  // Reading a row will prefetch the one `lead` rows on, or else `ahead` bytes on. The rows after
  // the last are those of a grid at `next`.
  struct Prefetch {
    Index ahead = 0;
    Index lead = 0;
    Index next = 0;
  };

  // `exact`: the kernel will read nothing around the block.
  [[gnu::always_inline]] const Lane* read(const Grid& grid, const Window& window,
                                          const Prefetch& plan, bool exact) {
    const bool one_run = window.rows == 1 || grid.dense();
    const Index count = one_run ? window.size() : window.width;
    Lane* const lanes = buffer_ + max_lanes;
    for (Index k = 0; k < (one_run ? 1 : window.rows); ++k) {
      const Index row = window.row + k;
      const Index offset = grid.lowest(grid.at(row, window.column), count);
      const bool beyond = plan.lead > 0 && row + plan.lead >= grid.rows;
      const Index ahead = plan.ahead + (beyond ? plan.next - grid.at(grid.rows, 0) : 0);
      if (ahead != 0) prefetch(offset + ahead, count * magnitude(grid.direction));
      if (as_is_ && one_run && (exact || surrounded(grid, window))) {
        return reinterpret_cast<const Lane*>(data_ + offset);
      }
      widen_(data_ + offset, lanes + k * count, count);
    }
    if (!exact) std::memset(lanes + window.size(), 0, max_lanes * sizeof(Lane));
    return lanes;
  }

 private:
  // Whether the vectors before and after the window are this thread's own.
  static bool surrounded(const Grid& grid, const Window& window) {
    const Index first = window.column + (grid.dense() ? window.row * grid.width : 0);
    const Index end = grid.dense() ? grid.rows * grid.width : grid.width;
    return first >= max_lanes && first + window.size() + max_lanes <= end;
  }

  // The bytes may lie outside the array.
  void prefetch(Index offset, Index bytes) const {
    const auto first = reinterpret_cast<std::uintptr_t>(data_) + offset;
    for (Index k = 0; k < bytes; k += cache_line) {
      __builtin_prefetch(reinterpret_cast<const void*>(first + k), 0, 2);
    }
  }

  const std::byte* data_;
  Widening widen_;
  bool as_is_;
  alignas(cache_line) Lane buffer_[max_block + 2 * max_lanes];
};

template <class Lane>
class Writer {
 public:
  Writer(void* data, const Conversions& conversions, bool as_is, bool streams)
      : data_(static_cast<std::byte*>(data)), to_(conversions), as_is_(as_is), streams_(streams) {}

  // Where the kernel puts its results. `exact`: it will write nothing around them.
  Lane* place(const Grid& grid, const Window& window, bool exact) {
    if (!as_is_ || streams_ || !exact || (window.rows > 1 && !grid.dense())) return lanes();
    return reinterpret_cast<Lane*>(data_ + grid.at(window.row, window.column));
  }

  [[gnu::always_inline]] void write(const Grid& grid, const Window& window, const Lane* results) {
    if (results != lanes()) return;
    const Index offset = grid.at(window.row, window.column);
    if (window.rows > 1 && !grid.dense()) {
      for (Index k = 0; k < window.rows; ++k) {
        store(grid, results + k * window.width, offset + k * grid.pitch, window.width);
      }
    } else if (streams_) {
      stream(grid, offset, window.size());
    } else {
      store(grid, results, offset, window.size());
    }
  }

  // To be called after each panel.
  void flush(const Grid& grid) {
    if (held_ > 0) store(grid, lanes() - held_, resume_ - held_ * grid.direction, held_);
    held_ = 0;
  }

 private:
  Lane* lanes() { return buffer_ + cache_line; }

  void store(const Grid& grid, const Lane* from, Index offset, Index count) const {
    to_.narrow(from, data_ + grid.lowest(offset, count), count);
  }

  // A cache line that is partly streamed and partly stored is very slow. So the lanes for an
  // unfinished line are held, just before the buffer, until the next block brings the rest.
  void stream(const Grid& grid, Index offset, Index count) {
    if (offset != resume_) flush(grid);
    resume_ = offset + count * grid.direction;
    const Lane* from = lanes() - held_;
    offset -= held_ * grid.direction;
    count += held_;

    const int shift = __builtin_ctzll(static_cast<std::uint64_t>(grid.direction));
    const auto address = reinterpret_cast<std::uintptr_t>(data_ + offset);
    const auto gap = (grid.direction > 0 ? -address : address - grid.direction) % cache_line;
    if (const Index head = smaller(count, static_cast<Index>(gap >> shift)); head > 0) {
      store(grid, from, offset, head);
      from += head;
      offset += head * grid.direction;
      count -= head;
    }
    held_ = count & ((cache_line >> shift) - 1);
    count -= held_;
    if (count > 0) to_.stream(from, data_ + grid.lowest(offset, count), count);
    if (held_ > 0) std::memmove(lanes() - held_, from + count, held_ * sizeof(Lane));
  }

  std::byte* data_;
  Conversions to_;
  bool as_is_;
  bool streams_;
  Index held_ = 0;
  Index resume_ = 0;  // the offset that follows the held lanes
  alignas(cache_line) Lane buffer_[cache_line + max_block + 4 * max_lanes];
};

}  // namespace ksscan::impl::host
