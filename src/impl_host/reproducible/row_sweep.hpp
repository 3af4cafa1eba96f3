// The Sweep of ReproducibleTiles for one line at a time.
#pragma once

#include <cmath>
#include <cstdint>

#include "../../problem/level_carries.hpp"
#include "../../problem/problem.hpp"
#include "../kernels.hpp"
#include "../simd_problem.hpp"
#include "../streaming.hpp"
#include "../tiling.hpp"
#include "kernels.hpp"

namespace ksscan::impl::host {

// The vector kernels work in the arrays themselves where they can, and else in a buffer.
template <class P>
class RowSweep {
 public:
  using Value = typename P::Acc;

  static constexpr Index lanes = 1;
  static constexpr bool reads_an_array = Addressable<decltype(P::source.memory)>;
  static constexpr int step_level = Piece<Value>::level;
  static constexpr int tile_level = step_level;

  RowSweep(const P& problem, [[maybe_unused]] Streaming streaming) : problem_(problem) {
    if constexpr (has_simd<P>) {
      const auto find = [](const Layout& layout) {
        if (std::abs(layout.step) != 1) return Conversions{};
        return find_conversions(element_for<In>(), element_for<Value>(), element_for<Out>(),
                                layout.step < 0);
      };
      widen_ = find(problem.source.memory.layout).widen;
      narrow_ = find(problem.sink.memory.layout).narrow;
      const Index bytes = problem.shape.lines * problem.shape.length * Index{sizeof(Out)};
      const void* const in = problem.source.memory.data;
      streams_ = streams(streaming, in == problem.sink.memory.data, bytes);
    }
  }

  static bool available() { return find_kernels<Value>().scan != nullptr; }

  Value seed(const Tile& step) const { return problem_.seed(step.line); }

  Value total(const Tile& step) const {
    const ThreadBuffer<Value, Piece<Value>::full> buffer;
    return kernels_.total(load(step, buffer));
  }

  Value scan(const Tile& step, const bracketing::LevelCarries<Value>& level_carries, Value seed,
             const Tile& ahead) const {
    const ThreadBuffer<Value, Piece<Value>::full> buffer;
    const Value before = level_carries.last(seed);
    Value offsets[bracketing::max_levels];
    Piece<Value> piece{.in = load(step, buffer),
                       .out = buffer,
                       .count = step.end - step.begin,
                       .offsets = offsets,
                       .exclusive = narrow_ != nullptr && problem_.sink.exclusive,
                       .last = before,
                       .in_ahead = {reinterpret_cast<std::uintptr_t>(&buffer[0])},
                       .out_ahead = {reinterpret_cast<std::uintptr_t>(&buffer[0])}};
    const auto add = [&](Value offset) {
      if (offset != 0 || !std::signbit(offset)) offsets[piece.levels++] = offset;
    };
    for (int level = step_level; level < level_carries.levels(); ++level)
      add(level_carries.offsets()[level]);
    add(seed);

    if constexpr (has_simd<P>) {
      const auto& in = problem_.source.memory;
      const auto& out = problem_.sink.memory;
      if constexpr (OneOf<Out, Value>) {
        if (out.layout.step == 1) {
          piece.out = out.data + offset(out, step);
          piece.streams = streams_ && reinterpret_cast<std::uintptr_t>(piece.out) % 64 == 0;
        }
      }
      // A piece in the buffer has been read already, and is written only after the kernel.
      if (widen_ != nullptr) {
        piece.in_ahead = ahead.lines > 0
                             ? ahead_of(in, ahead, 0)
                             : ahead_of(in, step, piece.in == buffer ? piece.count : lead);
      }
      if (narrow_ != nullptr && !piece.streams)
        piece.out_ahead = ahead_of(out, step, piece.out == buffer ? 0 : lead);
    }
    const Value total = kernels_.scan(piece);
    if (piece.out == buffer) store(step, before, buffer);
    if (step.end == problem_.shape.length && problem_.sink.wants_total()) {
      problem_.finish(step.line, piece.last);
    }
    return total;
  }

  void end_tile() const {
    if (streams_) kernels_.end_streams();
  }

 private:
  using In = typename P::In;
  using Out = typename P::Out;

  static constexpr Index lead = 2048 / sizeof(Value);  // of prefetches in an array, in elements

  template <class Memory>
  Index offset(const Memory& memory, const Tile& step) const {
    return offset_of(problem_.shape, memory.layout, step.line) + step.begin * memory.layout.step;
  }

  template <class T>
  Ahead ahead_of(const Array<T>& array, const Tile& step, Index distance) const {
    const Index pitch = array.layout.step * Index{sizeof(T)};
    const Index bytes = offset(array, step) * Index{sizeof(T)} + distance * pitch;
    return {reinterpret_cast<std::uintptr_t>(array.data) + bytes, pitch};
  }

  template <class T>
  T* lowest(const Array<T>& array, const Tile& step) const {
    return array.data + offset(array, step) -
           (array.layout.step < 0 ? step.end - step.begin - 1 : 0);
  }

  const Value* load(const Tile& step, Value* buffer) const {
    const auto& memory = problem_.source.memory;
    const Index count = step.end - step.begin;
    if constexpr (has_simd<P>) {
      if constexpr (OneOf<In, Value>) {
        if (memory.layout.step == 1) return lowest(memory, step);
      }
      if (widen_ != nullptr) {
        widen_(lowest(memory, step), buffer, count);
        return buffer;
      }
    }
    const Index first = offset(memory, step);
    for (Index k = 0; k < count; ++k) {
      buffer[k] =
          problem_.source.decode(memory.load(first + k * memory.layout.step), step.begin + k);
    }
    return buffer;
  }

  // `results` are ready for `narrow_` if there is one, and else inclusive.
  void store(const Tile& step, Value before, const Value* results) const {
    const auto& memory = problem_.sink.memory;
    const Index count = step.end - step.begin;
    if constexpr (has_simd<P>) {
      if (narrow_ != nullptr) return narrow_(results, lowest(memory, step), count);
    }
    const Index first = offset(memory, step);
    for (Index k = 0; k < count; before = results[k++]) {
      memory.store(first + k * memory.layout.step,
                   problem_.sink.encode(before, results[k], step.begin + k));
    }
  }

  const P& problem_;
  ReproducibleKernels<Value> kernels_ = find_kernels<Value>();
  Conversion widen_ = nullptr;
  Conversion narrow_ = nullptr;
  bool streams_ = false;
};

}  // namespace ksscan::impl::host
