// Copies and converts blocks of elements between the user's arrays and the SIMD kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "../kernels.hpp"

namespace ksscan::impl::host {

inline constexpr Index page = 4096;

// An odd number of half pages. That avoids 4K aliasing between a kernel's loads and its streaming
// stores of the previous block.
inline constexpr Index max_block_bytes = 3 * page / 2;

// The most that a kernel reads or writes beyond a block.
inline constexpr Index margin = 2 * cache_line;

// A panel in one array. Element (r, c) is at origin + r * pitch + c * direction, in bytes.
struct Grid {
  Index origin;
  Index pitch;
  Index direction;  // the size of an element, negative where a row runs down through memory
  Index rows;
  Index width;

  bool dense() const { return rows == 1 || pitch == width * direction; }
  Index at(Index row, Index column) const { return origin + row * pitch + column * direction; }

  Grid flattened() const { return {origin, pitch, direction, 1, rows * width}; }

  Grid row_range(Index row, Index max_rows) const {
    return {at(row, 0), pitch, direction, std::min(max_rows, rows - row), width};
  }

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
      visit(Window{row, std::min(rows, grid.rows - row), column,
                   std::min(width, grid.width - column)});
    }
  }
}

// The prefetch distance: `ahead` bytes, which is `lead` rows. Past the last row, prefetching
// continues in the grid that starts at `next`.
struct Lookahead {
  Index ahead = 0;
  Index lead = 0;
  Index next = 0;

  // It may lie outside the array.
  std::uintptr_t address(const void* data, const Grid& grid, Index row, Index column) const {
    const bool beyond = lead > 0 && row + lead >= grid.rows;
    return reinterpret_cast<std::uintptr_t>(data) + grid.at(row, column) + ahead +
           (beyond ? next - grid.at(grid.rows, 0) : 0);
  }
};

// Prefetches what lies ahead of a row.
inline void prefetch_row(const void* data, const Grid& grid, const Lookahead& look, Index row) {
  const std::uintptr_t first = look.address(data, grid, row, 0);
  const Index bytes = grid.width * std::abs(grid.direction);
  const std::uintptr_t lowest = grid.direction > 0 ? first : first - bytes;
  for (Index k = 0; k < bytes + cache_line; k += cache_line) prefetch(lowest + k);
}

// Prefetches one address in each page of the coming rows, to fill the TLB before prefetches or
// stores stall on it. It takes several rows at once so that their page walks overlap.
[[gnu::always_inline]] inline void touch_pages(const void* data, const Grid& grid,
                                               const Window& window, const Lookahead& look) {
  constexpr Index batch = 4;
  const auto touch = [&](Index row, Index column) {
    const std::uintptr_t address = look.address(data, grid, row, column);
    prefetch(address - address % page);
  };
  if (look.lead == 0 || window.row % batch != 0 || window.column != 0) return;
  for (Index row = window.row + 1; row <= window.row + batch; ++row) {
    for (Index column = 0; column < grid.width; column += page / std::abs(grid.direction)) {
      touch(row, column);
    }
    touch(row, grid.width - 1);
  }
}

// How a kernel accesses a block, which decides whether it can work in the user's array.
struct BlockAccess {
  bool exact = false;     // it touches no element outside the block
  bool descends = false;  // it can run downwards through memory

  // Whether it can use the elements of `grid` as they lie, given their size.
  bool follows(const Grid& grid, Index size) const {
    return grid.direction == size || (descends && grid.direction == -size);
  }
};

// Provides a kernel's input: the user's array itself where possible, and else a converted copy.
class Reader {
 public:
  // `size` is that of the elements that the kernels take.
  Reader(const void* data, Conversion widen, Index size)
      : data_(static_cast<const std::byte*>(data)),
        widen_(widen),
        size_(size),
        capacity_(max_block_bytes / size) {
    std::memset(buffer_, 0, margin);
  }

  Index capacity() const { return capacity_; }  // of a block, in elements

  // Whether the kernels can take any whole rows straight from memory.
  bool direct(const Grid& grid) const { return grid.direction == size_ && grid.dense(); }

  // Sets the block's input and prefetching.
  [[gnu::always_inline]] void read(const Grid& grid, const Window& window, const Lookahead& look,
                                   BlockAccess access, Block& block) {
    const Index offset = grid.at(window.row, window.column);
    std::byte* const staged = buffer_ + margin;
    block.in = staged;
    if (window.rows > 1 && !grid.dense()) {
      block.traffic.fetch = reinterpret_cast<std::uintptr_t>(staged);
      gather(grid, window, look);
    } else {
      block.traffic.fetch = look.address(data_, grid, window.row, window.column);
      block.traffic.fetch_step = grid.direction;
      if (access.follows(grid, size_) && (access.exact || surrounded(grid, window))) {
        block.in = data_ + offset;
        block.in_descends = grid.direction < 0;
        return;
      }
      widen_(data_ + grid.lowest(offset, window.size()), staged, window.size());
    }
    std::memset(staged + window.size() * size_, 0, margin);
  }

 private:
  // Whether the steps before and after the window are this thread's own.
  static bool surrounded(const Grid& grid, const Window& window) {
    const Index first = window.column + (grid.dense() ? window.row * grid.width : 0);
    const Index end = grid.dense() ? grid.rows * grid.width : grid.width;
    return first >= max_step && first + window.size() + max_step <= end;
  }

  void gather(const Grid& grid, const Window& window, const Lookahead& look) {
    for (Index k = 0; k < window.rows; ++k) {
      const Index offset = grid.lowest(grid.at(window.row + k, 0), window.width);
      prefetch_row(data_, grid, look, window.row + k);
      widen_(data_ + offset, buffer_ + margin + k * window.width * size_, window.width);
    }
  }

  const std::byte* data_;
  Conversion widen_;
  Index size_;
  Index capacity_;
  ThreadBuffer<std::byte, max_block_bytes + 2 * margin> buffer_;
};

// Takes a kernel's output, and converts, stores or streams it. Streaming is double-buffered: the
// next kernel streams one buffer while it fills the other.
class Writer {
 public:
  Writer(void* data, const Conversions& conversions, Index size, bool streams)
      : data_(static_cast<std::uint8_t*>(data)),
        conversions_(conversions),
        size_(size),
        streams_(streams) {}

  // Whether a grid's rows should each be a block, since only a block without gaps can be streamed.
  bool wants_single_rows(const Grid& grid) const {
    return streams_ && !grid.dense() && grid.width * std::abs(grid.direction) >= 8 * cache_line;
  }

  // Sets the block's output and streaming.
  [[gnu::always_inline]] void place(const Grid& grid, const Window& window, BlockAccess access,
                                    Block& block) {
    block.out = results_;
    if (access.follows(grid, size_) && (window.rows == 1 || grid.dense()) &&
        (streams_ || access.exact)) {
      block.out = streams_ ? buffer() - grid.lowest(0, window.size())
                           : data_ + grid.at(window.row, window.column);
      block.out_descends = grid.direction < 0;
    }
    block.traffic.from_end = waiting_.from_end;
    block.traffic.to_end = waiting_.to_end;
    block.traffic.left = std::exchange(waiting_.left, 0);
  }

  [[gnu::always_inline]] void write(const Grid& grid, const Window& window, const Lookahead& look,
                                    const Block& block) {
    const Index offset = grid.at(window.row, window.column);
    if (window.rows > 1 && !grid.dense()) {
      for (Index k = 0; k < window.rows; ++k) {
        prefetch_row(data_, grid, look, window.row + k);
        conversions_.narrow(results_ + k * window.width * size_,
                            data_ + grid.lowest(offset + k * grid.pitch, window.width),
                            window.width);
      }
    } else if (streams_) {
      if (!grid.dense() && window.column == 0) {  // the ends of a row are stored, not streamed
        prefetch(look.address(data_, grid, window.row, 0));
        prefetch(look.address(data_, grid, window.row, grid.width - 1));
      }
      if (block.out == results_) conversions_.narrow(results_, buffer(), window.size());
      queue(data_ + grid.lowest(offset, window.size()), window.size() * std::abs(grid.direction),
            grid.direction > 0);
    } else if (block.out == results_) {
      conversions_.narrow(results_, data_ + grid.lowest(offset, window.size()), window.size());
    }
  }

  void finish() {
    if (!streams_) return;
    store_held();
    conversions_.stream(waiting_);
  }

 private:
  // Bytes in a buffer, and where they belong.
  struct Span {
    std::uint8_t* from = nullptr;
    std::uint8_t* to = nullptr;
    Index bytes = 0;

    Span part(Index begin, Index end) const { return {from + begin, to + begin, end - begin}; }
    void store() const {
      if (bytes > 0) std::memcpy(to, from, bytes);
    }
  };

  std::uint8_t* buffer() { return results_ + (1 + current_) * buffer_bytes + margin; }
  void store_held() { std::exchange(held_, {}).store(); }

  // Only whole cache lines can be streamed. So an unfinished one is held for the next block, and
  // stored if that does not continue it.
  void queue(std::uint8_t* to, Index bytes, bool forward) {
    Span span{buffer(), to, bytes};
    current_ ^= 1;
    if (held_.bytes > 0 && forward && held_.to + held_.bytes == to) {
      std::memcpy(span.from - cache_line, held_.from + held_.bytes - cache_line, cache_line);
      span = span.part(-held_.bytes, bytes);
    } else if (held_.bytes > 0 && !forward && held_.to == to + bytes) {
      std::memcpy(span.from + bytes, held_.from, cache_line);
      span.bytes += held_.bytes;
    } else {
      store_held();
    }
    const auto address = reinterpret_cast<std::uintptr_t>(span.to);
    const Index begin = std::min(span.bytes, static_cast<Index>(-address % cache_line));
    const Index end = span.bytes - (span.bytes - begin) % cache_line;
    (forward ? span.part(0, begin) : span.part(end, span.bytes)).store();
    held_ = forward ? span.part(end, span.bytes) : span.part(0, begin);
    waiting_ = {.from_end = span.from + end, .to_end = span.to + end, .left = begin - end};
  }

  static constexpr Index buffer_bytes = max_block_bytes + 2 * margin + cache_line;

  std::uint8_t* data_;
  Conversions conversions_;
  Index size_;
  bool streams_;
  int current_ = 0;
  Traffic waiting_;
  Span held_;
  ThreadBuffer<std::uint8_t, 3 * buffer_bytes> results_;  // and after them the two buffers
};

}  // namespace ksscan::impl::host
