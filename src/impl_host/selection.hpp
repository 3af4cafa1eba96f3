// Tiles of `select_indices`. Plain loops would ask the predicate twice and branch on its answer.
#pragma once

#include <cstdint>

#include "../core/problem.hpp"
#include "tiling.hpp"

namespace ksscan::impl::host {

// One line of flags, whose sink stores each selected index at the count before it.
template <class P>
concept Selects = requires(const P& problem) { problem.sink.memory.capacity; };

template <class P>
class Selection final : public TileKernel {
 public:
  explicit Selection(const P& problem) : problem_(problem) {}

  static Grain grain(const P& /*problem*/) { return {false, capacity, 1, 1, sizeof(Acc)}; }

  void total(const Tile& tile, void* room) const override {
    pick(problem_, tile.begin, tile.end, *static_cast<Picks*>(room));
  }

  void hand_on(const Tile& tile, void* room, void* chain) const override {
    Picks& picks = *static_cast<Picks*>(room);
    Acc& shared = *static_cast<Acc*>(chain);
    picks.before = tile.begin == 0 ? problem_.seed(0) : shared;
    shared = after(picks);
  }

  void scan(const Tile& tile, void* room, const Tile& /*next*/) const override {
    Picks& picks = *static_cast<Picks*>(room);
    const bool chained = tile.end - tile.begin < problem_.shape.length;
    for (Index begin = tile.begin; begin < tile.end; begin += capacity) {
      if (!chained) {
        picks.before = begin == 0 ? problem_.seed(0) : after(picks);
        pick(problem_, begin, smaller(begin + capacity, tile.end), picks);
      }
      store(problem_, begin, picks);
    }
    if (tile.end == problem_.shape.length && problem_.sink.wants_total()) {
      problem_.finish(0, after(picks));
    }
  }

 private:
  using Acc = typename P::Acc;

  static constexpr Index capacity = carry_room / sizeof(std::uint16_t) - granule;

  struct Picks {
    Acc before;
    Index count;
    std::uint16_t places[capacity];  // from the start of their tile
  };

  static Acc after(const Picks& picks) {
    return Plus{}(picks.before, static_cast<Acc>(picks.count));
  }

  [[gnu::noinline]] static void pick(const P& __restrict p, Index begin, Index end,
                                     Picks& __restrict picks) {
    const Layout& layout = p.source.memory.layout;
    Index count = 0;
    for (Index i = begin; i < end; ++i) {
      picks.places[count] = static_cast<std::uint16_t>(i - begin);
      count += p.source.memory.load(layout.origin + i * layout.step);
    }
    picks.count = count;
  }

  [[gnu::noinline]] static void store(const P& __restrict p, Index begin,
                                      const Picks& __restrict picks) {
    const Layout& layout = p.sink.memory.layout;
    for (Index k = 0; k < picks.count; ++k) {
      p.sink.memory.store(layout.origin + (begin + picks.places[k]) * layout.step,
                          static_cast<Index>(Plus{}(picks.before, static_cast<Acc>(k))));
    }
  }

  const P& problem_;
};

}  // namespace ksscan::impl::host
