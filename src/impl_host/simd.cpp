// Walks through tiles a block at a time, and gives each block to the kernel for its shape.
#include "simd.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "kernels.hpp"
#include "staging.hpp"

namespace ksscan::impl::host {
namespace {
constexpr Index tile_bytes = 128 << 10;  // a thread keeps two in its L2 cache
constexpr Index block_bytes = 1024;      // between one burst of prefetches and the next
constexpr Index prefetch_bytes = 4096;
constexpr Index stream_bytes = 32 << 20;
constexpr Index max_panel = 2048;
constexpr Index max_partial_rows = 64;  // bounds the rounding error of a float partial sum

Index size_of(Element element) {
  using enum Element;
  switch (element) {
    case i8:
    case u8:
      return 1;
    case f16:
    case bf16:
    case i16:
    case u16:
      return 2;
    case f32:
    case i32:
    case u32:
      return 4;
    default:
      return 8;
  }
}

Index element_size(const SimdScan& scan) {
  return larger(size_of(scan.in_type), size_of(scan.out_type));
}

bool reversed(const SimdScan& scan) { return scan.out_layout.step < 0; }

Conversions conversions_for(const SimdScan& scan) {
  return find_conversions(scan.in_type, scan.lane, scan.out_type, reversed(scan));
}

// Streaming stores spare the reading of an output that is too large to stay in cache. That pays on
// AMD's cores, while Intel's servers stream more slowly than they store.
bool streams(const SimdScan& scan, Streaming streaming) {
  const Index size = size_of(scan.out_type);
  if (reinterpret_cast<std::uintptr_t>(scan.out) % size != 0) return false;
  if (streaming != Streaming::where_faster) return streaming == Streaming::always;
#if defined(__x86_64__)
  return scan.shape.length * scan.shape.lines * size >= stream_bytes && scan.in != scan.out &&
         __builtin_cpu_is("amd");
#else
  return false;
#endif
}

template <class Lane>
class Walker final : public TileKernel {
 public:
  Walker(const SimdScan& scan, const Grain& grain, Streaming streaming)
      : scan_(scan),
        grain_(grain),
        scans_(*static_cast<const Scans<Lane>*>(find_scans(scan.lane, scan.operation))),
        conversions_(conversions_for(scan)),
        block_(smaller(max_block, block_bytes / element_size(scan))),
        streams_(streams(scan, streaming)) {
    scan.lines.load_seeds(0, 1, 1, &seed_);
  }

  void total(const Tile& tile, void* room) const override {
    auto* const carries = static_cast<Carry*>(room);
    Tile part = tile;
    if (scan_.segmented) {
      const Index head = last_head(tile);
      part.begin = larger(head, tile.begin);
      carries[1] = head >= 0;
    }
    std::fill_n(carries, tile.lines, scans_.neutral);
    Reader<Lane> reader(scan_.in, conversions_.widen, as_is(scan_.in_type));
    const Grid in = in_grid(part);
    const auto read = [&](const Window& window, bool exact) {
      return Block<Lane>{reader.read(in, window, {}, exact), nullptr, window.rows, window.width,
                         false};
    };
    if (tile.lines <= scans_.lanes) {
      for_each_window(in, max_block, [&](const Window& window) {
        Block<Lane> block = read(window, false);
        if (!grain_.across) std::swap(block.rows, block.width);
        scans_.fold_few_columns(block, carries);
      });
    } else {
      Lane partials[max_panel + max_lanes];
      for_each_slab(in, [&](const Grid& slab, Index row) {
        std::fill_n(partials, in.width + max_lanes, scans_.neutral);
        for_each_window(slab, max_block, [&](Window window) {
          window.row += row;
          scans_.fold_columns(read(window, whole_vectors(window)), partials + window.column);
        });
        scans_.join(carries, partials, in.width);
      });
    }
  }

  void hand_on(const Tile& tile, void* room, void* chain) const override {
    auto* const carries = static_cast<Carry*>(room);
    auto* const shared = static_cast<Carry*>(chain);
    Lane totals[max_panel];
    if (tile.begin == 0) load_seeds(tile, shared, totals);
    std::copy_n(carries, tile.lines, totals);
    std::copy_n(shared, tile.lines, carries);
    if (scan_.segmented && carries[1] != 0) *shared = seed_;
    scans_.join(shared, totals, tile.lines);
  }

  void scan(const Tile& tile, void* room, const Tile& next) const override {
    Reader<Lane> reader(scan_.in, conversions_.widen, as_is(scan_.in_type));
    Writer<Lane> writer(scan_.out, conversions_, as_is(scan_.out_type), streams_);
    for (Tile rest = tile; rest.lines > 0;) {
      const Tile panel = first_panel(scan_.shape, rest, grain_.max_panel);
      rest = without(rest, panel);
      const Grid in = in_grid(panel);
      const Grid out = grid(panel, scan_.out_layout, scan_.out_type);
      const Pass pass{panel,          in, out, prefetch_plan(in, rest, next), reader, writer,
                      scan_.exclusive};
      if (grain_.across) {
        scan_columns(pass, static_cast<Carry*>(room));
      } else if (scan_.shape.length > block_ || scan_.segmented) {
        scan_long_rows(pass, panel.begin > 0 ? *static_cast<Carry*>(room) : Carry{});
      } else {
        scan_rows(pass);
      }
      writer.flush(out);
    }
    if (streams_) conversions_.end_streams();
  }

 private:
  using Carry = lane_carry_t<Lane>;
  using Prefetch = typename Reader<Lane>::Prefetch;

  struct Pass {
    const Tile& panel;
    const Grid& in;
    const Grid& out;
    Prefetch prefetch;
    Reader<Lane>& reader;
    Writer<Lane>& writer;
    bool exclusive;

    template <class Kernel>
    [[gnu::always_inline]] void through(const Window& window, bool reads_exactly,
                                        bool writes_exactly, Kernel kernel) const {
      const Block<Lane> block{reader.read(in, window, prefetch, reads_exactly),
                              writer.place(out, window, writes_exactly), window.rows, window.width,
                              exclusive};
      kernel(block);
      writer.write(out, window, block.out);
    }
  };

  bool as_is(Element type) const { return size_of(type) == sizeof(Lane) && !reversed(scan_); }
  bool whole_vectors(const Window& window) const {
    return (window.width & (scans_.lanes - 1)) == 0;
  }

  // A reversed scan takes a panel's lines backwards too, so that a dense panel is still one run.
  Index direction() const { return reversed(scan_) ? -1 : 1; }
  Index line_at(const Tile& panel, Index k) const {
    return panel.line + (reversed(scan_) ? panel.lines - 1 - k : k);
  }

  Grid grid(const Tile& panel, const Layout& layout, Element type) const {
    const Index size = size_of(type);
    const Index origin = scan_.lines.offset(layout, line_at(panel, 0)) + panel.begin * layout.step;
    const Index length = panel.end - panel.begin;
    const Index pitch = grain_.across ? layout.step : layout.stride[0] * direction();
    return {origin * size, pitch * size, direction() * size, grain_.across ? length : panel.lines,
            grain_.across ? panel.lines : length};
  }

  Grid in_grid(const Tile& panel) const { return grid(panel, scan_.in_layout, scan_.in_type); }

  Prefetch prefetch_plan(const Grid& in, const Tile& rest, const Tile& next) const {
    if (next.lines > 0) return {.ahead = in_grid(next).origin - in.origin};
    if (scan_.shape.length * scan_.shape.lines < grain_.tile_elements) return {};
    const Index run = in.width * magnitude(in.direction);
    if (in.dense() || !grain_.across) return {.ahead = direction() * prefetch_bytes};
    const Index lead = smaller(pieces(prefetch_bytes, run), in.rows);
    const Tile following = first_panel(scan_.shape, rest, grain_.max_panel);
    return {lead * in.pitch, lead, rest.lines > 0 ? in_grid(following).origin : in.origin};
  }

  // The last element of the tile that starts a segment, or -1.
  Index last_head(const Tile& tile) const {
    for (Index word = (tile.end - 1) / 32; word >= tile.begin / 32; --word) {
      const auto past_end = static_cast<int>(larger(32 * (word + 1) - tile.end, 0));
      const std::uint32_t bits = scan_.heads[word] & (~0U >> past_end);
      if (bits != 0) return 32 * word + 31 - std::countl_zero(bits);
    }
    return -1;
  }

  void load_seeds(const Tile& panel, Index first, Index count, Lane* seeds) const {
    if (scan_.common_seed) {
      std::fill_n(seeds, count, Lane{seed_});
    } else {
      scan_.lines.load_seeds(line_at(panel, first), direction(), count, seeds);
    }
  }

  void load_seeds(const Tile& panel, Carry* carries, Lane* spare) const {
    load_seeds(panel, 0, panel.lines, spare);
    std::copy_n(spare, panel.lines, carries);
  }

  bool finishes(const Tile& panel) const {
    return scan_.wants_total && panel.end == scan_.shape.length;
  }

  void finish(const Tile& panel, Index first, Index count, const Lane* totals) const {
    scan_.lines.finish(line_at(panel, first), direction(), count, totals);
  }

  template <class Visit>
  static void for_each_slab(const Grid& whole, Visit visit) {
    for (Index row = 0; row < whole.rows; row += max_partial_rows) {
      Grid slab = whole;
      slab.rows = smaller(max_partial_rows, whole.rows - row);
      visit(slab, row);
    }
  }

  void scan_long_rows(const Pass& pass, Carry carry) const {
    const Tile& panel = pass.panel;
    for_each_window(pass.in, block_, [&](const Window& window) {
      Lane last{};
      if (window.column == 0 && panel.begin == 0) {
        load_seeds(panel, window.row, 1, &last);
        carry = last;
      }
      const bool exact = whole_vectors(window);
      pass.through(window, exact, exact && !scan_.exclusive, [&](const Block<Lane>& block) {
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
    const bool packed = alike && pass.in.width > 1 && 2 * pass.in.width <= scans_.lanes;
    Lane seeds[max_block];
    for_each_window(pass.in, block_, [&](const Window& window) {
      if (!packed && (!alike || window.row == 0))
        load_seeds(pass.panel, window.row, window.rows, seeds);
      const bool exact = whole_vectors(window);
      pass.through(window, exact, exact && !scan_.exclusive, [&](const Block<Lane>& block) {
        packed ? scans_.short_rows(block, seed_) : scans_.rows(block, seeds, scan_.wants_total);
      });
      if (scan_.wants_total) finish(pass.panel, window.row, window.rows, seeds);
    });
  }

  void scan_columns(const Pass& pass, Carry* carries) const {
    const Index lines = pass.panel.lines;
    alignas(cache_line) Lane bases[max_panel + max_lanes];
    alignas(cache_line) Lane partials[max_panel + max_lanes];
    if (pass.panel.begin == 0) load_seeds(pass.panel, carries, bases);
    if (lines <= scans_.lanes) {
      for_each_window(
          pass.in, smaller(block_, 2 * max_partial_rows * lines), [&](const Window& window) {
            pass.through(window, false, false,
                         [&](const Block<Lane>& block) { scans_.few_columns(block, carries); });
          });
    } else {
      for_each_slab(pass.in, [&](const Grid& slab, Index row) {
        std::fill_n(std::copy_n(carries, lines, bases), max_lanes, Lane{});
        std::fill_n(partials, lines + max_lanes, Lane{scans_.neutral});
        for_each_window(slab, block_, [&](Window window) {
          window.row += row;
          const bool exact = whole_vectors(window);
          pass.through(window, exact, exact, [&](const Block<Lane>& block) {
            scans_.columns(block, bases + window.column, partials + window.column);
          });
        });
        if (row + slab.rows < pass.in.rows || finishes(pass.panel))
          scans_.join(carries, partials, lines);
      });
    }
    if (finishes(pass.panel)) {
      std::copy_n(carries, lines, bases);
      finish(pass.panel, 0, lines, bases);
    }
  }

  const SimdScan& scan_;
  const Grain& grain_;
  const Scans<Lane>& scans_;
  Conversions conversions_;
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
  if (shape.extent[0] * shape.length < 64 || (!dense && run < 16)) return false;

  const Conversions conversions = conversions_for(scan);
  if (conversions.widen == nullptr || conversions.narrow == nullptr) return false;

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
