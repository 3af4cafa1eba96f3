// Lays the lines of a block side by side, for a loop across them that compilers vectorise.
#pragma once

#include "../memory/thread_buffer.hpp"
#include "../simd/blocks.hpp"
#include "strips.hpp"

// On x86 that loop is compiled for AVX2 whatever the flags of the user's file are. FMA would let
// the compiler fuse a product with a sum, and so change the bits of the user's own arithmetic.
#if defined(__x86_64__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__) && \
    !defined(__SYCL_DEVICE_ONLY__)
#define KSSCAN_IMPL_VECTORISED __attribute__((target("avx2"), flatten, noinline))
#define KSSCAN_IMPL_CAN_VECTORISE __builtin_cpu_supports("avx2")
#else
#define KSSCAN_IMPL_VECTORISED __attribute__((flatten, noinline))
#define KSSCAN_IMPL_CAN_VECTORISE true
#endif

namespace ksscan::impl::host {

template <class T>
bool can_transpose(const Offsets& at, Index lines, Index rows) {
  return std::abs(at.step) == 1 && std::min(lines, rows) * sizeof(T) >= 16 &&
         best_target().transposer(sizeof(T)) != nullptr;
}

// Copies a block of an array to `lanes`, which has rows of `width`; or back, unless T is const.
template <class T>
void transpose(T* data, const Offsets& at, std::remove_const_t<T>* lanes, Index width, Index lines,
               Index rows) {
  const Index lowest = at.step < 0 ? rows - 1 : 0;
  const Mover move = best_target().transposer(sizeof(T));
  data += at(0, lowest);
  lanes += lowest * width;
  if constexpr (std::is_const_v<T>) move({data, 1, at.pitch, lanes, at.step * width, lines, rows});
  else move({lanes, 1, at.step * width, data, at.pitch, rows, lines});
}

// Scans a block of whole wide strips, or returns false if its layout does not suit.
template <class P, class Running>
KSSCAN_IMPL_VECTORISED bool try_lanes(const P& __restrict problem, Destination<P> out,
                                      const LoopBlock& __restrict given, bool seeded,
                                      Running* __restrict states) {
  const Index lines = given.lines, rows = given.rows;
  auto source = problem.source;
  LoopBlock block = given;
  const ThreadBuffer<std::byte> terms, factors, results;
  const auto load = [&]<class T>(Array<const T>& array, Offsets& at, void* buffer) {
    if (at.pitch == 1) return true;
    T* const lanes = static_cast<T*>(buffer);
    if (at.step != 0 && !can_transpose<T>(at, lines, rows)) return false;
    if (at.step != 0) transpose(array.data, at, lanes, lines, lines, rows);
    for (Index k = 0; k < lines && at.step == 0; ++k) lanes[k] = array.load(at(k, 0));
    array.data = lanes;
    at = {0, at.step == 0 ? 0 : lines};
    return true;
  };
  auto* const data = out.data;
  if (given.out.pitch != 1) {
    if (!can_transpose<typename P::Out>(given.out, lines, rows)) return false;
    out.data = reinterpret_cast<typename P::Out*>(+results);
    block.out = {0, lines};
  }
  if (!load(source.memory, block.in, terms)) return false;
  if constexpr (has_factors<P>) {
    if (!load(source.factors, block.factors, factors)) return false;
  }
  block.in.pitch = block.factors.pitch = block.out.pitch = 1;
  scan_strips<true>(problem, source, out, block, given, 0, seeded, states,
                    std::make_index_sequence<wide_strip>());
  if (out.data != data) transpose(data, given.out, out.data, lines, lines, rows);
  return true;
}

}  // namespace ksscan::impl::host
