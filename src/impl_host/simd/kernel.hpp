// The SIMD kernel, which is compiled into the library: sums, minima and maxima of numbers.
#pragma once

#include <cstdint>

#include "../schedule/tiling.hpp"
#include "blocks.hpp"

namespace ksscan::impl::host {

// An axis of a block, with its strides in an array and among the block's lanes.
struct Axis {
  Index count = 1;
  Index stride = 1;
  Index lane_stride = 1;

  bool as_lanes() const { return count == 1 || stride == lane_stride; }
};

// A Problem's input or output.
struct SimdArray {
  const void* data;  // null for a function
  Element element;   // `none` if only the Problem can convert it
  Index item_bytes;
  const Layout& layout;
};

// A Problem with its types erased. Values pass as lanes.
class SimdProblem {
 public:
  // These convert a matrix of elements, whose first has that offset.
  virtual void load(Index offset, Axis inner, Axis outer, void* lanes) const = 0;
  virtual void store(Index offset, Axis inner, Axis outer, const void* lanes) const = 0;

  // Here each segment counts as a line.
  virtual void load_seeds(LineRange lines, void* lanes) const = 0;
  virtual void store_totals(LineRange lines, const void* lanes) const = 0;
  virtual void load_empty_total(Index line, void* lane) const = 0;

  virtual void saw_doubtful_bits() const = 0;

  struct Facts {
    const Shape& shape;
    SimdArray in;
    SimdArray out;
    Element lane;
    Operation operation;
    bool has_columns;
    bool exclusive;
    bool seeds_vary;
    bool wants_total;
    bool reproducible;
    std::uint64_t doubtful_bits;  // which no element or result should have
    const Heads* heads;           // or null
  };
  Facts facts;

 protected:
  explicit SimdProblem(const Facts& given) : facts(given) {}
  ~SimdProblem() = default;
};

// Whether the lines are so short that scalar loops are faster.
bool is_too_short(const SimdProblem::Facts& facts);

KernelTraits simd_traits(const SimdProblem::Facts& facts);

void run_simd(const SimdProblem& problem, const Launch& launch);

}  // namespace ksscan::impl::host
