// Scans a line with all the lanes of a GPU team, or with those of one of its threads.
//
// The line is taken a tile at a time. Each wave has a contiguous part of the tile, which it loads
// in a few rounds with neighbouring lanes on neighbouring elements. So accesses coalesce without a
// transpose in shared memory, all of a tile's loads are in flight at once, and a tile costs one
// barrier.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstddef>

#include "gpu_groups.hpp"
#include "gpu_steps.hpp"
#include "partial.hpp"

namespace ksscan::impl {

// Turns each lane's `values`, one per round, into the result over all that precede them in the
// wave. Returns the wave's total.
template <class Group, class Op, class T, bool has_neutral, std::size_t rounds>
__device__ __forceinline__ Partial<T, has_neutral> scan_rounds(
    const Group& group, const Op& op, Kokkos::Array<Partial<T, has_neutral>, rounds>& values) {
#pragma unroll
  for (int distance = 1; distance < gpu::max_wave_size; distance *= 2) {
    if (distance >= group.max_width) continue;
#pragma unroll
    for (std::size_t round = 0; round < rounds; ++round) {
      const auto earlier = vendor::shuffle_up(group.mask, values[round], distance);
      if (group.lane >= distance) values[round] = join(op, earlier, values[round]);
    }
  }
  auto total = none<Op, T>();
#pragma unroll
  for (std::size_t round = 0; round < rounds; ++round) {
    const auto previous = vendor::shuffle_up(group.mask, values[round], 1);
    const auto last =
        vendor::shuffle_from(group.mask, values[round], group.first_lane + group.width - 1);
    values[round] = group.lane > 0 ? join(op, total, previous) : total;
    total = join(op, total, last);
  }
  return total;
}

template <class Group, class Steps, class Op, class Carry, bool has_neutral>
__device__ __forceinline__ Partial<Carry, has_neutral> scan_tiles(
    const Group& group, const Steps& steps, const Op& op, Partial<Carry, has_neutral> carry) {
  using Acc = typename Steps::Acc;
  constexpr int rounds = Steps::rounds;
  const int wave_share = wave_size() * rounds;
  const int tile = group.size * rounds;
  const int first = group.wave * wave_share + group.lane;

  bool odd_tile = false;
  for (Index start = 0; start < steps.length(); start += tile, odd_tile = !odd_tile) {
    const int count = static_cast<int>(Kokkos::min<Index>(steps.length() - start, tile));
    // The minimum changes no result. It keeps the compiler from holding each round's offsets in
    // registers for the whole kernel.
    const int width = Kokkos::min(group.width, count);
    auto loaded = placeholder<Kokkos::Array<typename Steps::Loaded, rounds>>();
    auto before = placeholder<Kokkos::Array<Partial<Acc, has_neutral>, rounds>>();
    auto wave_total = none<Op, Acc>();
    if (group.wave * wave_share < count) {
#pragma unroll
      for (int round = 0; round < rounds; ++round) {
        const int step = first + round * width;
        if (step < count) loaded[round] = steps.load(start + step);
      }
#pragma unroll
      for (int round = 0; round < rounds; ++round) {
        before[round] = none<Op, Acc>();
        if (first + round * width >= count) continue;
#pragma unroll
        for (int k = 0; k < Steps::run; ++k) {
          before[round] = join(op, before[round], some<Op>(steps.element(loaded[round], k)));
        }
      }
      wave_total = scan_rounds(group, op, before);
    }

    Scanned<decltype(wave_total)> waves{none<Op, Acc>(), wave_total, wave_total};
    if constexpr (OneOf<Group, TeamGroup>)
      group.across_waves(op, waves, divide_up(count, wave_share), odd_tile);
    const auto before_wave = join(op, recast<Acc>(carry), waves.before);
    carry = join(op, carry, recast<Carry>(waves.total));

#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      const int step = first + round * width;
      if (step >= count) continue;
      auto running = join(op, before_wave, before[round]);
      auto results = placeholder<Kokkos::Array<Acc, Steps::run + 1>>();
      results[0] = running.value;
#pragma unroll
      for (int k = 0; k < Steps::run; ++k) {
        running = join(op, running, some<Op>(steps.element(loaded[round], k)));
        results[k + 1] = running.value;
      }
      steps.store(start + step, results);
    }
  }
  return carry;
}

}  // namespace ksscan::impl
