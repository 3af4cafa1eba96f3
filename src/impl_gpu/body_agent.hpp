// The Agent of kernel.hpp for a `parallel_scan` of small values.
//
// A body's final call usually reads its input again, and no such load can pass the stores of the
// call before. So a block keeps nothing of a tile but its totals, and repeats the other calls
// shortly before the final ones. The loads of those overlap, and fill the L1 cache. Tiles are
// small, so that L2 still holds the input by then.
#pragma once

#include <cstddef>

#include "../problem/body.hpp"
#include "call_agent.hpp"
#include "call_staging.hpp"
#include "make_tiling.hpp"
#include "wave_scan.hpp"

namespace ksscan::impl::gpu {

template <class P>
inline constexpr bool is_small_body =
    CallsBody<decltype(P::source.memory)> && sizeof(typename P::Acc) <= 8;

template <class Tuning, class P>
struct BodyAgent : CallAgent<Tuning, P, typename P::Acc> {
  using Base = CallAgent<Tuning, P, typename P::Acc>;
  using Base::threads, Base::problem, Base::tiling, Base::look_back;
  using typename Base::Job;
  using Acc = typename P::Acc;

  // Such a sum can be reduced in any order, and so without shared memory.
  static constexpr bool counts = OneOf<typename P::Op, Plus> && Integer<Acc>;
  static constexpr int word_blocks = Tuning::min_blocks + Tuning::extra_word_blocks;
  static constexpr int min_blocks =
      sizeof(Acc) > 4 ? word_blocks : 2 * (counts ? word_blocks : Tuning::min_blocks);
  static constexpr int items = Tuning::body_items;
  static constexpr int spare_bytes = 0;

  struct Pending {
    Acc before;  // the fold of the earlier waves, if there are any
  };

  static Tiling tiling_of(const P& scan) {
    // A body may be costly, and each thread makes its calls one after another. So a short range is
    // spread over many tiles.
    return make_tiling(scan.shape, {}, {},
                       {.threads = threads,
                        .row_items = items,
                        .single_tile_items = 4,
                        .small_scan_tiles = Tuning::call_tiles});
  }

  __device__ __forceinline__ void prepare_finish(const Job& job) const {
    if (is_full(job.tile)) load_full(job.tile, results());
  }

  // A tile that is not full is the last, or one of a range so short that each has a block.
  __device__ __forceinline__ static bool cannot_wait(const Job& job, const Pending& /*pending*/) {
    return !is_full(job.tile);
  }

  __device__ __forceinline__ Pending start(const Job& job, const Pending& previous,
                                           std::byte* /*buffer*/, std::byte* /*spare*/) const {
    if (!is_full(job.tile)) return previous;
    Acc total = placeholder<Acc>();
    if constexpr (counts) {
      const Index first = job.tile.first + first_slot(items);
      total = problem.source.memory.load(first);
#pragma unroll
      for (int k = 1; k < items; ++k)
        total = join(total, problem.source.memory.load(first + k * vendor::wave_size()));
    } else {
      __shared__ Uninitialized<Acc, threads * items> values;
      load_full(job.tile, &values[0]);
      vendor::sync_lanes(vendor::all_lanes);
      total = fold<items>(&values[thread_index() * items], items);
    }
    total = scan_wave(problem.op, total, true);
    if (lane_index() == vendor::wave_size() - 1) wave_totals()[wave_index()] = total;
    return publish(job.tile, threads / vendor::wave_size());
  }

  template <class Waited>
  __device__ __forceinline__ void finish(const Job& job, Pending pending, std::byte* /*buffer*/,
                                         std::byte* /*spare*/, const Waited& waited) const {
    const Tile& tile = job.tile;
    const bool full = is_full(tile);
    if (full) scan_results<items>(items, items);
    else pending = scan_partial(tile);
    look_back(tile).fold_predecessors();
    __syncthreads();
    waited();

    const int first = first_slot(tiling.items.value());
    if (first >= tile.span) return;
    Acc base = tile.part > 0 ? look_back(tile).carry() : problem.seed(0);
    if (wave_index() > 0) base = join(base, pending.before);
    const Index element = tile.first + first;
    const auto before = [&](int k) {
      return k == 0 && lane_index() == 0 ? base : join(base, results()[first + k - 1]);
    };
    const auto& calls = problem.sink.memory;
    if (full && tile.part + 1 < tiling.parts.value()) {
#pragma unroll
      for (int k = 0; k < items; ++k)
        calls.call_final(element + k * vendor::wave_size(), before(k * vendor::wave_size()));
    } else {
#pragma unroll 1
      for (int k = 0; first + k < end_slot(tile); k += vendor::wave_size())
        calls.store(element + k, before(k));
    }
  }

 private:
  // For each element of the tile to be finished, its value and then its result within the wave.
  __device__ __forceinline__ static Acc* results() {
    __shared__ Uninitialized<Acc, threads * items> storage;
    return &storage[0];
  }

  __device__ __forceinline__ static Acc* wave_totals() {
    __shared__ Uninitialized<Acc, threads / 32> storage;
    return &storage[0];
  }

  __device__ __forceinline__ static bool is_full(const Tile& tile) {
    return tile.span == threads * items;
  }

  // A wave has consecutive slots, and its lanes make their calls for one each at a time.
  __device__ __forceinline__ static int first_slot(int thread_items) {
    return (thread_index() - lane_index()) * thread_items + lane_index();
  }
  __device__ __forceinline__ int end_slot(const Tile& tile) const {
    return Kokkos::min((wave_index() + 1) * vendor::wave_size() * tiling.items.value(), tile.span);
  }

  __device__ __forceinline__ void load_full(const Tile& tile, Acc* slots) const {
    load_calls<items>(problem.source.memory, tile.first, slots, first_slot(items),
                      vendor::wave_size(), [](int /*k*/) { return true; });
  }

  // Loads, scans and publishes a tile that is not full. It repeats no calls.
  __device__ __forceinline__ Pending scan_partial(const Tile& tile) const {
    constexpr int batch = 4;
    const int each = tiling.items.value();
    const int end = end_slot(tile);
#pragma unroll 1
    for (int first = first_slot(each); first < end; first += batch * vendor::wave_size()) {
      load_calls<batch>(problem.source.memory, tile.first, results(), first, vendor::wave_size(),
                        [&](int k) { return first + k * vendor::wave_size() < end; });
    }
    const int count = Kokkos::min(each, tile.span - thread_index() * each);
    const Acc total = scan_results<1>(each, count);
    if (count > 0 && thread_index() * each + count == end) wave_totals()[wave_index()] = total;
    return publish(tile, tiling.items.quotient(tile.span - 1) / vendor::wave_size() + 1);
  }

  __device__ __forceinline__ Pending publish(const Tile& tile, int waves) const {
    __syncthreads();
    Pending pending{placeholder<Acc>()};
    const Acc total = fold_wave_totals(wave_totals(), waves, false, wave_index(), problem.op,
                                       [&](const Acc& before) { pending.before = before; });
    if (tile.part + 1 < tiling.parts.value()) look_back(tile).publish(total);
    return pending;
  }

  // Scans the wave's `results` in place. A thread takes `count` from a multiple of `each` on, and
  // gets their last result.
  template <int unrolled>
  __device__ __forceinline__ Acc scan_results(int each, int count) const {
    Acc* const own = results() + thread_index() * each;
    vendor::sync_lanes(vendor::all_lanes);
    const Acc last = scan_wave(
        problem.op, count > 0 ? fold<unrolled>(own, count) : placeholder<Acc>(), count > 0);
    Acc running = vendor::shuffle_up(vendor::all_lanes, last, 1);
#pragma unroll unrolled
    for (int k = 0; k < count; ++k) {
      running = k == 0 && lane_index() == 0 ? own[0] : join(running, own[k]);
      own[k] = running;
    }
    return last;
  }

  template <int unrolled>
  __device__ __forceinline__ Acc fold(const Acc* values, int count) const {
    Acc total = values[0];
#pragma unroll unrolled
    for (int k = 1; k < count; ++k) total = join(total, values[k]);
    return total;
  }

  __device__ __forceinline__ Acc join(const Acc& earlier, const Acc& later) const {
    return combine(problem.op, earlier, later);
  }
};

}  // namespace ksscan::impl::gpu
