// One thread's scan of one tile, a block at a time.
#pragma once

#include <algorithm>
#include <cstring>

#include "../../base/flags.hpp"
#include "geometry.hpp"
#include "staging.hpp"

namespace ksscan::impl::host {

// What all tiles of a call share.
template <class Lane>
struct SimdCall {
  const SimdProblem& problem;
  const BlockScans<Lane>& scans;
  Geometry geometry;
  Traffic traffic;
  Index max_width;
  int prefix_depth;  // the rows of a prefix

  static Index prefix_step(Index width) { return round_up(width, max_lanes); }

  // The Problem's numbers for a panel's lines, or for that segment of them.
  LineRange lines_of(const Tile& panel) const {
    LineRange lines = geometry.problem_lines(panel);
    lines.first += problem.facts.shape.lines * segment_of(problem.facts.heads, panel);
    return lines;
  }
};

template <class Lane>
class TileScan {
 public:
  explicit TileScan(const SimdCall<Lane>& call) : call_(call) {}

  void reduce(const Tile& panel, Lane* totals) {
    std::fill_n(static_cast<Lane*>(seeds_), panel.lines, call_.scans.neutral);
    scan_panel(panel, {seeds_, 0, 0}, 1, false, totals_);
    std::copy_n(static_cast<const Lane*>(totals_), panel.lines, totals);
  }

  void scan(Tile tile, const TileInputs& inputs) {
    if (inputs.next != nullptr && call_.traffic.prefetches) {
      const Tile next = geometry_.renumbered(*inputs.next);
      to_next_ = geometry_.offset(geometry_.in(), next.line, next.begin) -
                 geometry_.offset(geometry_.in(), tile.line, tile.begin);
    }
    const auto* const prefix = static_cast<const Lane*>(inputs.prefix);
    const Index widest = std::min(tile.lines, call_.max_width);
    if (!facts_.seeds_vary) problem_.load_seeds({0, 0, widest}, seeds_);
    while (tile.lines > 0) {
      const Tile panel = first_panel(facts_.shape, tile, call_.max_width);
      Index slices = 1;
      if (facts_.heads != nullptr) {
        scan_segments(panel, prefix);
      } else if (tile.starts && tile.ends && 2 * panel.lines * tile.rows() <= block_lanes) {
        slices =
            std::min(geometry_.even_slices(tile, panel), block_lanes / (panel.lines * tile.rows()));
        scan_slices(panel, slices);
      } else {
        scan_run(panel, prefix);
      }
      drop_lines(tile, slices * panel.lines);
    }
    if (call_.traffic.streams) end_streams();
  }

 private:
  static constexpr Index block_lanes = block_bytes / sizeof(Lane);

  Box box(const Layout& layout, const Tile& panel, const Extent& extent) const {
    return geometry_.box(layout, geometry_.offset(layout, panel.line, panel.begin), extent);
  }

  Ahead ahead(const Box& in, const Extent& extent, Index row, Index rows) const {
    if (!call_.traffic.prefetches) return input_.ahead(in, 0);
    return input_.ahead(
        in, to_next_ != 0 ? to_next_ : geometry_.ahead(extent, row, rows, facts_.in.item_bytes));
  }

  // `out` is null if the block is only reduced.
  void scan_block(const Box& in, const Box* out, const Extent& extent,
                  const Carries<Lane>& carries) {
    Block<Lane> block{{}, {}, extent.slices, extent.rows, extent.width, facts_.exclusive};
    block.ahead = ahead(in, extent, carries.position, carries.length);
    block.doubtful = static_cast<Lane>(facts_.doubtful_bits);
    if (out != nullptr) {
      block.out = output_.open(*out, prefers_padding(*out, extent), call_.traffic);
      block.padded = output_.buffered();
    }
    block.in = input_.load(in);
    const auto scan = geometry_.narrow() ? call_.scans.narrow : call_.scans.wide;
    if (scan(block, carries)) problem_.saw_doubtful_bits();
    if (out != nullptr) output_.store(*out);
  }

  // Whether many stores would be of part of a vector. Some cores take long over those, and a load
  // of the rest waits for them.
  bool prefers_padding(const Box& out, const Extent& extent) const {
    const Index lanes = call_.scans.lanes;
    if (!geometry_.narrow()) return false;
    if (extent.width > 1 && lanes % extent.width != 0) return true;
    const Index size = extent.rows * extent.width;
    return extent.slices > 1 && size < lanes && (size & (lanes - 1)) != 0 &&
           out.slices.stride == size;
  }

  // Scans or reduces rows that have no head after the first, and may leave their totals.
  void scan_panel(const Tile& panel, const Strided<const Lane>& prefix, int depth, bool stores,
                  Lane* totals) {
    Extent extent{1, panel.rows(), panel.lines};
    Box in = box(geometry_.in(), panel, extent);
    Box out = box(geometry_.out(), panel, extent);
    // Blocks serve the buffers and the prefetches.
    const bool one_block = !call_.traffic.prefetches && input_.serves(in) &&
                           (!stores || (output_.serves(out) && !prefers_padding(out, extent)));
    const Index multiple = geometry_.narrow() ? call_.scans.piece_rows(panel.lines) : wide_rows;
    const bool transposes = !geometry_.narrow() && call_.max_width < 256;
    const Index lanes = transposes ? 4 * block_lanes : block_lanes;
    const Index height =
        one_block ? panel.rows() : std::max<Index>(lanes / (panel.lines * multiple), 1) * multiple;
    for (Index row = 0; row < panel.rows(); row += height) {
      extent.rows = std::min(height, panel.rows() - row);
      const bool is_last = row + extent.rows == panel.rows();
      in = geometry_.box(geometry_.in(), in.offset, extent);
      out = geometry_.box(geometry_.out(), out.offset, extent);
      scan_block(in, stores ? &out : nullptr, extent,
                 {prefix, depth, row, panel.rows(), levels_, is_last ? totals : nullptr});
      in.offset += height * in.rows.stride;
      out.offset += height * out.rows.stride;
    }
  }

  // The same from the seeds or from `prefix`, and up to the total if the line or segment ends.
  void scan_run(const Tile& panel, const Lane* prefix) {
    const bool finishes = panel.ends && facts_.wants_total;
    Lane* const totals = finishes ? +totals_ : nullptr;
    const LineRange lines = call_.lines_of(panel);
    if (panel.rows() == 0) {
      for (Index k = 0; k < panel.lines && finishes; ++k)
        problem_.load_empty_total(lines.first + k * lines.step, totals_ + k);
    } else if (panel.starts) {
      if (facts_.seeds_vary) problem_.load_seeds(lines, seeds_);
      scan_panel(panel, {seeds_, 0, 0}, 1, true, totals);
    } else {
      scan_panel(panel, {prefix, call_.prefix_step(panel.lines), 0}, call_.prefix_depth, true,
                 totals);
    }
    if (finishes) problem_.store_totals(lines, totals_);
  }

  // Scans `first` and the slices after it as one block.
  void scan_slices(const Tile& first, Index slices) {
    const Extent extent{slices, first.rows(), first.lines};
    const Box in = box(geometry_.in(), first, extent);
    const Box out = box(geometry_.out(), first, extent);
    // Columns lie along one batch axis and their slices along the next.
    const Index width = facts_.has_columns ? first.lines : slices;
    const Index lines = slices * first.lines;
    for (Index k = 0; k < lines && facts_.seeds_vary; k += width)
      problem_.load_seeds(call_.lines_of({first.line + k, width}), seeds_ + k);
    const Strided<const Lane> seeds{seeds_, 0, facts_.seeds_vary ? first.lines : 0};
    Lane* const totals = facts_.wants_total ? +totals_ : nullptr;
    scan_block(in, &out, extent, {seeds, 1, 0, extent.rows, levels_, totals});
    for (Index k = 0; k < lines && facts_.wants_total; k += width)
      problem_.store_totals(call_.lines_of({first.line + k, width}), totals + k);
  }

  void scan_segments(const Tile& panel, const Lane* prefix) {
    for (SegmentWalk walk(*facts_.heads, panel); walk.next();) {
      for (Index k = 0; k < walk.count();) {
        const Index end = scan_short_segments(walk, k);
        if (end == k) scan_run(walk[k], prefix);
        k = std::max(end, k + 1);
      }
    }
  }

  // Scans as many whole segments from `first` on as fit in a block, and returns the one after them.
  Index scan_short_segments(const SegmentWalk& walk, Index first) {
    // A real sum of a longer segment would be less accurate than that of a line.
    const Index room = 64 * call_.scans.lanes;
    const Index* const bounds = walk.bounds();
    const Index origin = bounds[first];
    if (facts_.has_columns || first < walk.first_whole() || first >= walk.end_whole()) return first;
    if (bounds[first + 1] - origin > room) return first;
    const Index* const last = bounds + walk.end_whole();
    const Index end = std::upper_bound(bounds + first, last + 1, origin + room) - bounds - 1;
    const Extent extent{1, bounds[end] - origin, 1};

    std::uint8_t flags[64 * max_lanes + 64];
    std::memset(flags, 0, round_up<Index>(extent.rows, 64));
    for (Index k = first; k < end; ++k) flags[bounds[k] - origin] = 1;
    std::uint64_t heads[max_lanes];
    for (Index k = 0; k < extent.rows; k += 64) heads[k / 64] = pack_flags(flags + k);

    const Tile tile = walk[first];
    const Index step = facts_.heads->direction() * facts_.shape.lines;
    const LineRange lines{call_.lines_of(tile).first, step, end - first};
    Lane* const seeds = seeds_;
    Lane* const seeds_at_heads = seeds + SegmentWalk::batch + max_lanes;
    if (facts_.seeds_vary) {
      problem_.load_seeds(lines, seeds);
      std::fill_n(seeds_at_heads, extent.rows + max_lanes, 0);
      for (Index k = first; k < end; ++k) seeds_at_heads[bounds[k] - origin] = seeds[k - first];
    }
    Lane* const results = levels_ + max_lanes;
    if (extent.rows > 0) {
      const Box in = box(geometry_.in(), tile, extent), out = box(geometry_.out(), tile, extent);
      Lane* const to = output_.open(out, false, call_.traffic).data;
      call_.scans.segments({input_.load(in).data, to, extent.rows, heads, facts_.exclusive,
                            ahead(in, extent, 0, extent.rows), seeds[0],
                            facts_.seeds_vary ? seeds_at_heads : nullptr,
                            facts_.wants_total ? results : nullptr});
      output_.store(out);
    }
    if (!facts_.wants_total) return end;

    // An empty segment takes the place before the results, where its total then lies.
    Lane* const totals = totals_;
    problem_.load_empty_total(lines.first, results - 1);
    for (Index k = first; k < end; ++k) {
      if (facts_.seeds_vary) results[-1] = seeds[k - first];
      totals[k - first] =
          results[((bounds[k + 1] - origin) & (bounds[k] - bounds[k + 1]) >> 63) - 1];
    }
    problem_.store_totals(lines, totals);
    return end;
  }

  const SimdCall<Lane>& call_;
  const SimdProblem& problem_ = call_.problem;
  const SimdProblem::Facts& facts_ = problem_.facts;
  const Geometry& geometry_ = call_.geometry;
  StagedArray<Lane> input_{problem_, facts_.in, geometry_.narrow()};
  StagedArray<Lane> output_{problem_, facts_.out, geometry_.narrow()};
  ThreadBuffer<Lane> seeds_, totals_, levels_;
  Index to_next_ = 0;  // from the input of this tile to that of the thread's next
};

}  // namespace ksscan::impl::host
