// The Agent of kernel.hpp for `compact` and `select_indices`. A thread keeps the results of its
// calls of the predicate as bits, so a tile needs no buffer while it waits for its look-back. The
// block then lists the selected indices in shared memory, and emits them with all its lanes busy.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>

#include "../problem/indexed.hpp"
#include "look_back.hpp"
#include "make_tiling.hpp"
#include "tile_state.hpp"

namespace ksscan::impl::gpu {

template <class Tuning, class P>
struct SelectAgent {
  static constexpr int threads = Tuning::threads;
  static constexpr int min_blocks = 2 * Tuning::min_blocks;
  static constexpr int items = 32;
  static constexpr int buffer_bytes = 0;
  static constexpr int spare_bytes = threads * items * sizeof(std::uint16_t);

  struct Job {
    int number;
    Tile tile;
  };

  // A wave takes consecutive indices, one for each lane at a time.
  struct Pending {
    std::uint32_t hits;  // a bit for each of the thread's indices
    int before;          // the hits of the earlier waves
    int total;
  };

  P problem;
  Tiling tiling;
  TileState<Index> tile_state;
  TileCounter tile_counter;

  static Tiling tiling_of(const P& problem) {
    // A predicate may be costly, and each thread makes its calls one after another.
    const Capacity capacity{.threads = threads,
                            .row_items = items,
                            .word_items = 1,
                            .max_blocks = max_blocks<Tuning>,
                            .unshared_chains = INT_MAX,
                            .single_tile_items = 0,
                            .small_scan_tiles = 256};
    return make_tiling(problem.shape, {}, {}, capacity);
  }

  static std::size_t scratch_bytes(const Tiling& tiling) {
    return TileState<Index>::bytes(tiling, Tuning::radix_bits);
  }

  static SelectAgent make(const P& problem, const Tiling& tiling, const Scratch& scratch) {
    return {problem, tiling, {scratch, tiling, Tuning::radix_bits}, {}};
  }

  __device__ __forceinline__ void find_job(int number, Job& job) const {
    job = {number, number < tiling.tiles ? tiling.tile(number) : Tile{}};
  }

  __device__ __forceinline__ void fetch(const Job& /*job*/, std::byte* /*buffer*/) const {}
  __device__ __forceinline__ void complete_job(Job& /*job*/) const {}

  __device__ __forceinline__ void prepare_finish(const Job& job) const {
    look_back(job.tile).list_predecessors();
  }

  __device__ __forceinline__ Pending start(const Job& job, const Pending& /*previous*/,
                                           std::byte* /*buffer*/, std::byte* /*spare*/) const {
    const Tile tile = job.tile;
    Pending pending{find_hits(tile), 0, 0};
    Kokkos::Array<int, 1> count{{static_cast<int>(__popc(pending.hits))}};
    wave_inclusive_scan(vendor::all_lanes, lane(), vendor::wave_size(), count, Plus{});

    __shared__ int wave_counts[threads / 32];
    if (lane() == vendor::wave_size() - 1) wave_counts[wave()] = count[0];
    __syncthreads();
    pending.total = fold_wave_totals(wave_counts, threads / vendor::wave_size(), false, wave(),
                                     Plus{}, [&](int before) { pending.before = before; });
    if (tile.part + 1 < tiling.parts.value()) look_back(tile).publish(pending.total);
    return pending;
  }

  template <class Waited>
  __device__ __forceinline__ void finish(const Job& job, const Pending& pending,
                                         std::byte* /*buffer*/, std::byte* spare,
                                         const Waited& waited) const {
    const Tile tile = job.tile;
    auto* const selected = reinterpret_cast<std::uint16_t*>(spare);
    list_hits(pending, selected);
    if (tile.part > 0) look_back(tile).fold_predecessors();
    __syncthreads();
    waited();

    const Index first = Plus{}(problem.seed(0), tile.part > 0 ? look_back(tile).carry(0) : 0);
#pragma unroll 1
    for (int k = thread_index(); k < pending.total; k += threads) {
      problem.sink.memory.store(offset(tile, selected[k]), Plus{}(first, Index{k}));
    }
    if (thread_index() == 0 && tile.part + 1 == tiling.parts.value() &&
        problem.sink.wants_total()) {
      problem.finish(0, Plus{}(first, Index{pending.total}));
    }
  }

 private:
  __device__ __forceinline__ static int lane() {
    return thread_index() & (vendor::wave_size() - 1);
  }
  __device__ __forceinline__ static int wave() {
    return static_cast<int>(threadIdx.x / vendor::wave_size());
  }

  // The place in the tile of the thread's first index.
  __device__ __forceinline__ int first_place() const {
    return (thread_index() - lane()) * tiling.items.value() + lane();
  }

  __device__ __forceinline__ Index offset(const Tile& tile, int place) const {
    const Layout& layout = problem.source.memory.layout;
    return layout.origin + (tile.first + place) * layout.step;
  }

  __device__ __forceinline__ std::uint32_t find_hits(const Tile& tile) const {
    const auto& predicate = problem.source.memory;
    std::uint32_t hits = 0;
    if (tile.span == threads * items) {
      // There is no branch between the calls, so all their loads start before any is waited for.
      const bool backwards = predicate.layout.step < 0;
      const Index lowest =
          offset(tile, first_place() + (backwards ? (items - 1) * vendor::wave_size() : 0));
#pragma unroll
      for (int k = 0; k < items; ++k)
        hits |= std::uint32_t{predicate.load(lowest + k * vendor::wave_size())} << k;
      return backwards ? __brev(hits) : hits;
    }
    int place = first_place();
#pragma unroll 1
    for (int k = 0; k < tiling.items.value() && place < tile.span;
         ++k, place += vendor::wave_size()) {
      hits |= std::uint32_t{predicate.load(offset(tile, place))} << k;
    }
    return hits;
  }

  __device__ __forceinline__ void list_hits(const Pending& pending, std::uint16_t* selected) const {
    const vendor::LaneMask below = (vendor::LaneMask{1} << lane()) - 1;
    const int first = first_place();
    selected += pending.before;
#pragma unroll
    for (int k = 0; k < items; ++k) {
      const bool hit = (pending.hits >> k & 1U) != 0;
      const vendor::LaneMask lanes = vendor::ballot(vendor::all_lanes, hit);
      if (hit)
        selected[vendor::count_lanes(lanes & below)] =
            static_cast<std::uint16_t>(first + k * vendor::wave_size());
      selected += vendor::count_lanes(lanes);
    }
  }

  __device__ __forceinline__ auto look_back(const Tile& tile) const {
    return LookBack<threads, 1, Tuning::radix_bits, Index, Plus>(tile_state, problem.op, tiling,
                                                                 tile);
  }
};

}  // namespace ksscan::impl::gpu
