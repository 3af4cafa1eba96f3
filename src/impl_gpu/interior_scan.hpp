// What ThreadScan does, for a tile in the interior of a long row. Such a tile is full, and no line
// starts or ends in it. That saves the instructions that find and test for those.
#pragma once

#include "../problem/problem.hpp"
#include "../problem/segmented.hpp"
#include "thread_items.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

// Each of the block's threads has `count` items.
template <class P, int threads, int count>
class InteriorScan {
 public:
  using Acc = typename P::Acc;
  using Op = typename P::Op;

  __device__ __forceinline__ InteriorScan(const P& problem, bool backwards, const Tile& tile,
                                          const TileSlots<P>& slots)
      : problem_(problem),
        items_(problem, slots, backwards ? threads * count - 1 - row() : row(), backwards ? -1 : 1),
        line_(tile.line),
        first_(tile.first + row()) {}

  __device__ __forceinline__ Acc total() const {
    Acc value = placeholder<Acc>();
    const auto append = [&](int k, const Acc& later) {
      value = k == 0 ? later : combine(impl::cheaper<Acc>(problem_.op), value, later);
    };
    for_each_batch(
        [&](auto direction, int k, const Position& at) {
          append(k, items_.template fold<decltype(direction)::value>(k, at));
        },
        [&](int k, const Position& at) { append(k, items_.decode(k, at)); });
    return value;
  }

  // Writes the outputs. `prefix` covers the earlier threads, and `carry` the earlier tiles.
  __device__ __forceinline__ void scan(const Acc& prefix, const Acc& carry) const {
    const Op& op = problem_.op;
    const auto from = Items::start(op, true, carry, thread_index() > 0, prefix);
    Acc base = from.base;
    Running running = from.running;

    // Dropping the base at a head saves tracking whether there has been one.
    const auto result = [&]([[maybe_unused]] const auto& latest) {
      if constexpr (Items::keeps_base && is_flagged<Acc>) {
        if (latest.head) base = Carry<Op, Acc>::neutral();
        return combine(op, base, Running{running.value, 0});
      } else if constexpr (Items::keeps_base) {
        return combine(op, base, running);
      } else {
        return running;
      }
    };
    Running last = result(running);
    const auto step = [&](const Acc& x) {
      const Running before = last;
      running = impl::extended(impl::cheaper<Acc>(op), running, x);
      last = result(x);
      return Step<Running>{before, last};
    };
    for_each_batch(
        [&](auto direction, int k, const Position& at) {
          items_.template scan_batch<decltype(direction)::value>(
              k, at, [&](int /*j*/, const Acc& x) { return step(x); });
        },
        [&](int k, const Position& at) { items_.scan_one(k, at, step); });
  }

 private:
  // Longer batches spread the cost of a segment's position, and of the loop around small items.
  static constexpr bool long_batches =
      sizeof(Acc) <= 8 && (is_flagged<Acc> || sizeof(typename P::Out) < 4);

  using Items = ThreadItems<P, long_batches ? 16 : 8>;
  using Running = typename Items::Running;
  using Position = decltype(std::declval<P>().source.position(0, 0));

  static constexpr int batch = Items::batch;
  static constexpr int batched = count - count % batch;

  __device__ __forceinline__ static int row() { return thread_index() * count; }

  // Calls visit_batch(direction, k, position) for whole batches, and then visit_one(k, position).
  // A position may take loads, so each is looked up a batch early.
  template <class VisitBatch, class VisitOne>
  __device__ __forceinline__ void for_each_batch(const VisitBatch& visit_batch,
                                                 const VisitOne& visit_one) const {
    Position next = problem_.source.position(line_, first_);
    items_.with_direction(batched, [&](auto direction) {
#pragma unroll 1
      for (int k = 0; k < batched; k += batch) {
        const Position at = next;
        next = problem_.source.position(line_, first_ + k + batch);
        visit_batch(direction, k, at);
      }
    });
#pragma unroll 1
    for (int k = batched; k < count; ++k) visit_one(k, next + (k - batched));
  }

  const P& problem_;
  Items items_;
  Index line_;
  Index first_;
};

}  // namespace ksscan::impl::gpu
