// The SIMD TileKernel for many strided lines. A sweep brings it blocks of them, side by side.
#pragma once

#include <algorithm>
#include <cstring>
#include <limits>

#include "../kernels.hpp"
#include "../lockstep/plan.hpp"

namespace ksscan::impl::host {

// Scans the lines of a tile from `prefixes`, or from their seeds where it begins at 0. If it
// `folds`, it instead leaves their totals there.
template <class Lane>
class SimdPass final : public BlockKernel {
  using Carry = lane_carry_t<Lane>;

 public:
  static constexpr Index max_slots = thread_buffer_bytes / sizeof(double);

  SimdPass(const SimdScan& scan, const SimdKernels& kernels, const Tile& tile, Carry* prefixes,
           bool folds)
      : scan_(scan),
        kernels_(kernels),
        scans_(*static_cast<const Scans<Lane>*>(kernels.scans)),
        tile_(tile),
        prefixes_(prefixes),
        folds_(folds),
        finishes_(folds || (scan.wants_total && tile.end == scan.shape.length)),
        step_(2 * scans_.lanes),
        converts_(size_of(scan.in_type) != kernels.size || size_of(scan.out_type) != kernels.size),
        seed_(scans_.neutral) {
    if (!folds && scan.common_seed) load_seeds(scan, 0, 1, 1, &seed_);
  }

  void run(const LaneBlock& block) const override {
    const Index period = scans_.inexact ? max_partial_rows : std::numeric_limits<Index>::max();
    const Index first = block.group * group_lanes, slots = round_up(block.lanes, step_);
    Carry* const carries = carries_ + first;
    Lane* const bases = bases_ + first;
    Lane* const partials = partials_ + first;
    const bool common = folds_ || (tile_.begin == 0 && scan_.common_seed);

    for (Index row = 0; row < block.rows;) {
      const Index done = block.begin + row - tile_.begin;
      const Index since = done % period;
      const bool has_bases = !folds_ && (!common || done >= period);
      if (done == 0 && !common) start(block, carries);
      if (done > 0 && since == 0) {
        if (done == period && common) std::fill_n(carries, slots, Carry{seed_});
        scans_.join(carries, partials, slots);
      }
      if (since == 0 && has_bases) std::copy_n(carries, slots, bases);
      const Index rows = std::min(block.rows - row, period - since);
      advance(block, row, rows, {seed_, has_bases ? bases : nullptr, partials, since == 0});
      row += rows;
    }

    if (!finishes_ || block.begin + block.rows < tile_.end) return;
    if (scans_.inexact) {
      if (common && tile_.end - tile_.begin <= period) std::fill_n(carries, slots, Carry{seed_});
      scans_.join(carries, partials, slots);
    } else {
      std::copy_n(partials, slots, carries);
    }
    finish(block, carries);
  }

 private:
  static constexpr Index staging_bytes = thread_buffer_bytes / 2;

  // Calls visit(lane, slot) for each slot that holds a lane.
  template <class Visit>
  void for_each_slot(Index lanes, Visit visit) const {
    const Index count = std::min(lanes, step_);
    for (Index slot = 0; slot < lanes; slot += step_) {
      const Index lane = std::min(slot, lanes - count);
      if (scans_.paired) {
        for (Index k = 0; k < count; ++k) visit(lane + k, slot + scans_.paired_slot(k));
      } else {
        for (Index k = 0; k < count; ++k) visit(lane + k, slot + k);
      }
    }
  }

  void start(const LaneBlock& block, Carry* carries) const {
    std::fill_n(carries, step_, Carry{scans_.neutral});
    if (tile_.begin > 0) {
      const Carry* const prefixes = prefixes_ + (block.line - tile_.line);
      for_each_slot(block.lanes, [&](Index lane, Index slot) { carries[slot] = prefixes[lane]; });
    } else {
      Lane* const seeds = staging_;
      load_seeds(scan_, block.line, 1, block.lanes, seeds);
      for_each_slot(block.lanes, [&](Index lane, Index slot) { carries[slot] = seeds[lane]; });
    }
  }

  void finish(const LaneBlock& block, const Carry* carries) const {
    if (folds_) {
      Carry* const totals = prefixes_ + (block.line - tile_.line);
      for_each_slot(block.lanes, [&](Index lane, Index slot) { totals[lane] = carries[slot]; });
    } else {
      Lane* const totals = staging_;
      for_each_slot(block.lanes, [&](Index lane, Index slot) {
        totals[lane] = static_cast<Lane>(carries[slot]);
      });
      scan_.lines.finish(block.line, 1, block.lanes, totals);
    }
  }

  void call(const LaneBlock& block, const LaneState<Lane>& state) const {
    if (folds_) scans_.fold_lanes(block, state);
    else scans_.scan_lanes(block, state, scan_.exclusive);
  }

  // Takes rows [first, first + rows) of the block.
  void advance(LaneBlock block, Index first, Index rows, const LaneState<Lane>& state) const {
    block.in.data = block.in.at(first, 0);
    block.out.data = block.out.at(first, 0);
    block.rows = rows;
    for (Fetch* fetch : {&block.next_in, &block.next_out}) fetch->first += first * fetch->row_pitch;
    if (step_ <= group_lanes) block.lanes = std::max(block.lanes, step_);  // the sweep pads a group
    if (converts_ || block.lanes < step_) advance_staged(block, state);
    else call(block, state);
  }

  // Converts the elements to and from the type of the kernels, and pads them to a step.
  void advance_staged(const LaneBlock& block, LaneState<Lane> state) const {
    const Index lanes = std::max(block.lanes, step_), pitch = lanes * kernels_.size;
    auto* const buffer = reinterpret_cast<std::byte*>(&staging_[0]);
    // The results come first, as narrowing a short row reads beyond it.
    const Matrix out{buffer, pitch}, in{buffer + staging_bytes, pitch};
    for (Index first = 0; first < block.rows; first += staging_bytes / pitch) {
      const Index rows = std::min(staging_bytes / pitch, block.rows - first);
      if (block.lanes < step_) std::memset(in.data, 0, rows * pitch);
      for (Index row = 0; row < rows; ++row) {
        kernels_.conversions.widen(block.in.at(first + row, 0), in.at(row, 0), block.lanes);
      }
      LaneBlock staged = block;
      staged.in = in;
      staged.out = out;
      staged.lanes = lanes;
      staged.rows = rows;
      call(staged, state);
      state.fresh = false;
      for (Index row = 0; row < rows && !folds_; ++row) {
        kernels_.conversions.narrow(out.at(row, 0), block.out.at(first + row, 0), block.lanes);
      }
    }
  }

  const SimdScan& scan_;
  const SimdKernels& kernels_;
  const Scans<Lane>& scans_;
  Tile tile_;
  Carry* prefixes_;
  bool folds_;
  bool finishes_;
  Index step_;
  bool converts_;
  Lane seed_;
  ThreadBuffer<Carry, max_slots> carries_;
  ThreadBuffer<Lane, max_slots> bases_;
  ThreadBuffer<Lane, max_slots> partials_;
  ThreadBuffer<Lane, 2 * staging_bytes / sizeof(Lane)> staging_;
};

template <class Lane>
class SweptTileKernel final : public TileKernel {
  using Carry = lane_carry_t<Lane>;

 public:
  SweptTileKernel(const SimdScan& scan, const Sweep& sweep, const SimdKernels& kernels)
      : scan_(scan), sweep_(sweep), kernels_(kernels) {}

  void total(const Tile& tile, void* carries) const override {
    run_sweep(without_output(sweep_), tile,
              SimdPass<Lane>(scan_, kernels_, tile, static_cast<Carry*>(carries), true));
  }

  void exchange_carries(const Tile& tile, void* buffer, void* chain) const override {
    auto* const carries = static_cast<Carry*>(buffer);
    auto* const shared = static_cast<Carry*>(chain);
    const ThreadBuffer<Lane, SimdPass<Lane>::max_slots> values;
    if (tile.begin == 0) {
      load_seeds(scan_, tile.line, 1, tile.lines, &values[0]);
      std::copy_n(&values[0], tile.lines, shared);
    }
    std::copy_n(carries, tile.lines, &values[0]);
    std::copy_n(shared, tile.lines, carries);
    static_cast<const Scans<Lane>*>(kernels_.scans)->join(shared, values, tile.lines);
  }

  void scan(const Tile& tile, void* carries, const Tile& next) const override {
    run_sweep(looking_ahead(sweep_, tile, next), tile,
              SimdPass<Lane>(scan_, kernels_, tile, static_cast<Carry*>(carries), false));
  }

  bool may_repeat_total() const override { return true; }

 private:
  const SimdScan& scan_;
  const Sweep& sweep_;
  const SimdKernels& kernels_;
};

}  // namespace ksscan::impl::host
