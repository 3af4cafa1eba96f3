// The BlockKernel that folds or scans any problem, with one line or piece in each lane.
//
// Most rows go through a loop that the compiler vectorises. A row in which some lane starts again,
// at a head or at the start of a line without a seed, is taken one lane at a time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "steps.hpp"

namespace ksscan::impl::host {

// What the lanes of a sweep stand for: the lines of `tile`, or equal pieces of its only line.
struct LaneMap {
  Tile tile;
  Index piece = 0;

  Index line(Index lane) const { return piece > 0 ? tile.line : lane; }
  Index element(Index lane, Index row) const {
    return piece > 0 ? tile.begin + lane * piece + row : row;
  }
  Index carry(Index lane) const { return piece > 0 ? lane : lane - tile.line; }
  Index first_row() const { return piece > 0 ? 0 : tile.begin; }
  Index end_row() const { return piece > 0 ? piece : tile.end; }
};

// Without `scans`, it leaves the fold of each lane in `carries`. Otherwise those are the prefixes,
// except at the start of a line.
template <class P, Order order, bool scans>
class LockstepPass final : public BlockKernel {
  using Inner = unsegmented_t<P>;
  using Acc = typename Inner::Acc;
  using Steps = LaneSteps<Inner, order, scans>;

  static constexpr bool segmented = is_flagged<typename P::Acc>;
  static constexpr std::size_t capacity = thread_buffer_bytes / sizeof(typename Steps::Lanes);

 public:
  using Carry = carry_t<typename P::Op, typename P::Acc>;
  using Lanes = typename Steps::Lanes;

  LockstepPass(const P& problem, VectorIsa isa, const LaneMap& map, Carry* carries)
      : problem_(problem),
        inner_(host::unsegmented(problem)),
        isa_(isa),
        map_(map),
        carries_(carries) {}

  void run(const LaneBlock& block) const override {
    const bool first = block.begin == map_.first_row();
    if (first) start(block);
    if constexpr (segmented) {
      // Lines that share their heads stop at the same rows.
      const bool shared = map_.piece == 0 && problem_.source.segments.heads.line_stride == 0;
      const Index groups = shared ? block.groups() : 1;
      for (Index g = 0; g < block.groups(); g += groups) run_segments(block, g, g + groups, shared);
    } else {
      const bool restarts = first && (!scans || (!problem_.seeded() && map_.tile.begin == 0));
      for (Index g = 0; restarts && g < block.groups(); ++g) {
        single_steps(block, g, 0, scans && map_.piece > 0 ? 1 : ~0U);
      }
      vector_steps(block, 0, block.groups(), restarts ? 1 : 0, block.rows);
    }
    if (block.begin + block.rows == map_.end_row()) finish(block);
  }

 private:
  void vector_steps(const LaneBlock& block, Index first_group, Index end_group, Index first_row,
                    Index end_row) const {
    if ((end_row - first_row) % Steps::rows_at_once != 0) {
      for (Index g = first_group; g < end_group; ++g) single_steps(block, g, first_row, 0);
      ++first_row;
    }
    if (first_row == end_row) return;
    run_vectorised<order == Order::any>(isa_, steps_, &block, first_group, end_group, first_row,
                                        end_row);
  }

  // Takes one row of a group. Lanes with a bit in `heads` start again there, and those with one in
  // `tails` end a segment.
  [[gnu::noinline]] void single_steps(const LaneBlock& block, Index g, Index row,
                                      std::uint32_t heads,
                                      [[maybe_unused]] std::uint32_t tails = 0) const {
    Lanes& lanes = groups_[block.group + g];
    const Index first = block.first_lane(g);
    const bool opens = !scans && block.begin + row == map_.first_row();
    if constexpr (segmented) restarted_[block.group + g] |= heads;
    for (int k = 0; k < group_lanes; ++k) {
      const Acc x =
          Steps::element(inner_.source, block.in.at(row, first), block.factors.at(row, first), k);
      [[maybe_unused]] const Index lane = block.line_of(g, k);
      [[maybe_unused]] const Marked at{map_.line(lane), map_.element(lane, block.begin + row), 0};
      const bool head = (heads >> k & 1U) != 0;
      bool continues = !head && !opens;
      if constexpr (segmented) {
        if (head && inner_.source.seeded) {
          lanes.set(k, problem_.source.segments.seed(at));
          continues = true;
        }
      }
      if constexpr (scans) {
        if (continues && steps_.is_exclusive()) steps_.put(lanes, block.out.at(row, first), k);
      }
      if (continues) lanes.step(inner_.op, k, x);
      else lanes.set(k, x);
      if constexpr (Steps::normalises) lanes.normalise(k);
      if constexpr (scans) {
        if (!continues || !steps_.is_exclusive()) steps_.put(lanes, block.out.at(row, first), k);
        if constexpr (segmented) {
          if ((tails >> k & 1U) == 0) continue;
          inner_.finish(problem_.source.segments.inner_line(at.line, at.i),
                        convert<Acc>(lanes.shown(k)));
        }
      }
    }
  }

  void run_segments(const LaneBlock& block, Index first_group, Index end_group, bool shared) const {
    constexpr Index reach = 31;  // of a Marked, if the flag after each element is wanted too
    const bool has_totals = scans && inner_.sink.wants_total();
    for (Index base = 0; base < block.rows; base += reach) {
      const Index rows = std::min(reach, block.rows - base);
      std::uint32_t heads[group_lanes];
      std::uint32_t stops = block.begin + base == map_.first_row() && !scans ? 1 : 0;
      for (int k = 0; k < group_lanes; ++k) {
        const Index lane = block.line_of(first_group, k);
        heads[k] =
            shared && k > 0
                ? heads[0]
                : problem_.source.position(map_.line(lane), map_.element(lane, block.begin + base))
                      .heads;
        stops |= heads[k] | (has_totals ? heads[k] >> 1 : 0);
      }
      for (Index row = 0; row < rows; ++row) {
        const Index stop = std::min<Index>(row + std::countr_zero(stops >> row), rows);
        vector_steps(block, first_group, end_group, base + row, base + stop);
        if ((row = stop) == rows) break;
        std::uint32_t starting = 0, ending = 0;
        for (int k = 0; k < group_lanes; ++k) {
          starting |= (heads[k] >> row & 1U) << k;
          ending |= (heads[k] >> (row + 1) & 1U) << k;
        }
        for (Index g = first_group; g < end_group; ++g) {
          single_steps(block, g, base + row, starting, has_totals ? ending : 0);
        }
      }
    }
  }

  void start(const LaneBlock& block) const {
    const bool from_seeds = map_.piece == 0 && map_.tile.begin == 0;
    for (Index g = 0; g < block.groups(); ++g) {
      [[maybe_unused]] Lanes& lanes = groups_[block.group + g];
      if constexpr (segmented) restarted_[block.group + g] = 0;
      if constexpr (scans) {
        if (from_seeds && !problem_.seeded()) continue;
        if (from_seeds && !inner_.source.seeds_vary()) {
          for (int k = 0; k < group_lanes; ++k) lanes.set(k, inner_.source.common_seed);
          continue;
        }
        KSSCAN_IMPL_ROLLED
        for (int k = 0; k < group_lanes; ++k) {
          const Index lane = block.line_of(g, k);
          if constexpr (segmented) lanes.set(k, carries_[map_.carry(lane)].value);
          else if (from_seeds) lanes.set(k, problem_.seed(lane));
          else lanes.set(k, carries_[map_.carry(lane)]);
        }
      }
    }
  }

  void finish(const LaneBlock& block) const {
    const bool ends_lines = map_.piece == 0 && map_.tile.end == problem_.shape.length;
    if (scans && !(ends_lines && problem_.sink.wants_total())) return;
    for (Index g = 0; g < block.groups(); ++g) {
      [[maybe_unused]] Lanes& lanes = groups_[block.group + g];
      KSSCAN_IMPL_ROLLED
      for (int k = 0; k < group_lanes; ++k) {
        [[maybe_unused]] const Index lane = block.line_of(g, k);
        if constexpr (!scans && segmented) {
          carries_[map_.carry(lane)] = {lanes.get(k),
                                        static_cast<int>(restarted_[block.group + g] >> k & 1U)};
        } else if constexpr (!scans) {
          carries_[map_.carry(lane)] = lanes.get(k);
        } else if constexpr (!segmented) {
          problem_.finish(lane, convert<Acc>(lanes.shown(k)));
        }
      }
    }
  }

  const P& problem_;
  const Inner& inner_;
  VectorIsa isa_;
  LaneMap map_;
  Carry* carries_;
  ThreadBuffer<Lanes, capacity> groups_;
  // With segments, a bit for each lane that has met a head.
  std::conditional_t<segmented, ThreadBuffer<std::uint32_t, capacity>, Absent> restarted_;
  Steps steps_{inner_, groups_};
};

}  // namespace ksscan::impl::host
