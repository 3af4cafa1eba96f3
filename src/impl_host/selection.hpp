// The TileKernel of `select_indices`. It keeps the predicate's results as bits, so it calls the
// predicate once and never branches on it.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "../problem/indexed.hpp"
#include "tiling.hpp"

namespace ksscan::impl::host {

template <class P>
class Selection final : public TileKernel {
 public:
  Selection(const P& problem, const TileLimits& /*limits*/) : problem_(problem) {}

  static TileLimits limits(const P& /*problem*/) { return {false, capacity, 1, 1, sizeof(Acc)}; }

  void total(const Tile& tile, void* buffer) const override {
    find_hits(problem_, tile.begin, tile.end, *static_cast<HitMask*>(buffer));
  }

  void exchange_carries(const Tile& tile, void* buffer, void* chain) const override {
    HitMask& hits = *static_cast<HitMask*>(buffer);
    Acc& shared = *static_cast<Acc*>(chain);
    hits.before = tile.begin == 0 ? problem_.seed(0) : shared;
    shared = after(hits);
  }

  void scan(const Tile& tile, void* buffer, const Tile& /*next*/) const override {
    HitMask& hits = *static_cast<HitMask*>(buffer);
    const bool chained = tile.end - tile.begin < problem_.shape.length;
    for (Index begin = tile.begin; begin < tile.end; begin += capacity) {
      const Index end = std::min(begin + capacity, tile.end);
      if (!chained) {
        hits.before = begin == 0 ? problem_.seed(0) : after(hits);
        find_hits(problem_, begin, end, hits);
      }
      store(problem_, begin, end, hits);
    }
    if (tile.end == problem_.shape.length && problem_.sink.wants_total()) {
      problem_.finish(0, after(hits));
    }
  }

 private:
  using Acc = typename P::Acc;

  static constexpr Index capacity = 32768;

  struct HitMask {
    Acc before;
    Index count;
    std::uint64_t words[capacity / 64];  // a bit for each index
  };
  static_assert(sizeof(HitMask) <= carry_buffer_bytes);

  static Acc after(const HitMask& hits) {
    return Plus{}(hits.before, static_cast<Acc>(hits.count));
  }

  // Packs 64 flags into a word. The multiplication gathers the lowest bits of eight bytes in its
  // highest byte.
  static std::uint64_t packed(const std::uint8_t (&flags)[64]) {
    constexpr std::uint64_t gather =
        std::endian::native == std::endian::little ? 0x0102040810204080 : 0x8040201008040201;
    std::uint64_t word = 0;
    for (int k = 0; k < 64; k += 8) {
      std::uint64_t bytes = 0;
      std::memcpy(&bytes, flags + k, sizeof bytes);
      word |= bytes * gather >> 56 << k;
    }
    return word;
  }

  [[gnu::noinline]] static void find_hits(const P& __restrict p, Index begin, Index end,
                                          HitMask& __restrict hits) {
    const Layout& layout = p.source.memory.layout;
    hits.count = 0;
    for (Index first = begin; first < end; first += 64) {
      const Index count = std::min<Index>(64, end - first);
      std::uint8_t flags[64] = {};  // a loop that only fills these can be vectorised
      for (Index k = 0; k < count; ++k) {
        flags[k] = p.source.memory.load(layout.origin + (first + k) * layout.step);
      }
      const std::uint64_t word = packed(flags);
      hits.words[(first - begin) / 64] = word;
      hits.count += std::popcount(word);
    }
  }

  [[gnu::noinline]] static void store(const P& __restrict p, Index begin, Index end,
                                      const HitMask& __restrict hits) {
    const Layout& layout = p.sink.memory.layout;
    Acc place = hits.before;
    for (Index first = begin; first < end; first += 64) {
      for (std::uint64_t word = hits.words[(first - begin) / 64]; word != 0; word &= word - 1) {
        const Index i = first + std::countr_zero(word);
        p.sink.memory.store(layout.origin + i * layout.step, static_cast<Index>(place));
        place = Plus{}(place, Acc{1});
      }
    }
  }

  const P& problem_;
};

}  // namespace ksscan::impl::host
