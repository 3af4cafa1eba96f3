// The serial reduction and scan of consecutive rows of one line of a tile in shared memory. It is
// what a thread does in a tile of many lines, where no thread's rows span two.
#pragma once

#include "../problem/problem.hpp"
#include "thread_items.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

// If `in_order`, each result is the operator's own for the one before and the element.
template <class P, bool in_order>
class StripScan {
 public:
  using Acc = typename P::Acc;
  using Op = typename P::Op;

  static constexpr bool keeps_base = !in_order && ThreadItems<P>::keeps_base;

  __device__ __forceinline__ StripScan(const P& problem, const Tiling& tiling, const Tile& tile,
                                       const TileSlots<P>& slots, int column, int row, int count)
      : problem_(problem),
        items_(problem, slots, tiling, tile.span, row, column),
        line_(tile.line + column),
        first_(tile.first + row),
        count_(count),
        has_prefix_(row > 0),
        has_carry_(tile.part > 0) {}

  // The fold of the rows, after the seed if they start the line.
  __device__ __forceinline__ Acc total() const {
    Acc value = items_.decode(0, position(0));
    if (starts_line() && problem_.seeded())
      value = combine(problem_.op, problem_.seed(line_), value);
    int k = 1;
    if constexpr (batch > 1) {
      KSSCAN_IMPL_SCALAR_LOOP
      for (; k + batch <= count_; k += batch) {
        value = combine(impl::cheaper<Acc>(problem_.op), value,
                        items_.template fold<0>(k, position(k)));
      }
    }
#pragma unroll 1
    for (; k < count_; ++k)
      value = combine(impl::cheaper<Acc>(problem_.op), value, items_.decode(k, position(k)));
    return value;
  }

  // Writes the outputs. `prefix` covers the earlier rows of the tile and `carry` the earlier tiles,
  // where there are any. Returns the last result, without the carry if `keeps_base`.
  __device__ __forceinline__ Acc scan(const Acc& prefix, const Acc& carry) const {
    Cursor cursor = keeps_base ? Items::start(problem_.op, has_carry_, carry, has_prefix_, prefix)
                               : Items::joined(problem_.op, has_carry_, carry, has_prefix_, prefix);

    int k = 0;
    if (starts_line() && problem_.seeded()) {
      cursor.running = convert<Running>(problem_.seed(line_));
    } else if (starts_line()) {
      items_.scan_one(k++, position(0), [&](const Acc& x) {
        cursor.running = convert<Running>(x);
        return Step<Running>{cursor.running, cursor.running};
      });
    }
    if constexpr (batch > 1) {
#pragma unroll 1
      for (; k + batch <= count_; k += batch) {
        items_.template scan_batch<0>(k, position(k),
                                      [&](int /*j*/, const Acc& x) { return step(cursor, x); });
      }
    }
#pragma unroll 1
    for (; k < count_; ++k)
      items_.scan_one(k, position(k), [&](const Acc& x) { return step(cursor, x); });

    if (first_ + count_ == problem_.shape.length && problem_.sink.wants_total()) {
      problem_.finish(line_, convert<Acc>(result(cursor, cursor.running)));
    }
    return convert<Acc>(cursor.running);
  }

 private:
  using Items = ThreadItems<P>;
  using Running = typename Items::Running;
  using Cursor = typename Items::Start;

  static constexpr int batch = Items::batch;

  __device__ __forceinline__ bool starts_line() const { return !has_prefix_ && !has_carry_; }

  __device__ __forceinline__ auto position(int k) const {
    return problem_.source.position(line_, first_ + k);
  }

  __device__ __forceinline__ Running result([[maybe_unused]] const Cursor& cursor,
                                            const Running& local) const {
    if constexpr (keeps_base) return combine(problem_.op, cursor.base, local);
    else return local;
  }

  __device__ __forceinline__ Step<Running> step(Cursor& cursor, const Acc& x) const {
    const Running before = cursor.running;
    if constexpr (in_order) cursor.running = impl::extended(problem_.op, before, x);
    else cursor.running = impl::extended(impl::cheaper<Acc>(problem_.op), before, x);
    return {result(cursor, before), result(cursor, cursor.running)};
  }

  const P& problem_;
  Items items_;
  Index line_;
  Index first_;
  int count_;
  bool has_prefix_;
  bool has_carry_;
};

}  // namespace ksscan::impl::gpu
