// The TileKernel of `compact` and `select_indices`. It keeps the predicate's results as bits, so it
// calls the predicate once and never branches on it.
//
// The user's two functions are type-erased as loops over many indices. Each call site then compiles
// only those loops, and shares all other code.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "../problem/indexed.hpp"
#include "tiling.hpp"

namespace ksscan::impl::host {

// A Loader's function, which stores its results for [begin, end) as bytes.
class ErasedPredicate {
 public:
  template <class Predicate>
  explicit ErasedPredicate(const Predicate* predicate)
      : predicate_(predicate), loop_(loop<Predicate>) {}

  void operator()(Index begin, Index end, std::uint8_t* flags) const {
    loop_(predicate_, begin, end, flags);
  }

 private:
  // A loop that only fills bytes can be vectorised.
  template <class Predicate, class Owner = ThisFile>
  static void loop(const void* __restrict erased, Index begin, Index end,
                   std::uint8_t* __restrict flags) {
    const Predicate& predicate = *static_cast<const Predicate*>(erased);
    for (Index i = begin; i < end; ++i) *flags++ = convert<bool>(predicate(i));
  }

  const void* predicate_;
  void (*loop_)(const void*, Index, Index, std::uint8_t*);
};

// Selected indices: bit k of the words stands for `first + k * step`.
struct Hits {
  const std::uint64_t* words;
  const std::uint64_t* end;
  Index first;
  Index step;
};

// An Emitter's function, which emits hits from `slot` on. It returns whether all indices fitted.
class ErasedEmit {
 public:
  template <class Emit>
  explicit ErasedEmit(const Emit* emit) : emit_(emit), loop_(loop<Emit>) {}

  bool operator()(const Hits& hits, Index slot) const { return loop_(emit_, hits, slot); }

 private:
  template <class Emit, class Owner = ThisFile>
  static bool loop(const void* __restrict erased, Hits hits, Index slot) {
    const Emit& emit = *static_cast<const Emit*>(erased);
    bool fitted = true;
    for (; hits.words != hits.end; ++hits.words, hits.first += 64 * hits.step) {
      for (std::uint64_t word = *hits.words; word != 0; word &= word - 1) {
        fitted &= impl::call_emit(emit, slot, hits.first + std::countr_zero(word) * hits.step);
        slot = Plus{}(slot, Index{1});
      }
    }
    return fitted;
  }

  const void* emit_;
  bool (*loop_)(const void*, Hits, Index);
};

// Stores the predicate's results for `count` indices as bits, and returns how many are set. The
// indices start at `first`, and `step` is 1 or -1.
Index find_hits(const ErasedPredicate& predicate, Index first, Index step, Index count,
                std::uint64_t* words);

template <class P>
class Selection final : public TileKernel {
 public:
  Selection(const P& problem, const TileLimits& /*limits*/) : problem_(problem) {}

  static TileLimits limits(const P& /*problem*/) { return {false, capacity, 1, 1, sizeof(Acc)}; }

  void total(const Tile& tile, void* buffer) const override {
    mark(tile.begin, tile.end, *static_cast<HitMask*>(buffer));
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
        mark(begin, end, hits);
      }
      store(begin, end, hits);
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

  void mark(Index begin, Index end, HitMask& hits) const {
    const auto& [predicate, first, layout] = problem_.source.memory;
    hits.count = find_hits(predicate, first + layout.origin + begin * layout.step, layout.step,
                           end - begin, hits.words);
  }

  void store(Index begin, Index end, const HitMask& hits) const {
    const auto& [emit, first, layout, overflow] = problem_.sink.memory;
    const Hits selected{hits.words, hits.words + divide_up<Index>(end - begin, 64),
                        first + layout.origin + begin * layout.step, layout.step};
    if (!emit(selected, hits.before)) overflow();
  }

  const P& problem_;
};

}  // namespace ksscan::impl::host
