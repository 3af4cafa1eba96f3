#include "tiling.hpp"

#include <algorithm>
#include <atomic>
#include <new>
#include <thread>

namespace ksscan::impl::host {
namespace {

// The head of a chain's place in scratch. The carries follow it.
struct alignas(carry_alignment) Link {
  std::atomic<Index> turn = 0;  // the slab whose thread may use the carries
};

// Leaves the core to its other hardware thread for a moment.
void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

void wait_for_turn(const Link& link, Index slab) {
  constexpr int patience = 256;  // some microseconds; after that the other has lost its core
  for (int spins = 0; link.turn.load(std::memory_order_acquire) != slab;) {
    if (spins < patience) {
      ++spins;
      relax();
    } else {
      std::this_thread::yield();
    }
  }
}

// Threads draw tickets in order and wait only for lower ones, which running threads hold. So any
// number of them finish the work, one included.
class Crew {
 public:
  Crew(const Tiling& tiling, const TileKernel& kernel, std::byte* scratch)
      : tiling_(tiling), kernel_(kernel), scratch_(scratch) {
    if (!tiling.chained()) return;
    for (Index bundle = 0; bundle < tiling.bundles; ++bundle) new (place(bundle)) Link;
  }

  void work() {
    const ThreadBuffer<std::byte, carry_room> carries;
    for (Index ticket = draw(); ticket < tickets();) {
      const Tile tile = tile_for(ticket);
      if (tiling_.chained()) {
        fetch_carries(ticket, tile, carries);
        ticket = draw();
        kernel_.scan(tile, carries, ticket < tickets() ? tile_for(ticket) : Tile{});
      } else {
        kernel_.scan(tile, carries, {});
        ticket = draw();
      }
    }
  }

 private:
  Index tickets() const { return tiling_.bundles * tiling_.slabs; }
  Index draw() { return drawn_.fetch_add(1, std::memory_order_relaxed); }
  std::byte* place(Index bundle) const { return scratch_ + bundle * tiling_.link_bytes; }

  // Neighbouring tickets go to different chains, so that they seldom wait for each other.
  Tile tile_for(Index ticket) const {
    const Index bundle = ticket % tiling_.bundles;
    const Index cuts = divide_up(tiling_.group, tiling_.width);
    const Index first = bundle % cuts * tiling_.width;
    const Index begin = ticket / tiling_.bundles * tiling_.height;
    return {bundle / cuts * tiling_.group + first, smaller(tiling_.width, tiling_.group - first),
            begin, smaller(begin + tiling_.height, tiling_.length)};
  }

  void fetch_carries(Index ticket, const Tile& tile, void* carries) const {
    std::byte* const chain = place(ticket % tiling_.bundles);
    Link& link = *std::launder(reinterpret_cast<Link*>(chain));
    const Index slab = ticket / tiling_.bundles;
    kernel_.total(tile, carries);
    wait_for_turn(link, slab);
    kernel_.hand_on(tile, carries, chain + sizeof(Link));
    link.turn.store(slab + 1, std::memory_order_release);
  }

  const Tiling& tiling_;
  const TileKernel& kernel_;
  std::byte* scratch_;
  alignas(carry_alignment) std::atomic<Index> drawn_ = 0;
};

// Whether whole bundles keep the threads busy for at least 4/5 of the time.
bool balanced(Index bundles, Index threads) {
  return 5 * bundles >= 4 * round_up(bundles, threads);
}

// Cuts `neighbours` lines into a multiple of `threads` panels, unless those would be too narrow.
Index panel_width(Index neighbours, Index threads, const Grain& grain) {
  if (neighbours < threads * grain.min_panel) return even_piece(neighbours, grain.max_panel);
  const Index cuts = divide_up(neighbours, threads * grain.max_panel) * threads;
  const Index width = divide_up(neighbours, cuts * granule) * granule;
  return smaller(width, smaller(neighbours, grain.max_panel));
}

}  // namespace

Tiling make_tiling(const Shape& shape, const Grain& grain, int threads) {
  Tiling tiling{shape.length, shape.lines, shape.lines, shape.length};
  const Index elements = shape.length * shape.lines;
  if (threads == 1 || elements < 2 * grain.tile_elements) return tiling;

  // The least that a thread takes: a line, or a panel that is cut to give each thread one.
  const Index neighbours = grain.across ? shape.extent[0] : 1;
  const Index groups = shape.lines / neighbours;
  const Index panel = panel_width(neighbours, divide_up<Index>(threads, groups), grain);
  const Index panels = groups * divide_up(neighbours, panel);

  const Index rows = larger(grain.tile_elements / panel, 16);
  const Index height = rows < granule ? rows : rows / granule * granule;
  if (!balanced(panels, threads) && shape.length >= 2 * height) {
    const auto link = static_cast<Index>(sizeof(Link));
    const Index links = 1 + divide_up(panel * static_cast<Index>(grain.carry_size), link);
    return {shape.length,
            neighbours,
            panel,
            height,
            panels,
            divide_up(shape.length, height),
            static_cast<std::size_t>(links * link)};
  }

  // Larger shares disturb prefetching less, and smaller ones finish closer together.
  const Index share =
      std::clamp(elements / (16 * threads), grain.tile_elements / 2, 16 * grain.tile_elements);
  tiling.width = larger(share / (panel * shape.length), 1) * panel;
  if (panel < neighbours) tiling.group = neighbours;
  tiling.bundles = shape.lines / tiling.group * divide_up(tiling.group, tiling.width);
  return tiling;
}

void run_tiles(const Tiling& tiling, const TileKernel& kernel, const Workers& workers,
               std::byte* scratch) {
  if (tiling.bundles * tiling.slabs == 1) {
    const ThreadBuffer<std::byte, carry_room> carries;
    return kernel.scan({0, tiling.group, 0, tiling.length}, carries, {});
  }
  Crew crew(tiling, kernel, scratch);
  if (workers.count == 1) return crew.work();
  workers.launch(workers.count, [](void* erased) { static_cast<Crew*>(erased)->work(); }, &crew);
}

}  // namespace ksscan::impl::host
