// The vector kernels of `reproducible` sums, for the best instruction set of this CPU.
#pragma once

#include <cstdint>

#include "../../problem/bracketing.hpp"

namespace ksscan::impl::host {

// Memory to prefetch as a kernel advances, which may lie in no array.
struct Ahead {
  std::uintptr_t address;
  std::int64_t step = 0;  // in bytes, for each element
};

// A piece of level 2, or the part of one that ends a line.
template <class T>
struct Piece {
  static constexpr int level = 2;
  static constexpr std::int64_t full = bracketing::piece<level>;

  const T* in;
  T* out;  // may be `in`
  std::int64_t count;
  const T* offsets;  // of the levels above, innermost first, and then the seed
  int levels = 0;
  bool exclusive;
  bool streams = false;  // past the caches, and then `out` starts a cache line
  T last;  // the inclusive result of the element before, and afterwards that of its own last
  Ahead in_ahead;
  Ahead out_ahead;
};

// Null where there is no kernel. The first two return the total, if the piece is full.
template <class T>
struct ReproducibleKernels {
  T (*total)(const T* in) = nullptr;
  T (*scan)(Piece<T>& piece) = nullptr;
  void (*end_streams)() = nullptr;  // waits until other threads can see what was streamed
};

// For float and double.
template <class T>
ReproducibleKernels<T> find_kernels();

}  // namespace ksscan::impl::host
