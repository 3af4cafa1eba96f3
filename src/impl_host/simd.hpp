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

// Sets `grain` if there are kernels for these types and layouts on this CPU.
bool simd_grain(const SimdScan& scan, TileLimits& limits);

// Only for a scan that has a grain.
void run_simd(const SimdScan& scan, const TileLimits& limits, const Tiling& tiling,
              const Workers& workers, Streaming streaming, std::byte* scratch);

}  // namespace ksscan::impl::host
