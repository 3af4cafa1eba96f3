// The library's kernels for a block, as tables of functions for this CPU.
//
// Sums, minima and maxima scan lanes of 4 or 8 bytes to the same type. Anything else is converted
// before and after, a block at a time within the L1 cache, so that the number of kernels stays
// small.
//
// A real sum adds each element to the totals before it, from the nearest outwards: within a leaf in
// Sklansky's order, then the level carries, then the prefix. The last result of a range is also its
// total, so a sum of non-negative values never falls and a zero repeats the result before it.
#pragma once

#include <cstdint>
#include <utility>

#include "../../base/sizes.hpp"

namespace ksscan::impl::host {

// clang-format off
enum class Element : unsigned char {
  none, flag, i8, u8, i16, u16, f16, bf16, i32, u32, f32, i64, u64, f64
};
// clang-format on
enum class Operation : unsigned char { sum, min, max };

constexpr Index size_of(Element element) {
  using enum Element;
  return element <= u8 ? 1 : element <= bf16 ? 2 : element <= f32 ? 4 : 8;
}

// Lanes in rows, whose elements are contiguous.
template <class Lane>
struct Strided {
  Lane* data;
  Index step;   // from row to row
  Index pitch;  // from slice to slice
};

// A scan prefetches a later block's input as it goes, so that this overlaps with its arithmetic.
// These are that block's address and strides, in bytes.
struct Ahead {
  const void* data;
  Index column = 0;
  Index row = 0;
  Index slice = 0;
};

// `slices` matrices of `rows` by `width` lanes, each scanned down its columns. Lane is float,
// double, or an unsigned integer that also stands for the signed one.
template <class Lane>
struct Block {
  Strided<const Lane> in;
  Strided<Lane> out;  // without data, the block is only reduced
  Index slices;
  Index rows;
  Index width;
  bool exclusive = false;
  bool padded = false;  // whether a vector after the results may be overwritten
  Ahead ahead{};
  Lane doubtful = 0;  // an integer sum returns whether an element or result had such a bit
};

// What a block's columns start from and leave behind.
template <class Lane>
struct Carries {
  Strided<const Lane> prefix;  // `depth` rows, from the nearest to the seeds
  int depth;                   // 1 unless it is a real sum
  Index position;              // the rows that earlier blocks have scanned since `prefix`
  Index length;                // and that all of them together will have
  Lane* levels;                // a ThreadBuffer, which passes from block to block
  Lane* totals;                // null, or a ThreadBuffer for the last inclusive results
};

// Whole segments that follow each other in one line.
template <class Lane>
struct SegmentBlock {
  const Lane* in;
  Lane* out;
  Index count;
  const std::uint64_t* heads;  // a bit for each element
  bool exclusive;
  Ahead ahead;
  Lane seed;
  const Lane* seeds;  // in place of `seed`, with a value at each head; or null
  Lane* results;  // gets the inclusive results, and may be overwritten a vector further; or null
};

inline constexpr Index max_lanes = 16;

template <class Lane>
struct BlockScans {
  Index lanes;  // in a vector
  Lane neutral;
  bool exact;  // whether the bracketing cannot change a result

  // For rows without gaps of at most `lanes`. A block that another follows has whole pieces.
  bool (*narrow)(const Block<Lane>& block, const Carries<Lane>& carries);
  // For any rows. A block that another follows has a multiple of `wide_rows`.
  bool (*wide)(const Block<Lane>& block, const Carries<Lane>& carries);
  void (*segments)(const SegmentBlock<Lane>& block);
  // earlier[k] = op(earlier[k], later[k])
  void (*join)(Lane* earlier, const Lane* later, Index count);

  // The rows in a piece of a narrow block: 16 leaves, each of as many vectors as have 16 lanes.
  Index piece_rows(Index width) const { return 256 / lanes * (width == 1 ? lanes : lanes / width); }
};

inline constexpr Index wide_rows = 4;

// Converts `runs` runs of `count` elements into contiguous ones. Strides are in elements.
struct Move {
  const void* from;
  Index step;  // 1 or -1; between lanes, any from 1 to `max_gather_step` too
  Index from_pitch;
  void* to;
  Index to_pitch;
  Index runs;
  Index count;
  bool streams = false;
};
inline constexpr Index max_gather_step = 1 << 26;
using Mover = void (*)(const Move& move);

inline constexpr int log_sum_lanes = 16;
inline constexpr Index log_sum_rows = 32;

// LogAddExp of a line in each lane. A result is reference + log(1 + rest), so no step waits for the
// exp or log of the one before. The reference moves only for a clearly larger element, so `rest` is
// seldom rescaled and rounded.
template <class T>
struct LogSumLanes {
  T reference[log_sum_lanes];
  T result[log_sum_lanes];  // as last shown
  double rest[log_sum_lanes];
};

// Takes up to `log_sum_rows` rows of an element for each lane. If it `shows`, results replace them.
template <class T>
using LogSumSteps = void (*)(LogSumLanes<T>& lanes, T* x, Index rows, bool shows);

// The kernels for an instruction set.
struct Target {
  // The BlockScans of the lane type of `element`, which has 4 or 8 bytes.
  const void* (*block_scans)(Element element, Operation operation);
  // One of the two is a lane, or both are bytes. The result may be null.
  Mover (*mover)(Element from, Element to);
  // One that sets to[k][run] to from[run][k], if both kinds of run have 16 bytes or more; or null.
  Mover (*transposer)(Index item_bytes);
  std::pair<LogSumSteps<float>, LogSumSteps<double>> log_sum_steps;
};
Target best_target();
Target scalar_target();

}  // namespace ksscan::impl::host
