// The heads that `segments` and `keys` give, and a problem that has them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "../base/flags.hpp"
#include "../problem/heads.hpp"
#include "../problem/segmented.hpp"
#include "memory/streaming.hpp"
#include "schedule/heads.hpp"

namespace ksscan::impl::host {

// The first offset must be 0 and the last the length. The others may hold anything.
template <class Offset>
class OffsetHeads final : public Heads {
 public:
  OffsetHeads(const SegmentOffsets<Offset>& offsets, bool in_place) : offsets_(offsets) {
    count = offsets.count;
    reverse = offsets.reverse;
    check_first = in_place;
  }

  Index find(Index row) const override { return row == offsets_.length ? count : search(row); }

  Found last(Index /*line*/, Index begin, Index end) const override {
    const Index rank = search(end) - 1;
    const Index row = offsets_.begin(rank);
    return row >= begin ? Found{row, rank} : Found{};
  }

  Index list(Index /*line*/, Index& cursor, Index stop, Index end, Index* __restrict rows,
             Index room) const override {
    const Index listed = std::min(room, stop - cursor);
    const Index step = reverse ? -offsets_.offsets.layout.step : offsets_.offsets.layout.step;
    const Offset* const next = offsets_.offsets.data + (reverse ? cursor - count : cursor) * step;
    // This gives length - offset in reverse. It wraps, and compilers vectorise it.
    const std::uint64_t flip = reverse ? ~std::uint64_t{0} : 0;
    const std::uint64_t origin = reverse ? offsets_.length + 1 : 0;
    std::uint64_t signs = 0;
    for (Index k = 0; k < listed; ++k) {
      const std::uint64_t row = (static_cast<std::uint64_t>(next[k * step]) ^ flip) + origin;
      signs |= row | (row - ((static_cast<std::uint64_t>(next[(k - 1) * step]) ^ flip) + origin));
      rows[k] = static_cast<Index>(row);
    }
    const bool valid = static_cast<Index>(signs) >= 0 && rows[listed - 1] <= end;
    if (!valid) reject();
    cursor = valid ? cursor + listed : stop;
    return valid ? listed : 0;
  }

 private:
  // The first rank that begins at or after `row`. Unlike std::lower_bound, this is defined for
  // offsets that fall: the rank before the result still begins before `row`.
  Index search(Index row) const {
    if (row == 0) return 0;
    Index before = 0;
    Index after = count;
    while (after - before > 1) {
      const Index middle = before + (after - before) / 2;
      (offsets_.begin(middle) < row ? before : after) = middle;
    }
    return after;
  }

  SegmentOffsets<Offset> offsets_;
};

// Keys that the call may overwrite are compared beforehand, into `marked`. Otherwise that is null.
template <class Key>
class KeyHeads final : public Heads {
 public:
  KeyHeads(const Shape& shape, const Array<const Key>& keys, bool differ, HeadMask marked)
      : shape_(shape), keys_(keys), marked_(marked) {
    for_each_line = differ;
  }

  Index find(Index row) const override { return row; }

  Found last(Index line, Index begin, Index end) const override {
    const Line own = of(line);
    Index row = end - 1;
    while (row >= begin && row > 0 && !own.is_head(row)) --row;
    return row >= begin ? Found{row} : Found{};
  }

  Index list(Index line, Index& cursor, Index stop, Index /*end*/, Index* __restrict rows,
             Index room) const override {
    const Line own = of(line);
    Index row = cursor;
    Index listed = 0;
    for (; row < stop && listed + 64 <= room; row = std::min(row + 64, stop)) {
      std::uint8_t flags[64];
      for (Index k = 0; k < 64 * Index{sizeof(Key)}; k += cache_line)
        prefetch(own.keys + row * own.step, prefetch_bytes + k);
      if (own.step == 1 && own.marked == nullptr && row + 64 <= stop) {  // which vectorises
        for (Index k = 0; k < 64; ++k) flags[k] = !(own.keys[row + k - 1] == own.keys[row + k]);
      } else {
        for (Index k = 0; k < 64; ++k) flags[k] = row + k < stop && own.is_head(row + k);
      }
      for (auto bits = pack_flags(flags); bits != 0; bits &= bits - 1)
        rows[listed++] = row + std::countr_zero(bits);
    }
    cursor = row;
    return listed;
  }

 private:
  struct Line {
    const Key* keys;
    Index step;
    const std::uint32_t* marked;

    bool is_head(Index row) const {
      if (marked != nullptr) return (marked[row >> 5] >> (row & 31) & 1U) != 0;
      return !(keys[(row - 1) * step] == keys[row * step]);
    }
  };

  Line of(Index line) const {
    return {keys_.data + offset_of(shape_, keys_.layout, for_each_line ? line : 0),
            keys_.layout.step, marked_.words != nullptr ? marked_.of(line) : nullptr};
  }

  const Shape& shape_;
  Array<const Key> keys_;
  HeadMask marked_;
};

// A problem whose lines restart at `heads`.
template <class P, class Found = const Heads&>
struct Segmented {
  P lines;
  Found heads;

  bool empty() const { return lines.empty(); }
};

}  // namespace ksscan::impl::host
