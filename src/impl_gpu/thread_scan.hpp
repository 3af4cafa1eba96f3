// The serial reduction and scan of one thread's items in shared memory, in a tile whose columns
// each hold several whole lines.
#pragma once

#include <cstdint>

#include "block_scan.hpp"
#include "thread_items.hpp"

namespace ksscan::impl::gpu {

template <class P, class Items>
struct ThreadScan {
  using Acc = typename P::Acc;

  const P& problem;
  Items items;
  const Tiling& tiling;
  const Tile& tile;
  int column;
  int row;  // the thread's first, counted in the order of the scan
  int count;

  // Reduces the thread's rows from the last line start on, and flags whether there is one. It runs
  // from the last row backwards, so that all threads stay an odd number of words apart and have no
  // bank conflicts.
  __device__ __forceinline__ Flagged<Acc> total() const {
    const int line_start = count - 1 - index(count - 1);
    const auto position = [&](int k) { return items.position(line(count - 1), k - line_start); };
    const int stop = Kokkos::max(line_start, 0);

    Acc value = placeholder<Acc>();
    int end = count;
    const auto prepend = [&](const Acc& earlier, int rows) {
      value = end == count ? earlier : combine(impl::cheaper<Acc>(problem.op), earlier, value);
      end -= rows;
    };
    if constexpr (batch > 1) {
      items.with_direction(count, [&](auto direction, int /*end*/) {
#pragma unroll 1
        while (end - batch >= stop) {
          const int k = end - batch;
          prepend(items.template fold<decltype(direction)::value>(k, position(k)), batch);
        }
      });
    }
#pragma unroll 1
    while (end > stop) {
      prepend(items.decode(end - 1, position(end - 1)), 1);
    }
    if (line_start >= 0 && problem.seeded())
      value = combine(problem.op, items.seed(line(count - 1)), value);
    return {value, line_start >= 0};
  }

  // Writes the outputs. `prefix` covers the earlier groups of the tile, where there are any.
  __device__ __forceinline__ void scan(const Acc& prefix) const {
    const int span = tiling.span.value();
    const int first_head = index(0) == 0 ? 0 : span - index(0);
    const std::uint32_t starts = tiling.strip_starts;
    int next_head = first_head;
    auto running = convert<Running>(prefix);
    const bool unseeded = !problem.seeded();
    Running ended = running;  // its value before the last head
    const auto step = [&](bool head, const Acc& x, const Running& first) {
      if (head && !is_flagged<Acc>) ended = running;
      const Running before = head ? first : running;
      const auto next = [&] { return impl::extended(impl::cheaper<Acc>(problem.op), before, x); };
      if constexpr (is_affine<Acc>)
        running = next();  // any operands will do, so it needs no branch
      if (head && unseeded) running = convert<Running>(x);
      else if constexpr (!is_affine<Acc>) running = next();
      return Step<Running>{before, running};
    };

    // Batches take one seed, and keep one line's total. With segments, they keep to one line.
    const bool totals = problem.sink.wants_total();
    const bool own_ends = totals || problem.source.seeds_vary();
    const bool batched = is_flagged<Acc> ? (first_head == 0 ? span : first_head) >= count
                                         : !own_ends || first_head + span >= count;
    int k = 0;
    if constexpr (batch > 1) {
      const auto first = convert<Running>(items.seed(line(first_head < count ? first_head : 0)));
      items.with_direction(count, [&](auto direction, int end) {
        if (!batched) return;
#pragma unroll 1
        for (; k + batch <= end; k += batch) {
          const std::uint32_t heads =
              (starts << Kokkos::min(next_head - k, int{batch})) % (1U << batch);
          next_head += static_cast<int>(__popc(heads)) * span;
          items.template scan_batch<decltype(direction)::value>(
              k, items.position(line(0), index(0) + k),
              [&](int j, const Acc& x) { return step((heads & 1U << j) != 0, x, first); });
        }
      });
      if (totals && first_head > 0 && first_head < k) items.finish(line(first_head - 1), ended);
    }
#pragma unroll 1
    for (; k < count; ++k) {
      const bool head = k == next_head;
      if (totals && head && k > 0) items.finish(line(k - 1), running);
      const Running first = head ? convert<Running>(items.seed(line(k))) : running;
      if (head) next_head += span;
      items.scan_one(k, items.position(line(k), index(k)),
                     [&](const Acc& x) { return step(head, x, first); });
    }
    if (totals && next_head == count) items.finish(line(count - 1), running);
  }

 private:
  using Running = typename Items::Running;

  static constexpr int batch = Items::batch;

  __device__ __forceinline__ int index(int k) const { return tiling.span.remainder(row + k); }

  __device__ __forceinline__ Index line(int k) const {
    const int strip = tiling.span.quotient(row + k);
    const int in_memory = tiling.backwards ? tile.strips - 1 - strip : strip;
    return tile.line + in_memory * tiling.width.value() + column;
  }
};

}  // namespace ksscan::impl::gpu
