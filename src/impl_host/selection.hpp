// The TileKernel of `compact` and `select_indices`. It keeps a list of the hits, so it
// calls the predicate once and never branches on it.
//
// The user's two functions are type-erased as loops over many indices. Each call site then compiles
// only those loops, and shares all other code.
#pragma once

#include <algorithm>

#include <cstdint>

#include "../problem/indexed.hpp"
#include "hits.hpp"
#include "lockstep/vectorised.hpp"
#include "tiling.hpp"

namespace ksscan::impl::host {

// A Loader's function.
class ErasedPredicate : public FlagLoop {
 public:
  template <class Predicate>
  explicit ErasedPredicate(const Predicate* predicate) : FlagLoop{predicate, fill<Predicate>} {}

 private:
  // A loop that only fills an array can be vectorised.
  template <class Predicate, class Owner>
  struct Fill {
    [[gnu::always_inline]] void operator()(const Predicate* __restrict predicate, Index begin,
                                           Index end, Flag* __restrict flags) const {
      for (Index i = begin; i < end; ++i) *flags++ = convert<bool>((*predicate)(i));
    }
  };

  template <class Predicate, class Owner = ThisFile>
  static void fill(const void* erased, VectorIsa isa, Index begin, Index end, Flag* flags) {
    run_on_any_cpu(isa, Fill<Predicate, Owner>(), static_cast<const Predicate*>(erased), begin, end,
                   flags);
  }
};

// Selected indices, as `first + place * step`.
struct Hits {
  const Place* places;
  Index count;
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
    if constexpr (requires { write_all(emit, hits, slot); }) {
      if (write_all(emit, hits, slot)) return true;
    }
    bool fitted = true;
    for (Index k = 0; k < hits.count; ++k) {
      fitted &= impl::call_emit(emit, Plus{}(slot, k), hits.first + hits.places[k] * hits.step);
    }
    return fitted;
  }

  // Writes the indices without a test for each, if the first and last show that none is needed.
  template <class T>
  static bool write_all(const IndexWriter<T>& writer, const Hits& hits, Index slot) {
    const auto [places, count, first, step] = hits;
    if (count == 0 || writer.stride != 1 || step != 1 || slot < 0 ||
        slot > writer.capacity - count || !fits<T>(first + places[0]) ||
        !fits<T>(first + places[count - 1])) {
      return false;
    }
    T* const out = writer.out + slot;
    for (Index k = 0; k < count; ++k) out[k] = static_cast<T>(first + places[k]);
    return true;
  }

  const void* emit_;
  bool (*loop_)(const void*, Hits, Index);
};

template <class P>
class Selection final : public TileKernel {
 public:
  Selection(const P& problem, const TileLimits& /*limits*/) : problem_(problem) {}

  static TileLimits limits(const P& /*problem*/) { return {false, capacity, 1, 1, sizeof(Acc)}; }

  void total(const Tile& tile, void* buffer) const override {
    mark(tile.begin, tile.end, *static_cast<HitList*>(buffer));
  }

  void exchange_carries(const Tile& tile, void* buffer, void* chain) const override {
    HitList& hits = *static_cast<HitList*>(buffer);
    Acc& shared = *static_cast<Acc*>(chain);
    hits.before = tile.begin == 0 ? problem_.seed(0) : shared;
    shared = after(hits);
  }

  void scan(const Tile& tile, void* buffer, const Tile& /*next*/) const override {
    HitList& hits = *static_cast<HitList*>(buffer);
    const bool chained = tile.end - tile.begin < problem_.shape.length;
    for (Index begin = tile.begin; begin < tile.end; begin += capacity) {
      const Index end = std::min(begin + capacity, tile.end);
      if (!chained) {
        hits.before = begin == 0 ? problem_.seed(0) : after(hits);
        mark(begin, end, hits);
      }
      store(begin, hits);
    }
    if (tile.end == problem_.shape.length && problem_.sink.wants_total()) {
      problem_.finish(0, after(hits));
    }
  }

 private:
  using Acc = typename P::Acc;

  static constexpr Index capacity = carry_buffer_bytes / sizeof(Place) - tile_multiple;

  struct HitList {
    Acc before;
    Index count;
    Place places[capacity + spare_places];
  };
  static_assert(sizeof(HitList) <= carry_buffer_bytes);

  static Acc after(const HitList& hits) {
    return Plus{}(hits.before, static_cast<Acc>(hits.count));
  }

  void mark(Index begin, Index end, HitList& hits) const {
    const auto& [predicate, first, layout] = problem_.source.memory;
    hits.count = find_hits(predicate, first + layout.origin + begin * layout.step, layout.step,
                           end - begin, hits.places);
  }

  void store(Index begin, const HitList& hits) const {
    const auto& [emit, first, layout, overflow] = problem_.sink.memory;
    const Hits selected{hits.places, hits.count, first + layout.origin + begin * layout.step,
                        layout.step};
    if (!emit(selected, hits.before)) overflow();
  }

  const P& problem_;
};

}  // namespace ksscan::impl::host
