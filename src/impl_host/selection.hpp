// The kernel of `compact` and `select_indices`. It keeps the predicate's results as bits, so it
// calls that once for each index and never branches on it.
//
// The user's two functions are type-erased as loops over many indices. Each call site then compiles
// only those loops, and shares all other code.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>

#include "../problem/indexed.hpp"
#include "schedule/tiling.hpp"

namespace ksscan::impl::host {

// A Loader's function.
class ErasedPredicate {
 public:
  template <class Predicate>
  explicit ErasedPredicate(const Predicate* predicate)
      : predicate_(predicate), loop_(loop<Predicate>), measured_(&measured<Predicate>) {}

  // Sets a bit for each hit among `count` indices from `first` on, whose `step` is 1 or -1, and
  // returns their number.
  Index mark(Index first, Index step, Index count, std::uint64_t* bits) const;

  std::atomic<float>* measured_nanoseconds() const { return measured_; }

 private:
  // A loop that only fills an array can be vectorised.
  template <class Predicate, class Owner = ThisFile>
  static void loop(const void* __restrict erased, Index begin, Index end,
                   std::uint8_t* __restrict flags) {
    const Predicate& predicate = *static_cast<const Predicate*>(erased);
    for (Index i = begin; i < end; ++i) *flags++ = convert<bool>(predicate(i));
  }

  template <class Predicate>
  static inline std::atomic<float> measured = 0;
  const void* predicate_;
  void (*loop_)(const void*, Index, Index, std::uint8_t*);
  std::atomic<float>* measured_;
};

// Selected indices: `first + k * step` for each bit k that is set.
struct Hits {
  const std::uint64_t* bits;
  Index words;
  Index count;
  Index first;
  Index step;

  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) const {
    for (Index k = 0; k < words; ++k) {
      const Index origin = first + 64 * k * step;
      for (std::uint64_t left = bits[k]; left != 0; left &= left - 1)
        visit(origin + std::countr_zero(left) * step);
    }
  }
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
    if constexpr (is_index_writer<Emit>) {
      // The indices need no test each if the ends show that all have room and fit.
      using T = std::remove_pointer_t<decltype(emit.out)>;
      if (slot >= 0 && slot <= emit.capacity - hits.count && emit.stride == 1 &&
          fits<T>(hits.first) && fits<T>(hits.first + 64 * hits.words * hits.step)) {
        hits.for_each([out = emit.out + slot](Index i) mutable {
          prefetch(out, 1024);
          *out++ = static_cast<T>(i);
        });
        return true;
      }
    }
    bool fitted = true;
    hits.for_each([&](Index i) __attribute__((always_inline)) {
      fitted &= impl::call_emit(emit, slot, i);
      slot = Plus{}(slot, Index{1});
    });
    return fitted;
  }

  const void* emit_;
  bool (*loop_)(const void*, Hits, Index);
};

// A part's total is its count of hits, followed by their bits.
template <class P>
class SelectionKernel final : public TileKernel {
 public:
  explicit SelectionKernel(const P& problem) : problem_(problem) {}

  static KernelTraits traits(const P& problem) {
    return {.in_bytes = 4,
            .out_bytes = 4,
            .nanoseconds = 0.7,
            .cut_cost = 1.1,
            .total_bytes = sizeof(Index),
            .note_bytes = sizeof(std::uint64_t),
            .descends = problem.source.memory.layout.step < 0,
            .uses_total = true,
            .exact = true,
            .measured_nanoseconds = problem.source.memory.function.measured_nanoseconds()};
  }

  void reduce(const Tile& tile, void* total) const override {
    *static_cast<Index*>(total) =
        mark(tile.begin, tile.rows(), static_cast<std::uint64_t*>(total) + 1);
  }

  void advance(const Tile& tile, const void* total, void* prefix) const override {
    *static_cast<Index*>(prefix) =
        Plus{}(first_slot(tile, prefix), *static_cast<const Index*>(total));
  }

  void scan(const Tile& tile, const TileInputs& inputs) const override {
    Index slot = first_slot(tile, inputs.prefix);
    if (inputs.total != nullptr) {
      const auto* const total = static_cast<const std::uint64_t*>(inputs.total);
      emit(tile.begin, tile.rows(), total + 1, static_cast<Index>(*total), slot);
    }
    constexpr Index batch = 2048;
    for (Index begin = tile.begin; begin < tile.end && inputs.total == nullptr; begin += batch) {
      std::uint64_t bits[batch / 64];
      const Index count = std::min(batch, tile.end - begin);
      emit(begin, count, bits, mark(begin, count, bits), slot);
    }
    if (tile.ends && problem_.sink.wants_total()) problem_.finish(0, slot);
  }

 private:
  Index first_slot(const Tile& tile, const void* prefix) const {
    return tile.starts ? problem_.seed(0) : *static_cast<const Index*>(prefix);
  }

  Index mark(Index begin, Index count, std::uint64_t* bits) const {
    const auto& [predicate, first, layout] = problem_.source.memory;
    return predicate.mark(first + layout.origin + begin * layout.step, layout.step, count, bits);
  }

  void emit(Index begin, Index count, const std::uint64_t* bits, Index found, Index& slot) const {
    const auto& [function, first, layout, overflow] = problem_.sink.memory;
    const Hits hits{bits, divide_up<Index>(count, 64), found,
                    first + layout.origin + begin * layout.step, layout.step};
    if (!function(hits, slot)) overflow();
    slot = Plus{}(slot, found);
  }

  const P& problem_;
};

}  // namespace ksscan::impl::host
