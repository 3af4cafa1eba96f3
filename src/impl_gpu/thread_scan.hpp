// The serial reduction and scan of one thread's items in shared memory.
#pragma once

#include <cstdint>

#include "thread_items.hpp"

namespace ksscan::impl::gpu {

// The items belong to one line, unless the tile's columns each hold several `stacked` ones. If
// `in_order`, each result is the operator's own for the one before and the element.
template <class P, class Items, bool stacked, bool in_order = false>
struct ThreadScan {
  using Acc = typename P::Acc;
  using Op = typename P::Op;

  // Whether the tile's carry is added to each result separately. If the running sum started from a
  // large carry, small floats would be rounded away one by one.
  static constexpr bool keeps_base =
      !stacked && !in_order && requires { Carry<Op, Acc>::neutral(); };

  const P& problem;
  Items items;
  const Tiling& tiling;
  const Tile& tile;
  int column;
  int row;  // the thread's first, counted in the order of the scan
  int count;

  // Reduces the items from the last line start on, and flags whether a stacked line starts. It runs
  // backwards, so that all threads stay an odd number of words apart and have no bank conflicts.
  __device__ __forceinline__ Flagged<Acc> total() const {
    const auto line_start = count - 1 - index(count - 1);
    const auto position = [&](int k) { return items.position(line(count - 1), k - line_start); };
    const int stop = stacked ? Kokkos::max(static_cast<int>(line_start), 0) : 0;

    Acc value = placeholder<Acc>();
    int end = count;
    const auto prepend = [&](const Acc& earlier, int rows) {
      value = end == count ? earlier : combine(impl::cheaper<Acc>(problem.op), earlier, value);
      end -= rows;
    };
    if constexpr (batch > 1) {
      items.with_direction(count, [&](auto direction, int all) {
        KSSCAN_IMPL_SCALAR_LOOP
        for (int k = all - batch; k >= stop; k -= batch)
          prepend(items.template fold<decltype(direction)::value>(k, position(k)), batch);
      });
    }
#pragma unroll 1
    while (end > stop) prepend(items.decode(end - 1, position(end - 1)), 1);
    const bool starts = stacked ? line_start >= 0 : starts_line();
    if (starts && problem.seeded()) value = combine(problem.op, items.seed(line(count - 1)), value);
    return {value, stacked && starts};
  }

  // Writes the outputs. `prefix` covers the earlier rows of the tile and `carry` the earlier tiles,
  // where there are any. Returns the last result, without the carry if `keeps_base`.
  __device__ __forceinline__ Acc scan(const Acc& prefix, const Acc& carry) const {
    const Op& op = problem.op;
    Acc base = carry;
    auto running = convert<Running>(prefix);
    if constexpr (keeps_base) {
      if (tile.part == 0) base = Carry<Op, Acc>::neutral();
      if (row == 0) running = Carry<Op, Acc>::neutral();
    } else if (!stacked && tile.part > 0) {
      running = convert<Running>(row > 0 ? combine(op, carry, prefix) : carry);
    }
    const auto seed_at = [&](int k) { return convert<Running>(items.seed(line(k))); };
    if (!stacked && starts_line() && problem.seeded()) running = seed_at(0);

    // Dropping the base at a segment's head saves tracking whether there has been one.
    const auto result = [&]([[maybe_unused]] const auto& latest) {
      if constexpr (keeps_base && is_flagged<Acc>) {
        if (latest.head) base = Carry<Op, Acc>::neutral();
        return combine(op, base, Running{running.value, 0});
      } else if constexpr (keeps_base) {
        return combine(op, base, running);
      } else {
        return running;
      }
    };
    const auto next = [&](const Acc& x) {
      if constexpr (in_order) return impl::extended(op, running, x);
      else return impl::extended(impl::cheaper<Acc>(op), running, x);
    };
    Running last = result(running);
    Running ended = last;  // the total of the line before the last start
    const auto step = [&](bool starts, const Acc& x, const Running& seed) {
      if (stacked && starts && !is_flagged<Acc>) ended = last;
      if (stacked && starts) last = running = seed;
      const Running before = last;
      if constexpr (is_affine<Acc>) running = next(x);  // any operands will do, without a branch
      if (starts && !problem.seeded()) running = convert<Running>(x);
      else if constexpr (!is_affine<Acc>) running = next(x);
      last = result(x);
      return Kokkos::pair<Running, Running>(before, last);
    };

    // Batches take one seed, and keep one line's total. With segments, they keep to one line.
    const int span = tiling.span.value();
    const int first_start = starts_line() ? 0 : stacked ? span - static_cast<int>(index(0)) : count;
    const bool totals = problem.sink.wants_total();
    const bool own_ends = totals || problem.source.seeds_vary();
    const bool batched = is_flagged<Acc> ? (first_start == 0 ? span : first_start) >= count
                                         : !own_ends || first_start + span >= count;
    int next_start = first_start;
    int k = 0;
    if constexpr (batch > 1) {
      const Running seed = stacked ? seed_at(first_start < count ? first_start : 0) : running;
      items.with_direction(count, [&](auto direction, int all) {
        if (stacked && !batched) return;
        KSSCAN_IMPL_SCALAR_LOOP
        for (; k + batch <= all; k += batch) {
          const int ahead = Kokkos::min(next_start - k, int{batch});
          const std::uint32_t starts =
              stacked ? (tiling.strip_starts << ahead) % (1U << batch) : k == first_start;
          if (stacked) next_start += static_cast<int>(__popc(starts)) * span;
          items.template scan_batch<decltype(direction)::value>(
              k, items.position(line(0), index(0) + k),
              [&](int j, const Acc& x) { return step((starts & 1U << j) != 0, x, seed); });
        }
      });
      if (stacked && totals && first_start > 0 && first_start < k)
        items.finish(line(first_start - 1), ended);
    }
#pragma unroll 1
    for (; k < count; ++k) {
      const bool starts = k == next_start;
      if (stacked && totals && starts && k > 0) items.finish(line(k - 1), last);
      const Running seed = stacked && starts ? seed_at(k) : running;
      if (stacked && starts) next_start += span;
      items.scan_one(k, items.position(line(k), index(k)),
                     [&](const Acc& x) { return step(starts, x, seed); });
    }
    if (totals && index(count - 1) + 1 == tiling.length) items.finish(line(count - 1), last);
    return convert<Acc>(running);
  }

 private:
  using Running = typename Items::Running;

  static constexpr int batch = Items::batch;

  __device__ __forceinline__ bool starts_line() const {
    return stacked ? index(0) == 0 : row == 0 && tile.part == 0;
  }

  __device__ __forceinline__ std::conditional_t<stacked, int, Index> index(int k) const {
    return stacked ? tiling.span.remainder(row + k) : tile.first + row + k;
  }

  __device__ __forceinline__ Index line(int k) const {
    if (!stacked) return tile.line + column;
    const int strip = tiling.span.quotient(row + k);
    const int in_memory = tiling.backwards ? tile.strips - 1 - strip : strip;
    return tile.line + in_memory * tiling.width.value() + column;
  }
};

}  // namespace ksscan::impl::gpu
