// The serial reduction and scan of one thread's items: consecutive rows of one column of a tile in
// shared memory. They may span several short lines.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "../problem/problem.hpp"
#include "../problem/segmented.hpp"
#include "block_scan.hpp"
#include "thread_items.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

// `with_columns` adds a loop for tiles without a line's start. In rows, InteriorScan takes most of
// those.
template <class P, bool with_columns>
class ThreadScan {
 public:
  using Acc = typename P::Acc;
  using Op = typename P::Op;

  __device__ __forceinline__ ThreadScan(const P& problem, const Tiling& tiling, const Tile& tile,
                                        const TileSlots<P>& slots, ThreadCoord coord, int count)
      : problem_(problem),
        tiling_(tiling),
        tile_(tile),
        coord_(coord),
        row_(coord.group * tiling.items.value()),
        items_(problem, slots, tiling, tile.rows(), row_, coord.column),
        count_(count) {}

  // Reduces the thread's rows from the last line start on, and flags whether there is one. It runs
  // from the last row backwards, so that all threads stay an odd number of words apart and have no
  // bank conflicts.
  __device__ __forceinline__ Flagged<Acc> total() const {
    const int line_start = count_ - 1 - tiling_.span.remainder(row_ + count_ - 1);
    const auto position = [&](int k) {
      return problem_.source.position(line(count_ - 1), tile_.first - line_start + k);
    };
    const bool head = line_start >= 0 && tile_.first == 0;
    const int stop = Kokkos::max(line_start, 0);

    Acc value = placeholder<Acc>();
    int end = count_;
    const auto prepend = [&](const Acc& earlier, int rows) {
      value = end == count_ ? earlier : combine(impl::cheaper<Acc>(problem_.op), earlier, value);
      end -= rows;
    };
    if constexpr (batch > 1) {
      items_.with_direction(count_, [&](auto direction) {
#pragma unroll 1
        while (end - batch >= stop) {
          prepend(
              items_.template fold<decltype(direction)::value>(end - batch, position(end - batch)),
              batch);
        }
      });
    }
#pragma unroll 1
    while (end > stop) prepend(items_.decode(end - 1, position(end - 1)), 1);
    if (head && problem_.seeded())
      value = combine(problem_.op, problem_.seed(line(count_ - 1)), value);
    return {value, head};
  }

  // Writes the outputs. `prefix` covers the earlier groups of the tile and `carry` the earlier
  // tiles, where there are any.
  __device__ __forceinline__ void scan(const Acc& prefix, const Acc& carry) const {
    Cursor cursor = start(prefix, carry);
    const int head = cursor.next_head;
    const bool has_head = head < count_;

    // Batches take one seed, and keep one line's total. With segments, they keep to one line.
    const bool own_ends = problem_.source.seeds_vary() || problem_.sink.wants_total();
    const bool batched = is_flagged<Acc> ? head == 0 ? tile_.span >= count_ : !has_head
                                         : !own_ends || head + tile_.span >= count_;
    int k = 0;
    if constexpr (batch > 1) {
      if (batched) {
        items_.with_direction(count_, [&](auto direction) {
          constexpr int sign = decltype(direction)::value;
          if constexpr (with_columns && sign == 0) {
            if (tile_.part > 0) {
              k = scan_batches<sign, false>(cursor, tile_.line);
              return;
            }
          }
          k = scan_batches<sign, true>(cursor, has_head ? line(head) : tile_.line);
        });
        if (problem_.sink.wants_total() && head > 0 && head < k)
          finish(head - 1, cursor, cursor.ended);
      }
    }
#pragma unroll 1
    for (; k < count_; ++k) {
      const bool restarts = k == cursor.next_head;
      if (problem_.sink.wants_total() && restarts && k > 0) finish(k - 1, cursor, cursor.running);
      const Running seed = restarts ? convert<Running>(problem_.seed(line(k))) : cursor.running;
      if (restarts) cursor.next_head += tiling_.span.value();
      items_.scan_one(k, problem_.source.position(line(k), index(k)),
                      [&](const Acc& x) { return step(cursor, restarts, x, seed); });
    }
    if (problem_.sink.wants_total() && index(count_ - 1) == tiling_.length - 1) {
      finish(count_ - 1, cursor, cursor.running);
    }
  }

 private:
  // Eight items of 8 bytes, their outputs and a Cursor would not fit in registers.
  using Items = std::conditional_t<sizeof(typename P::In) == 8 && has_small_items<P>,
                                   ThreadItems<P, 4>, ThreadItems<P>>;
  using Running = typename Items::Running;

  static constexpr int batch = Items::batch;
  static constexpr bool keeps_base = Items::keeps_base;

  struct Cursor {
    Acc base;
    Running running;
    Running ended;  // `running` before the last head
    int next_head;  // the thread's row at which the next line starts

    __device__ __forceinline__ Running result([[maybe_unused]] const Op& op,
                                              const Running& local) const {
      if constexpr (keeps_base) return combine(op, base, local);
      else return local;
    }
  };

  __device__ __forceinline__ Cursor start(const Acc& prefix, const Acc& carry) const {
    const Index first = index(0);
    const int to_head = tiling_.split() ? count_ : tile_.span - static_cast<int>(first);
    const auto from = Items::start(problem_.op, tile_.part > 0, carry, coord_.group > 0, prefix);
    return {from.base, from.running, from.running, first == 0 ? 0 : to_head};
  }

  __device__ __forceinline__ void finish(int k, const Cursor& cursor, const Running& local) const {
    problem_.finish(line(k), convert<Acc>(cursor.result(problem_.op, local)));
  }

  // Scans whole batches of rows, and returns how many rows that was. Every head gets the seed of
  // `seeded_line`.
  template <int direction, bool heads>
  __device__ __forceinline__ int scan_batches(Cursor& cursor, Index seeded_line) const {
    const Running seed = heads ? convert<Running>(problem_.seed(seeded_line)) : cursor.running;
    int k = 0;
#pragma unroll 1
    for (; k + batch <= count_; k += batch) {
      const std::uint32_t starts = heads ? take_line_starts(cursor, k) : 0;
      items_.template scan_batch<direction>(
          k, problem_.source.position(line(0), index(0) + k),
          [&](int j, const Acc& x) { return step(cursor, (starts & 1U << j) != 0, x, seed); });
    }
    return k;
  }

  // A bit for each row of the batch from k on that starts a line. The cursor moves past them.
  __device__ __forceinline__ std::uint32_t take_line_starts(Cursor& cursor, int k) const {
    const int first = Kokkos::min(cursor.next_head - k, int{batch});
    const std::uint32_t starts = (tiling_.strip_starts << first) % (1U << batch);
    cursor.next_head += static_cast<int>(__popc(starts)) * tiling_.span.value();
    return starts;
  }

  __device__ __forceinline__ Step<Running> step(Cursor& cursor, bool head, const Acc& x,
                                                const Running& seed) const {
    const Op& op = problem_.op;
    if constexpr (!is_flagged<Acc>) {
      if (head) cursor.ended = cursor.running;
    }
    const Running before = head ? seed : cursor.running;
    cursor.running = head && !problem_.seeded() ? convert<Running>(x)
                                                : impl::extended(impl::cheaper<Acc>(op), before, x);
    return {cursor.result(op, before), cursor.result(op, cursor.running)};
  }

  __device__ __forceinline__ Index index(int k) const {
    return tile_.first + tiling_.span.remainder(row_ + k);
  }

  __device__ __forceinline__ Index line(int k) const {
    const int strip = tiling_.span.quotient(row_ + k);
    const int in_memory = tiling_.backwards ? tile_.strips - 1 - strip : strip;
    return tile_.line + in_memory * tiling_.width.value() + coord_.column;
  }

  const P& problem_;
  const Tiling& tiling_;
  const Tile& tile_;
  ThreadCoord coord_;
  int row_;  // its first, counted in the order of the scan
  Items items_;
  int count_;
};

}  // namespace ksscan::impl::gpu
