// One thread's items of a tile in shared memory, which it reads and writes in batches.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "../problem/shortcuts.hpp"
#include "tiling.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// The items of a source's second array, or Absent.
template <class P>
constexpr auto factor_type() {
  if constexpr (LoadsFactors<decltype(P::source)>) {
    return std::type_identity<typename decltype(P::source.factors)::Item>{};
  } else {
    return std::type_identity<Absent>{};
  }
}

template <class P>
using factor_t = typename decltype(factor_type<P>())::type;

// Slot 0 of each of a tile's arrays. `out` may be `in`.
template <class P>
struct TileSlots {
  const typename P::In* in;
  const factor_t<P>* factors;
  typename P::Out* out;
};

// The results before and after an element.
template <class Running>
struct Step {
  Running before;
  Running after;
};

// Whether a thread has the registers for several elements at once.
template <class P>
inline constexpr bool has_small_items =
    sizeof(typename P::In) <= 16 && sizeof(typename P::Acc) <= 32;

template <class P, int batch_items = has_small_items<P> ? 8 : 1>
class ThreadItems {
 public:
  using Acc = typename P::Acc;
  using In = typename P::In;
  using Out = typename P::Out;
  using Factor = factor_t<P>;
  using Running = std::conditional_t<has_final_results<P>, serial_t<Acc>, Acc>;

  static constexpr int batch = batch_items;

  // Whether the tile's carry is added to each result separately. If the running sum started from a
  // large carry, small floats would be rounded away one by one.
  static constexpr bool keeps_base = requires { Carry<typename P::Op, Acc>::neutral(); };

  // What a thread scans on from. If `keeps_base`, a result is op(base, running).
  struct Start {
    Acc base;
    Running running;
  };

  // `prefix` covers the earlier rows of the tile and `carry` the earlier tiles. Without either,
  // `running` has no meaning.
  __device__ __forceinline__ static Start start([[maybe_unused]] const typename P::Op& op,
                                                bool has_carry, const Acc& carry, bool has_prefix,
                                                const Acc& prefix) {
    if constexpr (keeps_base) {
      const Acc none = Carry<typename P::Op, Acc>::neutral();
      return {has_carry ? carry : none, has_prefix ? prefix : none};
    } else {
      return joined(op, has_carry, carry, has_prefix, prefix);
    }
  }

  // The same with the carry in `running`.
  __device__ __forceinline__ static Start joined(const typename P::Op& op, bool has_carry,
                                                 const Acc& carry, bool has_prefix,
                                                 const Acc& prefix) {
    Start from{carry, convert<Running>(prefix)};
    if (has_carry) from.running = convert<Running>(has_prefix ? combine(op, carry, prefix) : carry);
    return from;
  }

  // The items from slot `first` on, `pitch` apart.
  __device__ __forceinline__ ThreadItems(const P& problem, const TileSlots<P>& slots, int first,
                                         int pitch)
      : problem_(problem), slots_(slots), first_(first), pitch_(pitch) {}

  // The items of a column from `row` on, counted in the order of the scan among the tile's `rows`.
  __device__ __forceinline__ ThreadItems(const P& problem, const TileSlots<P>& slots,
                                         const Tiling& tiling, int rows, int row, int column)
      : ThreadItems(
            problem, slots,
            (tiling.backwards ? rows - 1 - row : row) * tiling.pitch + tiling.slot_of(column),
            tiling.backwards ? -tiling.pitch : tiling.pitch) {}

  template <class Position>
  __device__ __forceinline__ Acc decode(int k, const Position& at) const {
    if constexpr (OneOf<Factor, Absent>) return problem_.source.decode(slots_.in[slot(k)], at);
    else return problem_.source.decode(slots_.in[slot(k)], at, slots_.factors[slot(k)]);
  }

  // The fold of the batch from item k on.
  template <int direction, class Position>
  __device__ __forceinline__ Acc fold(int k, const Position& at) const {
    Batch from = read<direction>(k);
    Acc total = placeholder<Acc>();
    if (try_fold<batch>(problem_.op, [&](int j) { return decode(from, j, at + j); }, total))
      return total;
    total = decode(k, at);
#pragma unroll 1
    for (int j = 1; j < batch; ++j) total = combine(problem_.op, total, decode(k + j, at + j));
    return total;
  }

  // Writes the output of item k. `advance(element)` returns its Step.
  template <class Position, class Advance>
  __device__ __forceinline__ void scan_one(int k, const Position& at,
                                           const Advance& advance) const {
    const auto [before, after] = advance(decode(k, at));
    write(k, problem_.sink.encode(convert<Acc>(before), convert<Acc>(after), at));
  }

  // The same for the batch from item k on, with advance(j, element) for the jth.
  template <int direction, class Position, class Advance>
  __device__ __forceinline__ void scan_batch(int k, const Position& at,
                                             const Advance& advance) const {
    const auto& sink = problem_.sink;
    Batch from = read<direction>(k);
    Uninitialized<Out, batch> outputs;
    [[maybe_unused]] Uninitialized<Running, batch> results;
#pragma unroll
    for (int j = 0; j < batch; ++j) {
      const auto [before, after] = advance(j, decode(from, j, at + j));
      if constexpr (FinishesSegments<decltype(P::sink)>) {
        results[j] = after;
        outputs[j] = sink.output(convert<Acc>(before), convert<Acc>(after), at + j);
      } else {
        outputs[j] = sink.encode(convert<Acc>(before), convert<Acc>(after), at + j);
      }
    }
    write<direction>(k, outputs);
    if constexpr (FinishesSegments<decltype(P::sink)>) finish_segments(at, results);
  }

  __device__ __forceinline__ void write(int k, const Out& item) const {
    slots_.out[slot(k)] = item;
  }

  // Calls use(direction) with a compile-time constant: 1 or -1 if the first `count` items are whole
  // words that run up or down through memory, and else 0.
  template <class Use>
  __device__ __forceinline__ void with_direction([[maybe_unused]] int count, const Use& use) const {
    if constexpr (word_items > 1) {
      const int edge = first_ + (pitch_ < 0 ? 1 : 0);
      auto addresses = reinterpret_cast<std::uintptr_t>(slots_.in + edge);
      if constexpr (in_words<Factor>)
        addresses |= reinterpret_cast<std::uintptr_t>(slots_.factors + edge);
      const bool whole = addresses % 4 == 0 && count % word_items == 0;
      if (whole && pitch_ == 1) return use(std::integral_constant<int, 1>());
      if (whole && pitch_ == -1) return use(std::integral_constant<int, -1>());
    }
    use(std::integral_constant<int, 0>());
  }

 private:
  // Items smaller than 32 bits are read and written a word at a time where they are whole words.
  // Otherwise most instructions would compute addresses.
  template <class T>
  static constexpr bool in_words =
      (Number<T> || OneOf<T, BoolByte>) && sizeof(T) == sizeof(In) && sizeof(T) < 4;
  static constexpr int word_items = in_words<In> && in_words<Out> && batch > 1 ? 4 / sizeof(In) : 1;

  struct Batch {
    Uninitialized<In, batch> items;
    Uninitialized<Factor, batch> factors;
  };

  template <class Position>
  __device__ __forceinline__ Acc decode(Batch& from, int j, const Position& at) const {
    if constexpr (OneOf<Factor, Absent>) return problem_.source.decode(from.items[j], at);
    else return problem_.source.decode(from.items[j], at, from.factors[j]);
  }

  // The batch from item k on.
  template <int direction>
  __device__ __forceinline__ Batch read(int k) const {
    Batch result;
    read_to<direction>(result.items, slots_.in, k);
    if constexpr (!OneOf<Factor, Absent>) {
      read_to<in_words<Factor> ? direction : 0>(result.factors, slots_.factors, k);
    }
    return result;
  }

  template <int direction>
  __device__ __forceinline__ void write(int k, Uninitialized<Out, batch>& items) const {
#pragma unroll
    for (int j = 0; j < batch; j += direction == 0 ? 1 : word_items) {
      if constexpr (direction == 0) {
        write(k + j, items[j]);
      } else {
        struct alignas(4) {
          Out item[word_items];
        } word;
#pragma unroll
        for (int w = 0; w < word_items; ++w)
          word.item[direction > 0 ? w : word_items - 1 - w] = items[j + w];
        *reinterpret_cast<decltype(word)*>(slots_.out + word_slot<direction>(k + j)) = word;
      }
    }
  }

  // Some lane ends a segment at nearly every element, but none ends many. So this loop takes fewer
  // turns than one over the elements.
  template <class Position>
  __device__ __forceinline__ void finish_segments(const Position& at,
                                                  Uninitialized<Running, batch>& results) const {
    std::uint32_t ends = problem_.sink.ends(at) % (1U << batch);
    if (ends == 0 || problem_.sink.template try_finish_segments<batch>(
                         at, ends, [&](int j) { return convert<Acc>(results[j]); }))
      return;
#pragma unroll 1
    for (; ends != 0; ends &= ends - 1) {
      const int last = static_cast<int>(__ffs(static_cast<int>(ends))) - 1;
      Running result = results[0];  // a dynamic index would move them out of registers
#pragma unroll
      for (int j = 1; j < batch; ++j) result = j == last ? results[j] : result;
      problem_.sink.finish_segment(convert<Acc>(result), at + last);
    }
  }

  __device__ __forceinline__ int slot(int k) const { return first_ + k * pitch_; }

  template <int direction>
  __device__ __forceinline__ int word_slot(int k) const {
    return direction > 0 ? first_ + k : first_ - k - (word_items - 1);
  }

  template <int direction, class T>
  __device__ __forceinline__ void read_to(Uninitialized<T, batch>& items, const T* from,
                                          int k) const {
#pragma unroll
    for (int j = 0; j < batch; j += direction == 0 ? 1 : word_items) {
      if constexpr (direction == 0) {
        items[j] = from[slot(k + j)];
      } else {
        const auto word =
            *reinterpret_cast<const std::uint32_t*>(from + word_slot<direction>(k + j));
#pragma unroll
        for (int w = 0; w < word_items; ++w) {
          const int shift = (direction > 0 ? w : word_items - 1 - w) * 32 / word_items;
          items[j + w] = impl::bit_cast<T>(static_cast<unsigned_t<sizeof(T)>>(word >> shift));
        }
      }
    }
  }

  const P& problem_;
  TileSlots<P> slots_;
  int first_;
  int pitch_;
};

}  // namespace ksscan::impl::gpu
