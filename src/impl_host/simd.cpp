// Walks through tiles a block at a time, and gives each block to the kernel for its shape.
#include "simd.hpp"

#include <algorithm>
#include <limits>

#include "kernels.hpp"
#include "panels.hpp"
#include "staging.hpp"
#include "streaming.hpp"

namespace ksscan::impl::host {
namespace {
constexpr Index tile_bytes = 128 << 10;  // a thread keeps two in its L2 cache
constexpr Index max_panel = 2048;

// These bound the rounding errors that a float sum gathers before it joins its carry.
constexpr Index max_partial_rows = 64;
constexpr Index max_fold = 4096;

Index element_size(const SimdScan& scan) {
  return larger(size_of(scan.in_type), size_of(scan.out_type));
}

// The type that the kernels load and store.
Element scanned_type(const SimdScan& scan) {
  const bool narrow_floats = scan.lane == Element::f32 && scan.in_type == scan.out_type;
  return narrow_floats ? scan.in_type : scan.lane;
}

bool reversed(const SimdScan& scan) { return scan.out_layout.step < 0; }

Conversions conversions_for(const SimdScan& scan) {
  return find_conversions(scan.in_type, scanned_type(scan), scan.out_type, reversed(scan));
}

bool streams(const SimdScan& scan, Streaming streaming) {
  if (streaming != Streaming::where_faster) return streaming == Streaming::always;
  return scan.in != scan.out &&
         streaming_pays(scan.shape.length * scan.shape.lines * size_of(scan.out_type));
}

template <class Lane>
class Walker final : public TileKernel, Panels {
 public:
  Walker(const SimdScan& scan, const Grain& grain, Streaming streaming)
      : Panels(scan, grain),
        scans_(*static_cast<const Scans<Lane>*>(find_scans(scanned_type(scan), scan.operation))),
        conversions_(conversions_for(scan)),
        size_(size_of(scanned_type(scan))),
        block_(max_block_bytes / size_),
        streams_(streams(scan, streaming)) {
    ask_for_seeds(0, 1, &seed_);
  }

  void total(const Tile& tile, void* room) const override {
    auto* const carries = static_cast<Carry*>(room);
    Tile part = tile;
    if (scan_.segmented) {
      const Index head = last_head(tile);
      part.begin = larger(head, tile.begin);
      carries[1] = head >= 0;
    }
    std::fill_n(carries, slots(tile), scans_.neutral);
    Grid in = in_grid(part);
    if (!grain_.across) in = {in.origin, in.direction, in.direction, in.width, 1};
    if (in.width <= scans_.lanes) {
      fold(in, max_fold / in.width,
           [&](const Block& block, Index /*column*/) { scans_.fold_few_columns(block, carries); });
      return;
    }
    alignas(cache_line) Lane partials[max_panel];
    for (Index row = 0; row < in.rows; row += max_partial_rows) {
      std::fill_n(partials, slots(tile), Lane{scans_.neutral});
      fold(in.slab(row, max_partial_rows), max_partial_rows, [&](const Block& block, Index column) {
        scans_.fold_columns(block, partials + column);
      });
      scans_.join(carries, partials, slots(tile));
    }
  }

  void hand_on(const Tile& tile, void* room, void* chain) const override {
    auto* const carries = static_cast<Carry*>(room);
    auto* const shared = static_cast<Carry*>(chain);
    Lane totals[max_panel];
    if (tile.begin == 0) load_seeds(tile, shared, totals);
    std::copy_n(carries, slots(tile), totals);
    std::copy_n(shared, slots(tile), carries);
    if (scan_.segmented && carries[1] != 0) *shared = seed_;
    scans_.join(shared, totals, slots(tile));
  }

  void scan(const Tile& tile, void* room, const Tile& next) const override {
    Reader reader(scan_.in, conversions_.widen, size_);
    Writer writer(scan_.out, conversions_, size_, streams_);
    for (Tile rest = tile; rest.lines > 0;) {
      const Tile panel = first_panel(scan_.shape, rest, grain_.max_panel);
      rest = without(rest, panel);
      const Grid in = in_grid(panel);
      const Grid out = out_grid(panel);
      const Pass pass{panel,
                      in,
                      out,
                      lookahead(&Walker::in_grid, in, rest, next),
                      lookahead(&Walker::out_grid, out, rest, next),
                      reader,
                      writer,
                      scan_};
      if (grain_.across) {
        scan_columns(pass, static_cast<Carry*>(room));
      } else if (scan_.shape.length > block_ || scan_.segmented) {
        scan_long_rows(pass, panel.begin > 0 ? *static_cast<Carry*>(room) : Carry{});
      } else {
        scan_rows(pass);
      }
    }
    writer.finish();
  }

 private:
  using Carry = lane_carry_t<Lane>;

  struct Pass {
    const Tile& panel;
    const Grid& in;
    const Grid& out;
    Lookahead in_ahead;
    Lookahead out_ahead;
    Reader& reader;
    Writer& writer;
    const SimdScan& scan;

    template <class Kernel>
    [[gnu::always_inline]] void through(const Window& window, bool exact, Kernel kernel) const {
      Block block{nullptr, nullptr, window.rows, window.width, scan.exclusive, {}};
      touch_pages(scan.in, in, window, in_ahead);
      touch_pages(scan.out, out, window, out_ahead);
      reader.read(in, window, in_ahead, exact, block);
      writer.place(out, window, exact, block);
      kernel(block);
      writer.write(out, window, block);
    }
  };

  Index step() const { return 2 * scans_.lanes; }
  bool whole_steps(const Window& window) const { return (window.width & (step() - 1)) == 0; }

  void ask_for_seeds(Index line, Index count, Lane* seeds) const {
    scan_.lines.load_seeds(line, direction(), count, seeds);
    if constexpr (std::is_same_v<Lane, float>) {
      // Rounding to bfloat16 could carry out of a NaN's payload.
      std::replace_if(
          seeds, seeds + count, [](float seed) { return seed != seed; },
          std::numeric_limits<float>::quiet_NaN());
    }
  }

  void load_seeds(const Tile& panel, Index first, Index count, Lane* seeds) const {
    if (scan_.common_seed) {
      std::fill_n(seeds, count, Lane{seed_});
    } else {
      ask_for_seeds(line_at(panel, first), count, seeds);
    }
  }

  void load_seeds(const Tile& panel, Carry* carries, Lane* spare) const {
    if (scan_.common_seed) return void(std::fill_n(carries, slots(panel), Carry{seed_}));
    std::fill_n(carries, slots(panel), Carry{});
    load_seeds(panel, 0, panel.lines, spare);
    for (Index k = 0; k < panel.lines; ++k) carries[slot(panel, k)] = spare[k];
  }

  // The kernels for many columns keep their carries in whole steps, and in their own order.
  Index slots(const Tile& panel) const {
    return panel.lines > scans_.lanes ? (panel.lines + step() - 1) & -step() : panel.lines;
  }

  Index slot(const Tile& panel, Index k) const {
    if (panel.lines <= scans_.lanes || !scans_.paired) return k;
    return (k & -step()) + k % 2 * scans_.lanes + (k & (step() - 1)) / 2;
  }

  bool finishes(const Tile& panel) const {
    return scan_.wants_total && panel.end == scan_.shape.length;
  }

  void finish(const Tile& panel, Index first, Index count, const Lane* totals) const {
    scan_.lines.finish(line_at(panel, first), direction(), count, totals);
  }

  // Gives `kernel` all of a grid, up to `max_rows` at a time where they need no buffer.
  template <class Kernel>
  void fold(const Grid& whole, Index max_rows, Kernel kernel) const {
    Reader reader(scan_.in, conversions_.widen, size_);
    const Index direct =
        reader.direct(whole) ? larger(whole.rows - pieces(max_step, whole.width), 0) : 0;
    for (Index row = 0; row < direct; row += max_rows) {
      const void* const in = static_cast<const std::byte*>(scan_.in) + whole.at(row, 0);
      kernel({in, nullptr, smaller(max_rows, direct - row), whole.width, false, {}}, 0);
    }
    const Grid rest = whole.slab(direct, whole.rows);
    for_each_window(rest, block_, [&](const Window& window) {
      Block block{nullptr, nullptr, window.rows, window.width, false, {}};
      reader.read(rest, window, {}, whole_steps(window), block);
      kernel(block, window.column);
    });
  }

  void scan_long_rows(const Pass& pass, Carry carry) const {
    const Tile& panel = pass.panel;
    for_each_window(pass.in, block_, [&](const Window& window) {
      Lane last{};
      if (window.column == 0 && panel.begin == 0) {
        load_seeds(panel, window.row, 1, &last);
        carry = last;
      }
      const bool exact = whole_steps(window);
      pass.through(window, exact, [&](const Block& block) {
        if (scan_.segmented) {
          scans_.segments(block, scan_.heads + (panel.begin + window.column) / 32, seed_, carry);
        } else {
          last = scans_.line(block, carry);
        }
      });
      if (finishes(panel) && window.column + window.width == pass.in.width) {
        finish(panel, window.row, 1, &last);
      }
    });
  }

  void scan_rows(const Pass& pass) const {
    const bool alike = scan_.common_seed && !scan_.wants_total;
    const bool packed = alike && pass.in.width > 1 && pass.in.width <= smaller(4, scans_.lanes);
    Lane seeds[max_block_bytes / 2];
    for_each_window(pass.in, block_, [&](const Window& window) {
      if (!packed && (!alike || window.row == 0))
        load_seeds(pass.panel, window.row, window.rows, seeds);
      pass.through(window, !packed && whole_steps(window), [&](const Block& block) {
        packed ? scans_.short_rows(block, seed_) : scans_.rows(block, seeds, scan_.wants_total);
      });
      if (scan_.wants_total) finish(pass.panel, window.row, window.rows, seeds);
    });
  }

  void scan_columns(const Pass& pass, Carry* carries) const {
    const Index lines = pass.panel.lines;
    alignas(cache_line) Lane bases[max_panel];
    alignas(cache_line) Lane partials[max_panel];
    if (pass.panel.begin == 0) load_seeds(pass.panel, carries, bases);
    if (lines <= scans_.lanes) {
      for_each_window(
          pass.in, smaller(block_, 2 * max_partial_rows * scans_.lanes), [&](const Window& window) {
            pass.through(window, false,
                         [&](const Block& block) { scans_.few_columns(block, carries); });
          });
    } else {
      for (Index row = 0; row < pass.in.rows; row += max_partial_rows) {
        const Grid slab = pass.in.slab(row, max_partial_rows);
        std::copy_n(carries, slots(pass.panel), bases);
        std::fill_n(partials, slots(pass.panel), Lane{scans_.neutral});
        for_each_window(slab, block_, [&](Window window) {
          window.row += row;
          const bool exact = whole_steps(window);
          pass.through(window, exact, [&](const Block& block) {
            scans_.columns(block, bases + window.column, partials + window.column);
          });
        });
        if (row + slab.rows < pass.in.rows || finishes(pass.panel))
          scans_.join(carries, partials, slots(pass.panel));
      }
    }
    if (finishes(pass.panel)) {
      for (Index k = 0; k < lines; ++k) bases[k] = static_cast<Lane>(carries[slot(pass.panel, k)]);
      finish(pass.panel, 0, lines, bases);
    }
  }

  const Scans<Lane>& scans_;
  Conversions conversions_;
  Index size_;   // of what the kernels load and store
  Index block_;  // in elements
  bool streams_;
  Lane seed_{};  // of the first line
};

}  // namespace

bool simd_grain(const SimdScan& scan, Grain& grain) {
  const Shape& shape = scan.shape;
  const Layout& in = scan.in_layout;
  const Layout& out = scan.out_layout;
  const bool across = shape.batch_rank > 0 && in.stride[0] == 1 && out.stride[0] == 1;
  if (!across && (in.step != out.step || magnitude(in.step) != 1)) return false;

  // Each panel, and each run of elements with a gap after it, costs as much as some plain steps.
  const Index run = across ? shape.extent[0] : shape.length;
  const bool dense = across ? magnitude(in.step) == run && in.step == out.step
                            : in.stride[0] == run && out.stride[0] == run;
  if (shape.extent[0] * shape.length < (shape.batch_rank > 1 ? 256 : 64) || (!dense && run < 16))
    return false;

  const Conversions conversions = conversions_for(scan);
  if (!conversions.widen || !conversions.narrow ||
      !find_scans(scanned_type(scan), scan.operation)) {
    return false;
  }

  const Index size = element_size(scan);
  grain = {.across = across,
           .tile_elements = tile_bytes / size,
           .max_panel = across ? max_panel : std::numeric_limits<Index>::max() / (1 << 20),
           .min_panel = smaller(max_panel, 4096 / size),
           .carry_size = sizeof(double)};
  return true;
}

void run_simd(const SimdScan& scan, const Grain& grain, const Tiling& tiling,
              const Workers& workers, Streaming streaming, std::byte* scratch) {
  static_assert(max_panel * sizeof(double) <= carry_room);
  const auto run = [&]<class Lane>(Lane) {
    run_tiles(tiling, Walker<Lane>(scan, grain, streaming), workers, scratch);
  };
  if (scan.lane == Element::f32) return run(float{});
  if (scan.lane == Element::f64) return run(double{});
  size_of(scan.lane) == 4 ? run(std::uint32_t{}) : run(std::uint64_t{});
}

}  // namespace ksscan::impl::host
