// The SIMD TileKernel for contiguous lines and for segments.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "tile_kernel.hpp"

namespace ksscan::impl::host {

// A tile in a chain is part of one line. The thread's buffer holds two values for it: its total
// from its last head on, and whether it has a head.
template <class Lane>
class RowTileKernel final : public SimdTileKernel<Lane> {
  using Base = SimdTileKernel<Lane>;
  using Base::scan_, Base::scans_, Base::seed_;
  using typename Base::Carry, typename Base::Pass;

 public:
  using Base::Base;

  void total(const Tile& tile, void* buffer) const override {
    auto* const own = static_cast<Carry*>(buffer);
    const Index head = last_head(tile);
    own[0] = head < 0 ? scans_.neutral : seed_of(line_of(tile.line, head));
    own[1] = head >= 0;
    Tile part = tile;
    part.begin = std::max(head, tile.begin);
    const Grid in = this->in_grid(part);
    Grid column{in.origin, in.direction, in.direction, in.width, 1};
    if (in.direction < 0 && scan_.operation == Operation::sum) {  // then any order will do
      column = {in.lowest(in.origin, in.width), -in.direction, -in.direction, in.width, 1};
    }
    this->fold_few_columns(column, own);
  }

  void exchange_carries(const Tile& /*tile*/, void* buffer, void* chain) const override {
    auto* const own = static_cast<Carry*>(buffer);
    Carry& shared = *static_cast<Carry*>(chain);
    const auto total = static_cast<Lane>(own[0]);
    own[0] = shared;
    if (own[1] != 0) shared = total;
    else scans_.join(&shared, &total, 1);
  }

 private:
  void scan_panel(Pass pass, Carry* buffer) const override {
    if (pass.in.dense() && pass.out.dense()) {
      pass.in = pass.in.flattened();
      pass.out = pass.out.flattened();
    }
    const Index length = scan_.shape.length;
    const ThreadBuffer<Lane, capacity> seeds;
    const ThreadBuffer<Lane, capacity> results;
    Carry carry = pass.panel.begin > 0 ? buffer[0] : Carry{};
    Index position = pass.panel.begin;  // in the panel's lines, laid end to end
    Heads<Lane> heads{
        .first = position > 0 ? length - position : 0, .period = length, .seed = seed_};
    for_each_window(pass.in, pass.capacity(), [&](const Window& window) {
      const Index size = window.size();
      const bool ends = scan_.wants_total && (scan_.segmented || next_end(heads) <= size);
      if (scan_.segmented) heads.words = scan_.heads + position / 32;
      heads.results = ends ? &results[0] : nullptr;
      if (!scan_.common_seed) {
        spread_seeds(pass.panel, position, size, seeds);
        heads.seeds = seeds;
      }
      pass.through(window, {.exact = scans_.whole_steps(size), .descends = true}, [&](Block block) {
        block.width = size;
        (scan_.segmented ? scans_.segments : scans_.rows)(block, heads, carry);
      });
      if (ends) finish_lines(pass.panel, position, size, results);
      position += size;
      heads.first -= size;
      if (heads.first < 0) heads.first += round_up(-heads.first, length);
    });
  }

  static constexpr Index capacity = max_block_bytes / min_item_size<Lane>;

  static Index next_end(const Heads<Lane>& heads) {
    return heads.first > 0 ? heads.first : heads.period;
  }

  // The line or segment of element i, as LineAccess numbers them.
  Index line_of(Index line, Index i) const {
    return scan_.segmented ? scan_.lines.segment_of(i) : line;
  }

  Lane seed_of(Index line) const {
    Lane seed = seed_;
    if (!scan_.common_seed) this->load_seeds(line, 1, &seed);
    return seed;
  }

  // The last element of the tile that starts a line or a segment, or -1.
  Index last_head(const Tile& tile) const {
    if (!scan_.segmented) return tile.begin == 0 ? 0 : -1;
    for (Index word = (tile.end - 1) / 32; word >= tile.begin / 32; --word) {
      const auto past_end = static_cast<int>(std::max<Index>(32 * (word + 1) - tile.end, 0));
      const std::uint32_t bits = scan_.heads[word] & (~0U >> past_end);
      if (bits != 0) return 32 * word + 31 - std::countl_zero(bits);
    }
    return -1;
  }

  // Calls visit(head, k) for the heads in [begin, end), where k counts the panel's lines. The
  // position after the last element is a head too.
  template <class Visit>
  void for_each_head(Index begin, Index end, Visit visit) const {
    if (!scan_.segmented) {
      const Index length = scan_.shape.length;
      for (Index k = divide_up(begin, length); k * length < end; ++k) visit(k * length, k);
      return;
    }
    for (Index base = begin / 32 * 32; base < end; base += 64) {
      const std::uint32_t* const words = scan_.heads + base / 32;
      std::uint64_t bits = words[0] | std::uint64_t{words[1]} << 32;
      if (base < begin) bits &= ~std::uint64_t{0} << (begin - base);
      if (end - base < 64) bits &= ~(~std::uint64_t{0} << (end - base));
      for (; bits != 0; bits &= bits - 1) visit(base + std::countr_zero(bits), 0);
    }
  }

  void spread_seeds(const Tile& panel, Index position, Index size, Lane* seeds) const {
    const Index reach = std::min(scan_.shape.length, 2 * scans_.lanes);
    std::fill_n(seeds, round_up(size, max_step), Lane{});
    for_each_head(position, position + size, [&](Index head, Index k) {
      const Lane seed = seed_of(line_of(this->line_at(panel, k), head));
      const Index first = head - position;
      const Index end = std::min(first + reach, (first | (2 * scans_.lanes - 1)) + 1);
      for (Index i = first; i < end; ++i) seeds[scans_.paired_slot(i)] = seed;
    });
  }

  // Writes the totals of the segments that end in a block with one call, unless there are empty
  // ones among them.
  bool finish_segments(Index position, Index size, const Lane* results) const {
    const ThreadBuffer<Lane, capacity> totals;
    Index count = 0, first = 0, last = 0;
    for_each_head(position + 1, position + size + 1, [&, step = scans_](Index head, Index /*k*/) {
      first = count == 0 ? head : first;
      last = head;
      totals[count++] = results[step.paired_slot(head - 1 - position)];
    });
    if (count == 0) return true;
    const Index segment = scan_.lines.segment_of(first - 1);
    if (segment + this->direction() * (count - 1) != scan_.lines.segment_of(last - 1)) return false;
    this->finish(segment, count, totals);
    return true;
  }

  void finish_lines(const Tile& panel, Index position, Index size, const Lane* results) const {
    if (scan_.segmented && finish_segments(position, size, results)) return;
    for_each_head(position + 1, position + size + 1, [&](Index head, Index k) {
      this->finish(line_of(this->line_at(panel, k - 1), head - 1), 1,
                   results + scans_.paired_slot(head - 1 - position));
    });
  }
};

}  // namespace ksscan::impl::host
