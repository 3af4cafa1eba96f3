// What the -inl.hpp files need outside a target's namespace.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>

#include "../../problem/bracketing.hpp"
#include "../memory/streaming.hpp"
#include "blocks.hpp"

#define KSSCAN_IMPL_INLINE __attribute__((always_inline)) inline
// A loop over an array of vectors, which GCC keeps in registers only if this is unrolled early.
#define KSSCAN_IMPL_EACH(j, count) _Pragma("GCC unroll 16") for (int j = 0; (j) < (count); ++(j))

namespace ksscan::impl::host {

// An operation's lane type and neutral value. Unlike problem/algebra.hpp, this needs no Kokkos.
template <class Number, Operation operation>
struct Algebra {
  static constexpr bool real = std::is_floating_point_v<Number>;
  static constexpr bool exact = !real || operation != Operation::sum;
  static constexpr bool wraps = !real && operation == Operation::sum;

  using Lane = typename std::conditional_t<real, std::type_identity<Number>,
                                           std::make_unsigned<Number>>::type;
  using Limits = std::numeric_limits<Number>;

  // Adding -0.0 changes no bit.
  static constexpr auto neutral = static_cast<Lane>(
      operation == Operation::sum   ? -Number(0)
      : operation == Operation::min ? (real ? Limits::infinity() : Limits::max())
                                    : (real ? -Limits::infinity() : Limits::min()));
};

// How a vector of several rows or slices is scanned: for each lane, the lane that it reads. Int is
// the signed integer of a lane's size.
template <class Int, int lanes>
struct Permutations {
  static constexpr int stages = std::bit_width(unsigned{lanes}) - 1;
  using Table = std::array<Int, lanes>;

  // In each stage of Sklansky's network, the rows of an upper half read the last of the lower half.
  // Other rows read themselves.
  std::array<Table, stages> stage{};
  Table previous{};  // the row before, or for the first itself
  Table last{};      // the last row of the slice
  Table spread{};    // from one row for each slice to all of its rows
  Table gathered{};  // and back

  // With one lane in a row: the bits of the lanes after the one that a lane reads in that stage, up
  // to itself. A lane that reads itself has `always`.
  static constexpr Int always = Int{1} << lanes;
  std::array<Table, stages> between{};
  Table up_to{};  // the bits of a lane and all before it
  Table own{};

  static constexpr Permutations of(int width, int rows) {
    Permutations result;
    const int size = rows * width;
    for (int lane = 0; lane < lanes; ++lane) {
      const int slice = std::min(lane / size, lanes / size - 1);
      const int row = lane / width - slice * rows;
      const int column = lane % width;
      result.own[lane] = Int{1} << lane;
      result.up_to[lane] = (Int{2} << lane) - 1;
      for (int s = 0; s < stages; ++s) {
        const bool upper = (row >> s & 1) != 0 && row < rows;
        const int source = upper ? lane - (row % (1 << s) + 1) * width : lane;
        result.stage[s][lane] = source;
        result.between[s][lane] = upper ? (Int{2} << lane) - (Int{2} << source) : always;
      }
      result.previous[lane] = row > 0 ? lane - width : lane;
      result.last[lane] = lane + (rows - 1 - row) * width;
      result.spread[lane] = slice * width + column;
      result.gathered[lane] = std::min(lane / width, lanes / size - 1) * size + column;
    }
    return result;
  }
};

// Entry k is for rows of k + 1 lanes, and entry lanes + k for slices of k + 1 rows of one lane.
template <class Int, int lanes>
inline constexpr auto permutations = [] {
  std::array<Permutations<Int, lanes>, lanes + lanes / 2> all;
  for (int k = 0; k < lanes; ++k) all[k] = Permutations<Int, lanes>::of(k + 1, lanes / (k + 1));
  for (int k = 0; k < lanes / 2; ++k) all[lanes + k] = Permutations<Int, lanes>::of(1, k + 1);
  return all;
}();

}  // namespace ksscan::impl::host
