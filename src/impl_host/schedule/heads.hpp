// Finds the heads of segments, whatever gives them, and walks through the segments of a tile.
#pragma once

#include <algorithm>
#include <atomic>

#include "tile_kernel.hpp"

namespace ksscan::impl::host {

// A cursor counts the places where a head may be: offsets, or else keys.
class Heads {
 public:
  struct Found {
    Index row = -1;  // negative if there is none
    Index rank = 0;
  };

  // The first cursor at or after `row`. The line's length gives the one after the last.
  virtual Index find(Index row) const = 0;

  // The last head of `line` in [begin, end).
  virtual Found last(Index line, Index begin, Index end) const = 0;

  // Lists up to `room` heads from `cursor`, which it moves towards `stop`, and returns their
  // number. If they fall or pass the row `end`, it rejects them and moves to `stop` instead.
  virtual Index list(Index line, Index& cursor, Index stop, Index end, Index* rows,
                     Index room) const = 0;

  // From one segment to the next, along the axis of `init` and `total`. Keys have none.
  Index direction() const { return count == 0 ? 0 : reverse ? -1 : 1; }

  void reject() const { rejected_.store(true, std::memory_order_relaxed); }
  bool rejected() const { return rejected_.load(std::memory_order_relaxed); }

  Index count = 0;  // of the segments, if offsets give them
  bool reverse = false;
  bool for_each_line = false;  // whether lines differ in their heads
  bool check_first = false;    // whether nothing may be written if they are to be rejected

 protected:
  Heads() = default;
  ~Heads() = default;

 private:
  mutable std::atomic<bool> rejected_ = false;
};

// The index along that axis of the segment that a tile begins with. `heads` may be null.
inline Index segment_of(const Heads* heads, const Tile& tile) {
  if (heads == nullptr || heads->count == 0) return 0;
  return heads->reverse ? heads->count - 1 - tile.segment : tile.segment;
}

// Goes through the segments of a tile of one panel, a batch at a time.
class SegmentWalk {
 public:
  static constexpr Index batch = 256;

  SegmentWalk(const Heads& heads, const Tile& tile)
      : heads_(heads), tile_(tile), cursor_(heads.find(tile.begin)), stop_(heads.find(tile.end)) {
    cursor_ += tile.starts ? 1 : 0;
    rank_ = std::min(cursor_, heads.count) - 1;
    bounds_[0] = tile.begin;
  }

  // Moves to the next batch, and returns whether there is one.
  bool next() {
    if (is_last_) return false;
    is_first_ = count_ == 0;
    rank_ += count_;
    bounds_[0] = bounds_[count_];
    count_ = 0;
    if (cursor_ < stop_)
      count_ = heads_.list(tile_.line, cursor_, stop_, tile_.end, bounds_ + 1, batch);
    is_last_ = cursor_ >= stop_;
    if (is_last_) bounds_[++count_] = tile_.end;
    return !heads_.rejected();
  }

  Index count() const { return count_; }
  Index rank() const { return rank_; }  // of the batch's first segment, if offsets give them
  const Index* bounds() const { return bounds_; }

  // Segments [first_whole, end_whole) of the batch lie wholly in the tile.
  Index first_whole() const { return is_first_ && !tile_.starts ? 1 : 0; }
  Index end_whole() const { return is_last_ && !tile_.ends ? count_ - 1 : count_; }

  // The part of the tile that segment k of the batch has.
  Tile operator[](Index k) const {
    return {tile_.line,         tile_.lines,     bounds_[k], bounds_[k + 1],
            k >= first_whole(), k < end_whole(), rank_ + k};
  }

 private:
  const Heads& heads_;
  Tile tile_;
  Index cursor_;
  Index stop_;
  Index rank_;
  Index count_ = 0;
  bool is_first_ = true;
  bool is_last_ = false;
  Index bounds_[batch + 2];
};

}  // namespace ksscan::impl::host
