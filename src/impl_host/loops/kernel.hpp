// The kernel for any operator, which is compiled in the user's file.
#pragma once

#include <algorithm>

#include "../lines.hpp"
#include "../schedule/tiling.hpp"
#include "fold.hpp"
#include "lanes.hpp"
#include "log_sums.hpp"
#include "serial.hpp"

namespace ksscan::impl::host {

// A long part of one line is cut into a lead and several pieces, which are scanned together as
// lines are. Its total is then that of each of them.
template <class P, Order order, bool segmented>
class LoopKernel final : public TileKernel {
  using Acc = typename P::Acc;
  using In = typename P::In;
  using Out = typename P::Out;
  using Total = total_t<P>;
  using Running = running_t<P, order>;

  static constexpr bool sums_logs = SumsLogs<P, order>;
  // The totals of parts would make a sum of non-negative reals fall where they meet.
  static constexpr bool cuts = order == Order::any && !(OneOf<typename P::Op, Plus> && Real<Acc>);
  static constexpr bool transposes = vectorises<P, Running> && sizeof(In) <= 4 && sizeof(Out) <= 4;
  static constexpr Index pieces = sums_logs || transposes ? wide_strip : strip_lines<Total>;
  static constexpr Index min_pieces_rows = 64 * pieces;
  static constexpr Index max_lines = std::min<Index>(1024, thread_buffer_bytes / sizeof(Total));

 public:
  // With `heads`, the lines of `by_line` are the segments. Otherwise it is `problem`.
  LoopKernel(const P& problem, const P& by_line, const Launch& launch)
      : problem_(problem), by_line_(by_line), heads_(launch.heads), traffic_(launch.traffic) {}

  static KernelTraits traits(const P& problem, const Heads* heads) {
    const bool columns = has_columns(problem, heads);
    const bool in_lanes = transposes && problem.shape.lines >= wide_strip;
    constexpr Index loads = has_factors<P> ? 2 : 1;
    const double for_ends = segmented ? 1 : 2 / static_cast<double>(problem.shape.length);
    return {.max_width = columns ? max_lines : 1,
            .in_bytes = loads * Index{sizeof(In)},
            .out_bytes = sizeof(Out),
            .nanoseconds = (OneOf<typename P::Op, LogAddExp> ? 10
                            : in_lanes                       ? 0.2
                                                             : 0.8) +
                           for_ends,
            .total_bytes = (columns ? 1 : pieces + 1) * sizeof(Total),
            .cuts = cuts ? Cuts::anywhere : Cuts::at_heads,
            .descends = problem.shape.lines == 1 && problem.source.memory.layout.step < 0,
            .uses_total = !columns && pieces > 1,
            .exact = Integer<Acc> || !cuts};
  }

  void reduce([[maybe_unused]] const Tile& tile, [[maybe_unused]] void* total) const override {
    if constexpr (cuts) {
      auto* const totals = static_cast<Total*>(total);
      LoopBlock block = block_of(problem_, tile);
      if (traffic_.prefetches)
        block.rows_ahead = columns_ ? 32 : divide_up<Index>(1024, sizeof(In));
      const Index lead = lead_rows(tile);
      fold(block.first(block.lines, lead), totals);
      if (lead < block.rows) fold(block.from(0, lead).in_pieces(pieces), totals + 1);
    }
  }

  void advance([[maybe_unused]] const Tile& tile, [[maybe_unused]] const void* total,
               [[maybe_unused]] void* erased) const override {
    if constexpr (cuts) {
      const auto* const totals = static_cast<const Total*>(total);
      auto* const prefix = static_cast<Total*>(erased);
      if (tile.starts) load_seeds(by_line_, lines_of(tile), prefix);
      const bool seeded = !tile.starts || problem_.seeded();
      for (Index k = 0; k < tile.lines; ++k)
        prefix[k] = seeded ? combine(problem_.op, prefix[k], totals[k]) : totals[k];
      if (lead_rows(tile) == tile.rows()) return;
      for (Index k = 1; k <= pieces; ++k) *prefix = combine(problem_.op, *prefix, totals[k]);
    }
  }

  void scan(const Tile& tile, const TileInputs& inputs) const override {
    const ThreadBuffer<Running> states;
    const Index widest = segmented && !columns_ ? 1 : max_lines;
    for (Tile rest = tile; rest.lines > 0;) {
      const Tile panel = first_panel(problem_.shape, rest, widest);
      if constexpr (segmented) scan_segments(panel, inputs, states);
      else scan_run(panel, inputs, states);
      drop_lines(rest, panel.lines);
    }
    if (traffic_.streams) end_streams();
  }

 private:
  // The lines of `by_line_` that a panel without further heads has.
  LineRange lines_of(const Tile& panel) const {
    return {panel.line + problem_.shape.lines * segment_of(heads_, panel), 1, panel.lines};
  }

  // The rows before the pieces, which is all if there are none. Pieces at a pitch of 4 KiB would
  // share their sets in the L1 cache.
  Index lead_rows(const Tile& tile) const {
    if (columns_ || pieces == 1 || tile.rows() < min_pieces_rows) return tile.rows();
    const Index piece = (tile.rows() - 1) / pieces;
    return tile.rows() - pieces * (piece % 256 < 16 && piece >= 256 ? piece - 16 : piece);
  }

  void fold(const LoopBlock& block, Total* totals) const {
    if constexpr (sums_logs)
      sum_logs(problem_, problem_.sink.memory, block, LogSumPass::fold, totals);
    else fold_lines(problem_, block, totals);
  }

  void scan_segments(const Tile& panel, const TileInputs& inputs, Running* states) const {
    const LoopBlock line = block_of(problem_, {panel.line, 1, 0, 0});
    const Index step = heads_->direction() * problem_.shape.lines;
    const Index too_long = sums_logs ? min_pieces_rows : problem_.shape.length + 1;
    for (SegmentWalk walk(*heads_, panel); walk.next();) {
      for (Index k = 0; k < walk.count(); ++k) {
        if (!columns_ && k >= walk.first_whole()) {
          k = scan_short_segments<Running>(by_line_, line, walk, k, lines_of(walk[k]).first, step,
                                           too_long);
          if (k == walk.count()) break;
        }
        const Tile run = walk[k];
        if (run.rows() > 0) {
          scan_run(run, {inputs.prefix, run.rows() == panel.rows() ? inputs.total : nullptr},
                   states);
        } else if (run.ends && problem_.sink.wants_total()) {
          for (Index j = 0; j < run.lines; ++j) by_line_.finish_empty(lines_of(run).first + j);
        }
      }
    }
  }

  // Scans a panel that has no head after its first row.
  void scan_run(const Tile& panel, const TileInputs& inputs, Running* states) const {
    if constexpr (sums_logs) {
      // Too few lines to fill the vectors are cut into pieces, though no part needs their totals.
      if (inputs.total == nullptr && panel.lines < pieces / 2 && lead_rows(panel) < panel.rows()) {
        Tile line = first_panel(problem_.shape, panel, 1);
        for (; line.line < panel.line + panel.lines; ++line.line) {
          Total totals[pieces + 1];
          reduce(line, totals);
          scan_run(line, {inputs.prefix, totals}, states);
        }
        return;
      }
    }

    const auto* const prefix = static_cast<const Total*>(inputs.prefix);
    const LineRange lines = lines_of(panel);
    if (panel.starts) load_seeds(by_line_, lines, states);
    for (Index k = 0; k < panel.lines && !panel.starts; ++k)
      construct(states + k, convert<Running>(prefix[k]));
    const bool seeded = !panel.starts || problem_.seeded();
    LoopBlock block = block_of(problem_, panel);
    if (inputs.next != nullptr && inputs.next->line == panel.line)
      block.rows_ahead = inputs.next->begin - panel.begin;
    const Index lead = inputs.total != nullptr ? lead_rows(panel) : block.rows;
    scan_blocks(block.first(block.lines, lead), seeded, states);
    if constexpr (cuts && pieces > 1) {
      if (lead < block.rows) {
        const auto* const totals = static_cast<const Total*>(inputs.total);
        Total before = panel.starts ? convert<Total>(by_line_.seed(lines.first)) : *prefix;
        for (Index k = 0; k < pieces; ++k) {
          before = seeded || k > 0 ? combine(problem_.op, before, totals[k]) : totals[k];
          construct(states + k, convert<Running>(before));
        }
        scan_blocks(block.from(0, lead).in_pieces(pieces), true, states);
        states += pieces - 1;
      }
    }
    if (panel.ends && problem_.sink.wants_total()) store_totals(by_line_, lines, states);
  }

  // Cuts a panel into blocks that stay in the L1 cache, where they share cache lines, or where they
  // are staged or streamed.
  void scan_blocks(LoopBlock panel, bool seeded, Running* states) const {
    const Index size =
        divide_up<Index>(block_bytes, std::max({sizeof(In), sizeof(Out), sizeof(Running)}));
    Index width = panel.lines;
    Index height = panel.rows;
    if (columns_ && panel.in.pitch == 1 && panel.out.pitch == 1) {
      height = std::max<Index>(size / width, sums_logs ? log_sum_rows : 4);
    } else if (columns_ || traffic_.streams || (transposes && panel.lines >= wide_strip)) {
      const Index most = columns_ ? 32 : divide_up(traffic_.streams ? 2 * size : size, pieces);
      height = divide_up(panel.rows, divide_up(panel.rows, most));
      width =
          std::min(panel.lines, round_up(divide_up(size, columns_ ? height : panel.rows), pieces));
    }
    if (traffic_.prefetches && !columns_ && height == panel.rows)
      panel.lines_ahead = width < panel.lines ? width : 0;
    else if (traffic_.prefetches && panel.rows_ahead == 0) panel.rows_ahead = height;
    for (Index line = 0; line < panel.lines; line += width) {
      for (Index row = 0; row < panel.rows; row += height) {
        scan_or_stream(panel.from(line, row).first(width, height), seeded || row > 0,
                       row + height >= panel.rows, states + line);
      }
    }
  }

  void scan_or_stream(LoopBlock block, bool seeded, bool is_last, Running* states) const {
    Destination<P> out = problem_.sink.memory;
    if constexpr (Addressable<decltype(P::sink.memory)> && std::is_trivially_copyable_v<Out>) {
      const Runs runs = runs_of(out.data, block.out, block.lines, block.rows);
      const bool along = std::abs(block.out.step) == 1;
      if (copy_ != nullptr && (along || block.out.pitch == 1) && runs.bytes >= min_streamed_bytes &&
          runs.bytes * runs.count <= Index{thread_buffer_bytes}) {
        const ThreadBuffer<Out> buffer;
        prefetch_ends(runs);
        out.data = buffer;
        const Offsets packed{block.out.step < 0 ? block.rows - 1 : 0, block.out.step, block.rows};
        block.out = along ? packed : Offsets{0, block.lines, 1};
        scan_block(out, block, seeded, is_last, states);
        return copy_({buffer, 1, runs.bytes, runs.first, runs.pitch, runs.count, runs.bytes, true});
      }
      if (traffic_.prefetches && transposes && runs.bytes * runs.count <= 2 * block_bytes)
        prefetch(runs);
    }
    scan_block(out, block, seeded, is_last, states);
  }

  void scan_block(const Destination<P>& out, const LoopBlock& block, bool seeded,
                  [[maybe_unused]] bool is_last, Running* states) const {
    if constexpr (sums_logs) {
      const LogSumPass pass = is_last ? LogSumPass::last_scan : LogSumPass::scan;
      if (block.lines > 2) return sum_logs(problem_, out, block, pass, states);
    } else if constexpr (vectorises<P, Running>) {
      const Index lines = block.lines & -wide_strip;
      if (lines > 0 && KSSCAN_IMPL_CAN_VECTORISE &&
          try_lanes(problem_, out, block.first(lines, block.rows), seeded, states))
        return scan_serially(problem_, out, block.from(lines, 0), seeded, states + lines);
    }
    scan_serially(problem_, out, block, seeded, states);
  }

  const P& problem_;
  const P& by_line_;
  const Heads* heads_;
  Traffic traffic_;
  Mover copy_ = traffic_.streams ? best_target().mover(Element::u8, Element::u8) : nullptr;
  bool columns_ = has_columns(problem_, heads_);
};

}  // namespace ksscan::impl::host
