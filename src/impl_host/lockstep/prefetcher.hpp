// Lists the cache lines of a sweep's next band, in the order of their addresses.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "../thread_buffer.hpp"
#include "movers.hpp"

namespace ksscan::impl::host {

class Prefetcher {
 public:
  void clear() {
    count_ = 0;
    lines_ = 0;
  }

  // `first` is the address of an array's element at a corner of `rows` by `lanes`. With
  // `ends_only`, it takes just the cache lines that a stretch does not fill. It returns false, and
  // takes nothing, if the elements are far apart both ways.
  bool add(std::uintptr_t first, Index size, Index row_pitch, Index rows, Index lane_pitch,
           Index lanes, bool ends_only) {
    Axis inner = ascending(first, row_pitch, rows);
    Axis outer = ascending(first, lane_pitch, lanes);
    if (inner.count == 1 || (outer.count > 1 && outer.pitch < inner.pitch)) std::swap(inner, outer);
    if (inner.pitch > size + cache_line) return false;
    Index bytes = inner.reach() + size;
    if (outer.pitch <= bytes + (ends_only ? 0 : 2 * cache_line)) {
      bytes += outer.reach();
      outer.count = 1;
    }
    for (Index k = 0; k < outer.count; ++k, first += outer.pitch) {
      if (!ends_only) {
        append(first, bytes);
      } else if (outer.count > 1) {
        if (first % cache_line != 0) append(first, 1);
        if ((first + bytes) % cache_line != 0) append(first + bytes - 1, 1);
      }
    }
    return true;
  }

  // Shares the list out among queues that get through it in that many steps.
  void distribute(Index steps, Transfers& transfers) {
    const Index share = divide_up<Index>(lines_, fetch_queues);
    const Index quota = divide_up(share, steps);
    // The spans move up, from the last one on, which makes room to cut those that two queues share.
    LineSpan* unmoved = spans_ + count_;
    LineSpan* moved = unmoved + fetch_queues;
    for (LineQueue& queue : transfers.fetches) {
      LineSpan* const end = moved;
      for (Index wanted = share; wanted > 0 && unmoved != spans_;) {
        LineSpan& span = unmoved[-1];
        const Index taken = std::min(wanted, span.lines);
        span.lines -= taken;
        wanted -= taken;
        const LineSpan part{span.address + span.lines * cache_line, taken, nullptr};
        if (span.lines == 0) --unmoved;
        *--moved = part;
      }
      queue = {moved, end, quota};
    }
  }

 private:
  static constexpr Index capacity = 2048;

  struct Axis {
    Index pitch;
    Index count;

    Index reach() const { return pitch * (count - 1); }
  };

  static Axis ascending(std::uintptr_t& first, Index pitch, Index count) {
    if (pitch == 0 || count == 1) return {0, 1};
    if (pitch < 0) first += pitch * (count - 1);
    return {std::abs(pitch), count};
  }

  void append(std::uintptr_t first, Index bytes) {
    std::uintptr_t begin = first / cache_line * cache_line;
    const std::uintptr_t end = (first + bytes + cache_line - 1) / cache_line * cache_line;
    const bool continues = count_ > 0 && spans_[count_ - 1].address <= begin && begin <= end_;
    if (continues) {
      if (end <= end_) return;
      begin = end_;
    } else {
      if (count_ == capacity) return;
      spans_[count_++] = {begin, 0, nullptr};
    }
    const auto lines = static_cast<Index>((end - begin) / cache_line);
    spans_[count_ - 1].lines += lines;
    lines_ += lines;
    end_ = end;
  }

  ThreadBuffer<LineSpan, capacity + fetch_queues> spans_;
  Index count_ = 0;
  Index lines_ = 0;
  std::uintptr_t end_ = 0;
};

}  // namespace ksscan::impl::host
