// One thread's items of a tile in shared memory, which it reads and writes in batches.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>

#include "../problem/offsets.hpp"
#include "../problem/shortcuts.hpp"
#include "tile_heads.hpp"
#include "tiling.hpp"
#include "vendor.hpp"

namespace ksscan::impl::gpu {

// The items of a source's second array, or Absent.
template <class P, class Factors = decltype(impl::factors_of(std::declval<P>().source))>
using factor_t = typename std::conditional_t<Addressable<Factors>, Factors, Array<Absent>>::Item;

// Slot 0 of each of a tile's arrays. `out` may be `in`.
template <class P>
struct TileSlots {
  const typename P::In* in;
  const factor_t<P>* factors;
  typename P::Out* out;
  std::conditional_t<is_flagged<typename P::Acc>, TileHeads<P>, Absent> heads;
};

// Whether a thread has the registers for several elements at once.
template <class P>
inline constexpr bool has_small_items =
    sizeof(typename P::In) <= 16 && sizeof(typename P::Acc) <= 32;

// What the code for a thread's items may assume of their distance in shared memory. Each case that
// it tells apart is a copy of its loops. A unit pitch also means a Shape of one batch axis.
enum class Pitch : unsigned char { any, often_unit, unit };

// `most_items` is a thread's share of a full tile.
template <class P, int batch_items = 1, Pitch pitch = Pitch::any, int most_items = 0>
class ThreadItems {
 public:
  using Acc = typename P::Acc;
  using In = typename P::In;
  using Out = typename P::Out;
  using Factor = factor_t<P>;
  using Running = std::conditional_t<has_final_results<P>, serial_t<Acc>, Acc>;

  static constexpr int batch = batch_items;

  // The items from slot `first` on, `step` apart.
  __device__ __forceinline__ ThreadItems(const P& problem, const TileSlots<P>& slots, int first,
                                         int step)
      : problem_(problem), slots_(slots), first_(first), pitch_(step) {}

  // The items of a column from `row` on, counted in the order of the scan among the tile's `rows`.
  __device__ __forceinline__ ThreadItems(const P& problem, const TileSlots<P>& slots,
                                         const Tiling& tiling, int rows, int row, int column)
      : ThreadItems(problem, slots, tiling.backwards ? rows - 1 - row : row,
                    tiling.backwards ? -1 : 1) {
    if constexpr (pitch == Pitch::unit) return;
    first_ = first_ * tiling.pitch + tiling.slot_of(column);
    pitch_ *= tiling.pitch;
  }

  __device__ __forceinline__ auto position(Index line, Index i) const {
    if constexpr (is_flagged<Acc>) return slots_.heads.position(line, i);
    else return problem_.source.position(line, i);
  }

  __device__ __forceinline__ Acc decode(int k, const auto& at) const {
    return decode(slots_.in, slots_.factors, slot(k), at);
  }

  // The fold of the batch from item k on.
  template <int direction, class Position>
  __device__ __forceinline__ Acc fold(int k, const Position& at) const {
    Batch from = read<direction>(k);
    Acc total = placeholder<Acc>();
    if (try_fold<batch>(
            problem_.op, [&](int j) { return decode(from.items, from.factors, j, at + j); }, total))
      return total;
    total = decode(k, at);
#pragma unroll 1
    for (int j = 1; j < batch; ++j) total = combine(problem_.op, total, decode(k + j, at + j));
    return total;
  }

  // Writes the output of item k. `advance(element)` returns the results before and after it.
  __device__ __forceinline__ void scan_one(int k, const auto& at, const auto& advance) const {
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
    [[maybe_unused]] Uninitialized<Running, batch> befores, results;
#pragma unroll
    for (int j = 0; j < batch; ++j) {
      const auto [before, after] = advance(j, decode(from.items, from.factors, j, at + j));
      if constexpr (TestsOffsets<P>) {
        befores[j] = before;
        results[j] = after;
        outputs[j] = sink.output(convert<Acc>(before), convert<Acc>(after), at + j);
      } else {
        outputs[j] = sink.encode(convert<Acc>(before), convert<Acc>(after), at + j);
      }
    }
    write<direction>(k, outputs);
    if constexpr (TestsOffsets<P>) sink.template test_steps<batch>(befores, results, at);
  }

  __device__ __forceinline__ void write(int k, const Out& item) const {
    slots_.out[slot(k)] = item;
  }

  // Where the next tile's loads are in flight to registers, a wait for this load is one for them
  // too. The shuffle changes nothing, but keeps that wait out of scans with a common seed.
  __device__ __forceinline__ Acc seed(Index line) const {
    constexpr bool overlaps =
        pitch == Pitch::unit || (!vendor::stages_asynchronously && Number<Acc>);
    if (!overlaps || !problem_.source.seeds_vary()) return problem_.seed(line);
    const Acc own =
        pitch == Pitch::unit ? problem_.source.seed(Shape{0, 0, 1}, line) : problem_.seed(line);
    return vendor::shuffle_from(vendor::active_lanes(), own, lane_index());
  }

  __device__ __forceinline__ void finish(Index line, const Running& result) const {
    if constexpr (pitch != Pitch::unit) problem_.finish(line, convert<Acc>(result));
    else problem_.sink.finish(Shape{0, 0, 1}, line, seed(line), convert<Acc>(result));
  }

  // Calls use(direction, count) with a compile-time direction: 1 or -1 if the `count` items are
  // whole words that run up or down through memory, and else 0. With a unit pitch they must also be
  // a full share, whose count is then a constant.
  __device__ __forceinline__ void with_direction(int count, const auto& use) const {
    if constexpr (pitch == Pitch::unit || word_items > 1) {
      const int edge = first_ + (pitch_ < 0 ? 1 : 0);
      auto addresses = reinterpret_cast<std::uintptr_t>(slots_.in + edge);
      if constexpr (in_words<Factor>)
        addresses |= reinterpret_cast<std::uintptr_t>(slots_.factors + edge);
      const int wanted = pitch == Pitch::unit ? most_items : count - count % word_items;
      const bool whole = (word_items == 1 || addresses % 4 == 0) && count == wanted;
      if (whole && pitch_ == 1) return use(std::integral_constant<int, 1>(), wanted);
      if (whole && pitch_ == -1) return use(std::integral_constant<int, -1>(), wanted);
    }
    use(std::integral_constant<int, 0>(), count);
  }

 private:
  // Items smaller than 32 bits are read and written a word at a time where they are whole words.
  // Otherwise most instructions would compute addresses.
  template <class T>
  static constexpr bool in_words =
      (Number<T> || OneOf<T, BoolByte>) && sizeof(T) == sizeof(In) && sizeof(T) < 4;
  static constexpr int word_items = in_words<In> && in_words<Out> && pitch != Pitch::any &&
                                            batch > 1
                                        ? 4 / sizeof(In)
                                        : 1;

  struct Batch {
    Uninitialized<In, batch> items;
    Uninitialized<Factor, batch> factors;
  };

  __device__ __forceinline__ Acc decode(auto& in, auto& factors, int j, const auto& at) const {
    if constexpr (OneOf<Factor, Absent>) return problem_.source.decode(in[j], at);
    else return problem_.source.decode(in[j], at, factors[j]);
  }

  // The batch from item k on.
  template <int direction>
  __device__ __forceinline__ Batch read(int k) const {
    Batch result;
    read_to<direction>(result.items, slots_.in, k);
    if constexpr (!OneOf<Factor, Absent>)
      read_to<in_words<Factor> || word_items == 1 ? direction : 0>(result.factors, slots_.factors,
                                                                   k);
    return result;
  }

  template <int direction>
  __device__ __forceinline__ void write(int k, Uninitialized<Out, batch>& items) const {
#pragma unroll
    for (int j = 0; j < batch; j += direction == 0 ? 1 : word_items) {
      if constexpr (direction == 0 || word_items == 1) {
        slots_.out[slot<direction>(k + j)] = items[j];
      } else {
        struct alignas(4) {
          Out item[word_items];
        } word;
#pragma unroll
        for (int w = 0; w < word_items; ++w)
          word.item[direction > 0 ? w : word_items - 1 - w] = items[j + w];
        *reinterpret_cast<decltype(word)*>(slots_.out + slot<direction>(k + j)) = word;
      }
    }
  }

  // Of item k, or with a direction the lowest of its word.
  template <int direction = 0>
  __device__ __forceinline__ int slot(int k) const {
    if constexpr (direction == 0) return first_ + k * pitch_;
    else return direction > 0 ? first_ + k : first_ - k - (word_items - 1);
  }

  template <int direction, class T>
  __device__ __forceinline__ void read_to(Uninitialized<T, batch>& items, const T* from,
                                          int k) const {
#pragma unroll
    for (int j = 0; j < batch; j += direction == 0 ? 1 : word_items) {
      if constexpr (direction == 0 || word_items == 1) {
        items[j] = from[slot<direction>(k + j)];
      } else {
        const auto word = *reinterpret_cast<const std::uint32_t*>(from + slot<direction>(k + j));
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
