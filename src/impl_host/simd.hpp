// Scans of arrays of numbers by the vector kernels that are compiled into the library.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../problem/shape.hpp"
#include "streaming.hpp"
#include "tiling.hpp"

namespace ksscan::impl::host {

enum class Element : unsigned char {
  none,
  f16,
  bf16,
  f32,
  f64,
  i8,
  u8,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64
};
enum class Operation : unsigned char { sum, min, max };

// Gives the compiled kernels access to the lines, seeds and totals of a Problem, whose types they
// do not know. Values have the scan's `lane` type, and the kth belongs to line `first + k *
// direction`.
class LineAccess {
 public:
  virtual Index offset(const Layout& layout, Index line) const = 0;
  virtual Index segment_of(
      Index element) const = 0;  // with segments, the "line" in the calls below
  virtual void load_seeds(Index first, Index direction, Index count, void* seeds) const = 0;
  virtual void finish(Index first, Index direction, Index count, const void* totals) const = 0;

 protected:
  ~LineAccess() = default;
};

struct SimdScan {
  Operation operation;
  Element in_type;
  Element lane;  // the type that arithmetic happens in, of 4 or 8 bytes
  Element out_type;
  const Shape& shape;
  const void* in;
  const Layout& in_layout;
  void* out;
  const Layout& out_layout;
  bool exclusive;
  bool common_seed;
  bool wants_total;
  bool segmented;              // then there is one line, and seeds and totals go by segment
  const std::uint32_t* heads;  // the words of its HeadMask
  const LineAccess& lines;
};

struct Traffic;

// Converts `count` elements. It touches no more than those of the user's array, from its pointer
// upwards.
using Conversion = void (*)(const void* from, void* to, Index count);

struct Conversions {
  Conversion widen = nullptr;
  Conversion narrow = nullptr;
  void (*stream)(const Traffic& traffic) = nullptr;  // and waits until other threads can see it
};

// The kernels for a scan, and those that convert its elements for them.
struct SimdKernels {
  const void* scans = nullptr;  // the Scans of its lane type
  Conversions conversions;
  Index size = 0;  // of the elements that the scans load and store
  bool streams = false;
};

struct HostPlan;

// Sets the plan's limits and kernels, if this CPU has kernels for the scan's types and layouts.
void plan_simd(const SimdScan& scan, int threads, HostPlan& plan);

void run_simd(const SimdScan& scan, const HostPlan& plan, const Workers& workers,
              Streaming streaming, std::byte* scratch);

}  // namespace ksscan::impl::host
