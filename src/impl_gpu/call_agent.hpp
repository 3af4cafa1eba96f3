// The base of the Agents of kernel.hpp that call a user's functions along one line, and stage
// nothing.
#pragma once

#include <cstddef>

#include "look_back.hpp"

namespace ksscan::impl::gpu {

// T is the type of a tile's total.
template <class Tuning, class P, class T>
struct CallAgent {
  static constexpr int threads = Tuning::threads;
  static constexpr int buffer_bytes = 0;
  static constexpr bool waits_in_registers = false;

  struct Job {
    int number;
    Tile tile;
  };

  P problem;
  Tiling tiling;
  TileState<T> tile_state;
  TileCounter tile_counter;

  static std::size_t scratch_bytes(const Tiling& tiling) {
    return TileState<T>::bytes(tiling, Tuning::radix_bits);
  }

  static CallAgent make(const P& problem, const Tiling& tiling, const Scratch& scratch) {
    return {problem, tiling, {scratch, tiling, Tuning::radix_bits}, {}};
  }

  __device__ __forceinline__ void find_job(int number, Job& job) const {
    job = {number, number < tiling.tiles ? tiling.tile(number) : Tile{}};
  }

  __device__ __forceinline__ void fetch(const Job& /*job*/, std::byte* /*buffer*/) const {}
  __device__ __forceinline__ void complete_job(Job& /*job*/) const {}

  __device__ __forceinline__ auto look_back(const Tile& tile) const {
    return LookBack<threads, Tuning::radix_bits, true, T, typename P::Op>{tile_state, problem.op,
                                                                          tile};
  }
};

}  // namespace ksscan::impl::gpu
