// The Agent of kernel.hpp for `compact` and `select_indices`. A thread keeps the results of its
// calls of the predicate as bits, so a tile needs no buffer while it waits for its look-back. The
// block then lists the selected indices in shared memory, and emits them with all its lanes busy.
#pragma once

#include "../problem/indexed.hpp"
#include "scan_agent.hpp"

namespace ksscan::impl::gpu {

// A user's `emit` usually reads what the predicate has read. Its tiles then wait for their
// look-back, and so should be few.
template <class Tuning, class P,
          bool reads_again = !is_index_writer<decltype(P::sink.memory.function)>,
          class Base = ScanAgent<Tuning, P, Tuning::threads*(reads_again ? 2 : 1), Scans::rows>>
struct SelectAgent : Base {
  using Base::problem, Base::tiling, Base::threads, typename Base::Job;

  static constexpr int min_blocks = Tuning::min_blocks * (reads_again ? 1 : 2);
  static constexpr int items = 32;
  static constexpr int batch = 8;  // of the calls in a smaller tile
  static constexpr int spare_bytes = threads * items * sizeof(std::uint16_t);
  static constexpr int buffer_bytes = 0;
  static constexpr bool waits_in_registers = false;

  struct Pending {
    std::uint32_t hits;  // a bit for each of 32 consecutive indices
    int before;          // the hits of the earlier threads
    int total;
  };

  static Tiling tiling_of(const P& scan) {
    // A predicate may be costly, and each thread makes its calls one after another. So a short
    // range is spread over this many tiles, of whole batches if it has enough.
    constexpr int tiles = Tuning::call_tiles;
    const Index batched = scan.shape.length / (Index{tiles} * threads * batch) * batch;
    const Capacity capacity{.threads = threads,
                            .row_items = static_cast<int>(std::clamp<Index>(batched, batch, items)),
                            .single_tile_items = 0,
                            .small_scan_tiles = batched > 0 ? 1 : tiles};
    return make_tiling(scan.shape, {}, {}, capacity);
  }

  // With many hits, loading a tile's data again costs more than waiting for the look-back.
  __device__ __forceinline__ static bool cannot_wait(const Job& job, const Pending& pending) {
    return reads_again && 16 * pending.total > job.tile.span;
  }

  __device__ __forceinline__ Pending start(const Job& job, const Pending& /*previous*/,
                                           std::byte* /*buffer*/, std::byte* /*spare*/) const {
    Pending pending{transposed(find_hits(job.tile)), 0, 0};
    const int own = static_cast<int>(__popc(pending.hits));
    pending.total = scan_block<threads, true>(Plus{}, own, threads, pending.before);
    this->publish(job.tile, pending.total);
    return pending;
  }

  __device__ __forceinline__ void finish(const Job& job, const Pending& pending,
                                         std::byte* /*buffer*/, std::byte* spare,
                                         const auto& waited) const {
    const Tile tile = job.tile;
    auto* const selected = reinterpret_cast<std::uint16_t*>(spare);
    list_hits(pending, selected);
    this->fold_predecessors(job);
    __syncthreads();
    waited();

    const Index first = Plus{}(problem.seed(0), this->carry_of(job, 0));
    const Index origin = offset(tile, 0);
    const auto step = static_cast<int>(problem.source.memory.layout.step);
#pragma unroll 1
    for (int k = thread_index(); k < pending.total; k += threads)
      problem.sink.memory.store(origin + Index{step} * selected[k], Plus{}(first, Index{k}));
    const bool ends = thread_index() == 0 && tile.part + 1 == tiling.parts.value();
    if (ends && problem.sink.wants_total()) problem.finish(0, Plus{}(first, Index{pending.total}));
  }

 private:
  // A group of 32 threads takes consecutive indices, one for each thread at a time.
  __device__ __forceinline__ static int rank_in_group() { return thread_index() % 32; }
  __device__ __forceinline__ int group_place() const {
    return (thread_index() - rank_in_group()) * tiling.items.value();
  }

  __device__ __forceinline__ Index offset(const Tile& tile, int place) const {
    const Layout& layout = problem.source.memory.layout;
    return layout.origin + (tile.first + place) * layout.step;
  }

  // Bit k is the result of the thread's kth call.
  __device__ __forceinline__ std::uint32_t find_hits(const Tile& tile) const {
    const int first = group_place() + rank_in_group();
    if (tile.span == threads * items) return call<items>(tile, first);
    const int count = Kokkos::min(tiling.items.value(), (tile.span - first + 31) >> 5);
    std::uint32_t hits = 0;
    int k = 0;
#pragma unroll 1
    for (; k + batch <= count; k += batch) hits |= call<batch>(tile, first + k * 32) << k;
#pragma unroll 1
    for (; k < count; ++k) hits |= call<1>(tile, first + k * 32) << k;
    return hits;
  }

  // There is no branch between these calls, so all their loads start before any is waited for.
  template <int count>
  __device__ __forceinline__ std::uint32_t call(const Tile& tile, int place) const {
    const auto& predicate = problem.source.memory;
    const bool backwards = predicate.layout.step < 0;
    const Index lowest = offset(tile, place + (backwards ? (count - 1) * 32 : 0));
    std::uint32_t hits = 0;
#pragma unroll
    for (int k = 0; k < count; ++k) hits |= std::uint32_t{predicate.load(lowest + k * 32)} << k;
    return backwards ? __brev(hits) >> (32 - count) : hits;
  }

  // Transposes a group's 32 x 32 bits, so that its kth thread has the results of all kth calls.
  __device__ __forceinline__ static std::uint32_t transposed(std::uint32_t bits) {
    std::uint32_t low_halves = 0xffff;
#pragma unroll
    for (int half = 16; half > 0; half /= 2, low_halves ^= low_halves << half) {
      const std::uint32_t other =
          vendor::shuffle_from(vendor::all_lanes, bits, lane_index() ^ half);
      bits = (thread_index() & half) == 0 ? (bits & low_halves) | (other << half & ~low_halves)
                                          : (other >> half & low_halves) | (bits & ~low_halves);
    }
    return bits;
  }

  __device__ __forceinline__ void list_hits(const Pending& pending, std::uint16_t* selected) const {
    const int first = group_place() + rank_in_group() * 32;
    selected += pending.before;
#pragma unroll 1
    for (std::uint32_t hits = __brev(pending.hits); hits != 0; ++selected) {
      const int k = static_cast<int>(__clz(static_cast<int>(hits)));
      *selected = static_cast<std::uint16_t>(first + k);
      hits ^= 0x80000000U >> k;
    }
  }
};

}  // namespace ksscan::impl::gpu
