// Moves blocks between one array of a sweep and the kernel's buffer for it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "../thread_buffer.hpp"
#include "movers.hpp"
#include "panel.hpp"
#include "prefetcher.hpp"

namespace ksscan::impl::host {

// Elements [begin, begin + rows) of `lanes` lines of a panel, from its line `lane` on.
struct Patch {
  const Panel& panel;
  Index lane;
  Index lanes;
  Index begin;
  Index rows;
};

inline constexpr Index max_block_lanes = 4096;

class Port {
 public:
  Port(const SweptArray& array, int number, Index step_lanes, const Blocking& blocking,
       Transfers& transfers)
      : array_(array),
        step_lanes_(step_lanes),
        number_(number),
        movers_(*find_movers(std::max<Index>(array.size, 1))),
        transfers_(transfers),
        size_(array.size),
        row_pitch_(array.layout.step * size_),
        lane_pitch_(array.layout.stride[0] * size_),
        repeat_pitch_(array.layout.stride[1] * size_),
        transposes_(!blocking.flat && std::abs(row_pitch_) == size_ && movers_.gather != nullptr &&
                    !(blocking.adjacent && std::abs(lane_pitch_) <= size_)) {}

  bool used() const { return size_ > 0; }
  bool transposes() const { return used() && transposes_; }

  // Lists the lines of a band of a whole panel, or what lies the array's `ahead` beyond them.
  void prefetch(const Patch& band, bool ends_only, Prefetcher& prefetcher) const {
    if (!used() || band.lanes == 0) return;
    const Panel& panel = band.panel;
    const Index rows = band.rows;
    const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(array_.data) +
                                  band.begin * row_pitch_ + array_.ahead * size_;
    for (Index r = 0; r < panel.run_count; ++r) {
      const LineRun& run = panel.runs[r];
      const std::uintptr_t first = origin + run.offset[number_];
      if (run.repeats > 1 && lane_pitch_ == size_ &&
          prefetcher.add(first, run.lanes * size_, row_pitch_, rows, repeat_pitch_, run.repeats,
                         ends_only)) {
        continue;
      }
      for (Index k = 0; k < run.repeats; ++k) {
        prefetcher.add(first + k * repeat_pitch_, size_, row_pitch_, rows, lane_pitch_, run.lanes,
                       ends_only);
      }
    }
  }

  // Prefetches only what is in the cache already.
  Fetch no_fetch() const { return {reinterpret_cast<std::uintptr_t>(this)}; }

  // For the kernel of `patch`. It takes `next`, or else what lies the array's `ahead` beyond it.
  Fetch fetch(const Patch& patch, const Patch& next) const {
    const Patch& target = array_.ahead != 0 ? patch : next;
    if (!used() || target.lanes == 0) return no_fetch();
    const auto [lowest, width] = row_bounds(target);
    const std::uintptr_t first = address(target) + array_.ahead * size_ + lowest;
    const Index steps = divide_up(patch.lanes, step_lanes_);
    const Index bytes = width + (target.rows - 1) * std::abs(row_pitch_);
    const Index most_width = max_spread * target.lanes * size_;
    // Rows that touch are taken in the order of their addresses, as the hardware expects.
    if (std::abs(row_pitch_) <= width + 2 * cache_line && bytes <= most_width * target.rows) {
      const Index pitch = divide_up(bytes, steps * patch.rows);
      if (array_.ahead != 0 ? row_pitch_ > 0 : address(next) > address(patch))
        return {first + to_lowest(target), pitch, pitch * patch.rows};
      return {first + to_lowest(target) + bytes - pitch, -pitch, -pitch * patch.rows};
    }
    return width <= most_width ? Fetch{first, row_pitch_, divide_up(width, steps)} : no_fetch();
  }

  // The array itself where the kernel can read that, and else a copy.
  Matrix read(const Patch& patch) {
    if (side_by_side(patch)) return in_array(patch);
    const bool one_run = patch.panel.regular();
    if (row_pitch_ == 0 || (one_run && lane_pitch_ == 0 && !transposes_)) return broadcast(patch);
    if (transposes_) return gather(patch, in_array(patch).data, offsets(patch));
    return pack(patch);
  }

 protected:
  static constexpr Index buffer_bytes = thread_buffer_bytes / 2;

  // Elements that spread over more than this many times their size are left to the hardware.
  static constexpr Index max_spread = 3;

  struct Bounds {
    Index lowest;  // from the first lane
    Index bytes;
  };

  Bounds row_bounds(const Patch& patch) const {
    Index lowest = 0, highest = 0;
    for_each_run(patch, [&](Index /*lane*/, Index lanes, Index repeats, Index shift) {
      const Index across = (lanes - 1) * lane_pitch_, along = (repeats - 1) * repeat_pitch_;
      lowest = std::min(lowest, shift + std::min<Index>(across, 0) + std::min<Index>(along, 0));
      highest = std::max(highest, shift + std::max<Index>(across, 0) + std::max<Index>(along, 0));
    });
    return {lowest, highest - lowest + size_};
  }

  std::uintptr_t address(const Patch& patch) const {
    return reinterpret_cast<std::uintptr_t>(array_.data) + offset(patch);
  }

  // Whether the patch lies in the array as a kernel takes it.
  bool side_by_side(const Patch& patch) const {
    return patch.panel.regular() && lane_pitch_ == size_ &&
           patch.lanes >= std::min<Index>(step_lanes_, group_lanes);
  }

  // The patch's first run.
  Matrix in_array(const Patch& patch) const {
    auto* const data = static_cast<std::byte*>(const_cast<void*>(array_.data));
    return {data + offset(patch), row_pitch_, lane_pitch_};
  }

  Matrix in_buffer(const Patch& patch) const {
    return {buffer_, std::max<Index>(patch.lanes, group_lanes) * size_, size_};
  }

  // The distance from a line's first element in the patch to the one with the lowest address.
  Index to_lowest(const Patch& patch) const {
    return std::min<Index>((patch.rows - 1) * row_pitch_, 0);
  }

  // The distance of each lane from the first.
  const Index* offsets(const Patch& patch) {
    if (patch.panel.regular()) return regular_offsets(patch, lane_pitch_);
    Index* next = offsets_;
    for_each_run(patch, [&](Index /*lane*/, Index lanes, Index repeats, Index shift) {
      for (; repeats > 0; --repeats, shift += repeat_pitch_) {
        for (Index k = 0; k < lanes; ++k) *next++ = shift + k * lane_pitch_;
      }
    });
    for (; next < offsets_ + group_lanes; ++next) *next = next[-1];
    regular_lanes_ = 0;
    return offsets_;
  }

  const Index* regular_offsets(const Patch& patch, Index pitch) {
    if (regular_lanes_ != patch.lanes || regular_pitch_ != pitch) {
      for (Index k = 0; k < std::max<Index>(patch.lanes, group_lanes); ++k) {
        offsets_[k] = std::min(k, patch.lanes - 1) * pitch;
      }
      regular_lanes_ = patch.lanes;
      regular_pitch_ = pitch;
    }
    return offsets_;
  }

  // Calls visit(lane, lanes, repeats, distance from the first run).
  template <class Visit>
  void for_each_run(const Patch& patch, Visit visit) const {
    const Panel& panel = patch.panel;
    if (panel.regular()) return visit(0, patch.lanes, 1, 0);
    for (Index r = 0, lane = 0; r < panel.run_count; ++r) {
      const auto& [lanes, repeats, offsets] = panel.runs[r];
      visit(lane, lanes, repeats, offsets[number_] - panel.runs[0].offset[number_]);
      lane += lanes * repeats;
    }
  }

  // Calls visit(part of `array`, the same part of `block`, lanes, rows) for as few matrices as
  // cover the patch. The repeats of a run may stand for their rows.
  template <class Visit>
  void for_each_piece(const Patch& patch, const Matrix& array, const Matrix& block,
                      Visit visit) const {
    for_each_run(patch, [&](Index lane, Index lanes, Index repeats, Index shift) {
      std::byte* const first = array.data + shift;
      if (repeats > patch.rows) {
        for (Index row = 0; row < patch.rows; ++row) {
          visit({first + row * array.row_pitch, repeat_pitch_, array.lane_pitch},
                {block.at(row, lane), lanes * size_, size_}, lanes, repeats);
        }
      } else {
        for (Index k = 0; k < repeats; ++k) {
          visit({first + k * repeat_pitch_, array.row_pitch, array.lane_pitch},
                {block.at(0, lane + k * lanes), block.row_pitch, size_}, lanes, patch.rows);
        }
      }
    });
  }

  // Calls visit(lane, rows of the block in the order of their addresses) for each group.
  template <class Visit>
  void for_each_group(const Patch& patch, Matrix block, Visit visit) const {
    if (row_pitch_ < 0) block = {block.at(patch.rows - 1, 0), -block.row_pitch, size_};
    const Index last = std::max<Index>(patch.lanes - group_lanes, 0);
    for (Index next = 0; next < patch.lanes; next += group_lanes) {
      const Index lane = std::min(next, last);
      visit(lane, Matrix{block.at(0, lane), block.row_pitch, size_});
    }
  }

  const SweptArray& array_;
  Index step_lanes_;
  int number_;
  const Movers& movers_;
  Transfers& transfers_;
  Index size_;
  Index row_pitch_;
  Index lane_pitch_;
  Index repeat_pitch_;
  bool transposes_;
  ThreadBuffer<std::byte, buffer_bytes> buffer_;

 private:
  Index offset(const Patch& patch) const {
    return patch.panel.runs[0].offset[number_] + patch.lane * lane_pitch_ +
           patch.begin * row_pitch_;
  }

  Matrix gather(const Patch& patch, const std::byte* first, const Index* lane_offsets) const {
    const Matrix block = in_buffer(patch);
    for_each_group(patch, block, [&](Index lane, const Matrix& rows) {
      movers_.gather(first + to_lowest(patch), lane_offsets + lane, patch.rows, rows, transfers_);
    });
    return block;
  }

  Matrix pack(const Patch& patch) const {
    const Matrix block = in_buffer(patch);
    for_each_piece(patch, in_array(patch), block, movers_.copy);
    if (patch.lanes < group_lanes) {
      movers_.copy({block.at(0, patch.lanes - 1), block.row_pitch, 0},
                   {block.at(0, patch.lanes), block.row_pitch, size_}, group_lanes - patch.lanes,
                   patch.rows);
    }
    return block;
  }

  // Factors that are the same along the lines need one row, and across them one group.
  Matrix broadcast(Patch patch) const {
    const bool one_group = patch.panel.regular() && lane_pitch_ == 0;
    if (row_pitch_ == 0) patch.rows = 1;
    if (one_group) patch.lanes = group_lanes;
    const Matrix block = pack(patch);
    return {block.data, row_pitch_ == 0 ? 0 : block.row_pitch, one_group ? 0 : size_};
  }

  ThreadBuffer<Index, max_block_lanes> offsets_;
  Index regular_lanes_ = 0;  // what `offsets_` were last computed for
  Index regular_pitch_ = 0;
};

}  // namespace ksscan::impl::host
