// The permutations with which a vector that holds several rows is scanned.
#pragma once

#include <array>
#include <bit>

namespace ksscan::impl::host {

// For each lane, the lane that it reads. Int is the signed integer of a lane's size.
template <class Int, int lanes>
struct Permutations {
  static constexpr int stages = std::bit_width(unsigned{lanes}) - 1;
  using Table = std::array<Int, lanes>;

  // In each stage of Sklansky's network, the rows of an upper half read the last of the lower half.
  // Other rows read themselves.
  std::array<Table, stages> stage{};
  Table previous{};  // the row before, or for the first itself
  Table first{};     // the first row
  Table last{};      // the last whole row

  // With one lane in a row: the bits of the lanes after the one that a lane reads in that stage, up
  // to itself. A lane that reads itself has `always`.
  static constexpr Int always = Int{1} << lanes;
  std::array<Table, stages> between{};
  Table up_to{};  // the bits of a lane and all before it
  Table own{};

  static constexpr Permutations of(int width) {
    Permutations result;
    const int rows = lanes / width;
    for (int lane = 0; lane < lanes; ++lane) {
      const int row = lane / width;
      const int column = lane % width;
      result.own[lane] = Int{1} << lane;
      result.up_to[lane] = (Int{2} << lane) - 1;
      for (int s = 0; s < stages; ++s) {
        const bool upper = (row >> s & 1) != 0 && row < rows;
        const int source = upper ? ((row >> s << s) - 1) * width + column : lane;
        result.stage[s][lane] = source;
        result.between[s][lane] = upper ? (Int{2} << lane) - (Int{2} << source) : always;
      }
      result.previous[lane] = row > 0 ? lane - width : lane;
      result.first[lane] = column;
      result.last[lane] = (rows - 1) * width + column;
    }
    return result;
  }
};

// Entry k is for rows of k + 1 lanes.
template <class Int, int lanes>
inline constexpr auto permutations = [] {
  std::array<Permutations<Int, lanes>, lanes> all;
  for (int k = 0; k < lanes; ++k) all[k] = Permutations<Int, lanes>::of(k + 1);
  return all;
}();

}  // namespace ksscan::impl::host
