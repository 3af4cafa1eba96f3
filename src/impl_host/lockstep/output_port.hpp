// The Port of a sweep's output. To stream a block, it lays the block out as in the array, in one of
// two buffers. The transfers take it from there while the next block is computed.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "port.hpp"

namespace ksscan::impl::host {

class OutputPort : public Port {
 public:
  OutputPort(const Sweep& sweep, const Blocking& blocking, Index tile_rows, Transfers& transfers)
      : Port(sweep.out, 2, sweep.step_lanes, blocking, transfers),
        blocking_(blocking),
        tile_rows_(tile_rows),
        streams_(sweep.streams && !sweep.discards && used()),
        exposed_(!sweep.discards && !sweep.in_place()) {}

  // Whether the panel's blocks are streamed, so that it needs no prefetching but for a few ends.
  bool streams(const Panel& panel) const {
    const Index rows = std::min(tile_rows_, blocking_.block_rows);
    return route({panel, 0, std::min(panel.lanes, blocking_.block_lanes), 0, rows}) !=
           Route::stored;
  }

  // Where the kernel must put the patch's results.
  Matrix place(const Patch& patch) {
    route_ = route(patch);
    direct_ = side_by_side(patch) && (route_ != Route::stored || exposed_);
    if (!direct_) return in_buffer(patch);
    return route_ == Route::stored ? in_array(patch) : staged(patch);
  }

  // After `place`. Only ordinary stores need their cache lines, and in place the input brings them.
  Fetch fetch(const Patch& patch, const Patch& next) const {
    if (route_ == Route::by_row) prefetch_ends(patch, next);
    return route_ == Route::stored && exposed_ ? Port::fetch(patch, next) : no_fetch();
  }

  // `band_row` is the patch's first row within its band. The transfers will take that many `steps`
  // until the next call.
  void write(const Patch& patch, Index band_row, Index steps) {
    const Matrix array = in_array(patch);
    if (route_ == Route::stored) {
      if (!direct_) unload(patch, array);
      return;
    }

    const Matrix image = staged(patch);
    if (!direct_) unload(patch, image);
    drain();
    const bool forward = row_pitch_ > 0;
    Index lines = 0;
    if (route_ == Route::dense) {
      const Index lowest = to_lowest(patch) + lowest_lane_;
      const bool rises = transposes_ || !patch.panel.regular() ? lane_pitch_ > 0 : forward;
      lines = enqueue({image.data + lowest, 0, array.data + lowest, 0, 1,
                       patch.lanes * patch.rows * size_, rises},
                      0);
    } else if (route_ == Route::by_line) {
      lines =
          enqueue({image.data + to_lowest(patch), image.lane_pitch, array.data + to_lowest(patch),
                   lane_pitch_, patch.lanes, patch.rows * size_, forward},
                  patch.lane);
    } else {
      lines = enqueue({image.data, image.row_pitch, array.data, row_pitch_, patch.rows,
                       patch.lanes * size_, true},
                      band_row);
    }
    transfers_.stores.quota = divide_up(lines, steps);
    current_ ^= 1;
  }

  void finish() {
    if (held_count_ == 0) return;
    drain();
    movers_.end_streams(held_, held_count_);
  }

 private:
  // How a block reaches the array: by ordinary stores, or streamed as one stretch or as many.
  enum class Route : unsigned char { stored, dense, by_line, by_row };

  static constexpr Index max_stretches = 512;
  static constexpr Index min_stretch = 8 * cache_line;  // as its two ends cannot be streamed

  // Where a streamed row ends, its first and last bytes are stored.
  void prefetch_ends(const Patch& patch, const Patch& next) const {
    const std::uintptr_t end = address(patch) + patch.lanes * size_;
    if (address(next) == end) return;
    for (Index row = 0; row < patch.rows; ++row) host::prefetch(end - 1 + row * row_pitch_);
    for (Index row = 0; row < next.rows; ++row) host::prefetch(address(next) + row * row_pitch_);
  }

  Route route(const Patch& patch) const {
    if (!streams_) return Route::stored;
    if (is_dense(patch)) return Route::dense;
    if (!patch.panel.regular()) return Route::stored;
    if (transposes_) {
      return tile_rows_ * size_ >= min_stretch && patch.panel.lanes <= max_stretches
                 ? Route::by_line
                 : Route::stored;
    }
    return lane_pitch_ == size_ && patch.panel.lanes * size_ >= min_stretch ? Route::by_row
                                                                            : Route::stored;
  }

  // Elements of the output never coincide, so they leave no gap if their bounds have no room for
  // one.
  bool is_dense(const Patch& patch) const {
    const auto [lowest, width] = row_bounds(patch);
    lowest_lane_ = lowest;
    const Index bytes = width + (patch.rows - 1) * std::abs(row_pitch_);
    return bytes == patch.lanes * patch.rows * size_ &&
           (patch.lanes == patch.panel.lanes || patch.rows > 1) &&
           (patch.rows == tile_rows_ || patch.lanes > 1);
  }

  std::byte* stage() const { return stages_ + current_ * buffer_bytes; }

  Matrix staged(const Patch& patch) const {
    std::byte* const first = stage() + cache_line;
    if (route_ == Route::by_line) {
      return {first - to_lowest(patch), row_pitch_,
              round_up(patch.rows * size_, cache_line) + cache_line};
    }
    if (route_ == Route::dense) {
      return {first - to_lowest(patch) - lowest_lane_, row_pitch_, lane_pitch_};
    }
    return {first, round_up(patch.lanes * size_, cache_line) + cache_line, size_};
  }

  // Moves the results from the buffer to `target`, which is the array or an image of it.
  void unload(const Patch& patch, const Matrix& target) {
    const Matrix block = in_buffer(patch);
    if (transposes_) {
      const Index* const lanes =
          patch.panel.regular() ? regular_offsets(patch, target.lane_pitch) : offsets(patch);
      for_each_group(patch, block, [&](Index lane, const Matrix& rows) {
        movers_.scatter(rows, patch.rows, target.data + to_lowest(patch), lanes + lane, transfers_);
      });
    } else {
      for_each_piece(patch, target, block,
                     [&](const Matrix& array, const Matrix& buffer, Index lanes, Index rows) {
                       movers_.copy(buffer, array, lanes, rows);
                     });
    }
  }

  Index enqueue(const Stretches& stretches, Index first) {
    for (; held_count_ < first + stretches.count; ++held_count_) held_[held_count_].bytes = 0;
    transfers_.stores = {spans_, spans_};
    return movers_.enqueue(stretches, held_ + first, transfers_.stores);
  }

  void drain() {
    if (transfers_.stores.next == transfers_.stores.end) return;
    Transfers rest{{}, transfers_.stores};
    rest.stores.quota = std::numeric_limits<Index>::max();
    movers_.step(rest);
    transfers_.stores = {};
  }

  const Blocking& blocking_;
  Index tile_rows_;
  bool streams_;
  bool exposed_;  // whether the kernel may write to the array, as its groups may overlap
  Route route_ = Route::stored;
  bool direct_ = false;  // whether the kernel writes to the array or its image, and not the buffer
  mutable Index lowest_lane_ = 0;
  int current_ = 0;
  Index held_count_ = 0;
  ThreadBuffer<std::byte, 2 * buffer_bytes> stages_;
  ThreadBuffer<HeldLine, max_stretches> held_;
  ThreadBuffer<LineSpan, max_stretches> spans_;
};

}  // namespace ksscan::impl::host
