// The serial reduction and scan of one thread's items: consecutive rows of one column of a tile in
// shared memory. They may span several short lines.
#pragma once

#include <Kokkos_Core.hpp>

#include "../problem/problem.hpp"
#include "../problem/segmented.hpp"
#include "block_scan.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

template <class P>
class ThreadScan {
 public:
  using Acc = typename P::Acc;
  using In = typename P::In;
  using Out = typename P::Out;
  using Op = typename P::Op;

  __device__ __forceinline__ ThreadScan(const P& problem, const Tiling& tiling, const Tile& tile,
                                        ThreadCoord coord)
      : problem_(problem),
        tiling_(tiling),
        tile_(tile),
        coord_(coord),
        row_(coord.group * tiling.items.value()) {
    const bool active = coord.column < tile.columns && coord.group < tiling.groups;
    count_ = active ? Kokkos::min(tiling.items.value(), tile.rows() - row_) : 0;
    const int width = tiling.width.value();
    slot_ = (tiling.backwards ? tile.rows() - 1 - row_ : row_) * width + coord.column;
    pitch_ = tiling.backwards ? -width : width;
  }

  __device__ __forceinline__ bool empty() const { return count_ <= 0; }

  // Reduces the thread's rows from the last line start on, and flags whether there is one. It runs
  // from the last row backwards, so that all threads stay an odd number of words apart and have no
  // bank conflicts.
  __device__ __forceinline__ Flagged<Acc> total(const In* in) const {
    const int line_start = count_ - 1 - tiling_.span.remainder(row_ + count_ - 1);
    const Index first_index = tile_.first - line_start;
    const bool head = line_start >= 0 && tile_.first == 0;
    const int stop = Kokkos::max(line_start, 0);

    Acc value = placeholder<Acc>();
    int end = count_;
    const auto prepend = [&](const Acc& earlier, int rows) {
      value = end == count_ ? earlier : combine(problem_.op, earlier, value);
      end -= rows;
    };
    if constexpr (batch > 1) {
      with_direction(in, [&](auto direction) {
#pragma unroll 2
        while (end - batch >= stop) {
          prepend(
              fold(read<decltype(direction)::value>(in, end - batch), first_index + end - batch),
              batch);
        }
      });
    }
#pragma unroll 1
    while (end > stop) {
      prepend(
          problem_.source.decode(in[slot(end - 1)],
                                 problem_.source.position(line(count_ - 1), first_index + end - 1)),
          1);
    }
    if (head && problem_.seeded())
      value = combine(problem_.op, problem_.seed(line(count_ - 1)), value);
    return {value, head};
  }

  // Writes the outputs; `out` may be `in`. `prefix` covers the earlier groups of the tile and
  // `carry` the earlier tiles, where there are any.
  __device__ __forceinline__ void scan(const In* in, Out* out, const Acc& prefix,
                                       const Acc& carry) const {
    Cursor cursor = start(prefix, carry);
    const bool last_of_line = index(count_ - 1) == tiling_.length - 1;
    const bool line_by_line =
        (is_flagged<Acc> || problem_.source.seeds_vary() || problem_.sink.wants_total()) &&
        (cursor.next_head < count_ || last_of_line);
    int k = 0;
    if constexpr (batch > 1) {
      if (!line_by_line) {
        with_direction(in, [&](auto direction) {
          k = tile_.part == 0 ? scan_batches<decltype(direction)::value, true>(cursor, in, out)
                              : scan_batches<decltype(direction)::value, false>(cursor, in, out);
        });
      }
    }
#pragma unroll 1
    for (; k < count_; ++k) {
      const Acc seed = k == cursor.next_head ? problem_.seed(line(k)) : cursor.running;
      out[slot(k)] =
          step<true>(cursor, k, problem_.source.position(line(k), index(k)), in[slot(k)], seed);
      if (line_by_line && index(k) == tiling_.length - 1) {
        problem_.finish(line(k), cursor.result(problem_.op, cursor.running));
      }
    }
  }

 private:
  static constexpr int batch = sizeof(Acc) <= 16 ? 8 : 1;

  // Items smaller than 32 bits are read and written a word at a time where the thread's rows are
  // whole words. Otherwise most instructions would compute addresses.
  static constexpr int word_items =
      Number<In> && Number<Out> && sizeof(In) == sizeof(Out) && sizeof(In) < 4 ? 4 / sizeof(In) : 1;

  template <int sign>
  using Direction = std::integral_constant<int, sign>;

  // Whether the tile's carry is added to each result separately. If the running sum started from a
  // large carry, small floats would be rounded away one by one.
  static constexpr bool keeps_base = requires { Carry<Op, Acc>::neutral(); };

  struct Cursor {
    Acc base;
    Acc running;
    int next_head;  // the thread's row at which the next line starts

    __device__ __forceinline__ Acc result([[maybe_unused]] const Op& op, const Acc& local) const {
      if constexpr (keeps_base) return combine(op, base, local);
      else return local;
    }
  };

  __device__ __forceinline__ Cursor start(const Acc& prefix, const Acc& carry) const {
    const Index first = index(0);
    const int to_head = tiling_.split() ? count_ : tile_.span - static_cast<int>(first);
    Cursor cursor{carry, prefix, first == 0 ? 0 : to_head};
    if constexpr (keeps_base) {
      if (tile_.part == 0) cursor.base = Carry<Op, Acc>::neutral();
      if (coord_.group == 0) cursor.running = Carry<Op, Acc>::neutral();
    } else if (tile_.part > 0) {
      cursor.running = coord_.group == 0 ? carry : combine(problem_.op, carry, prefix);
    }
    return cursor;
  }

  // Calls use(direction) with a compile-time constant: 1 or -1 if the rows are whole words that run
  // up or down through memory, and else 0.
  template <class Use>
  __device__ __forceinline__ void with_direction([[maybe_unused]] const In* in,
                                                 const Use& use) const {
    if constexpr (word_items > 1) {
      const auto edge = reinterpret_cast<std::uintptr_t>(in + slot_ + (pitch_ < 0 ? 1 : 0));
      const bool whole = edge % 4 == 0 && count_ % word_items == 0;
      if (whole && pitch_ == 1) return use(Direction<1>());
      if (whole && pitch_ == -1) return use(Direction<-1>());
    }
    use(Direction<0>());
  }

  template <int direction>
  __device__ __forceinline__ int word_slot(int k) const {
    return direction > 0 ? slot_ + k : slot_ - k - (word_items - 1);
  }

  template <int direction>
  __device__ __forceinline__ Uninitialized<In, batch> read(const In* in, int k) const {
    Uninitialized<In, batch> items;
#pragma unroll
    for (int j = 0; j < batch; j += direction == 0 ? 1 : word_items) {
      if constexpr (direction == 0) {
        items[j] = in[slot(k + j)];
      } else {
        const auto word = *reinterpret_cast<const std::uint32_t*>(in + word_slot<direction>(k + j));
#pragma unroll
        for (int w = 0; w < word_items; ++w) {
          const int shift = (direction > 0 ? w : word_items - 1 - w) * 32 / word_items;
          const auto bits = static_cast<unsigned_t<sizeof(In)>>(word >> shift);
          items[j + w] = impl::bit_cast<In>(bits);
        }
      }
    }
    return items;
  }

  template <int direction>
  __device__ __forceinline__ void write(Out* out, int k, Uninitialized<Out, batch>& items) const {
#pragma unroll
    for (int j = 0; j < batch; j += direction == 0 ? 1 : word_items) {
      if constexpr (direction == 0) {
        out[slot(k + j)] = items[j];
      } else {
        struct alignas(4) {
          Out item[word_items];
        } word;
#pragma unroll
        for (int w = 0; w < word_items; ++w)
          word.item[direction > 0 ? w : word_items - 1 - w] = items[j + w];
        *reinterpret_cast<decltype(word)*>(out + word_slot<direction>(k + j)) = word;
      }
    }
  }

  __device__ __forceinline__ Acc fold(Uninitialized<In, batch> items, Index first) const {
    const auto at = problem_.source.position(line(count_ - 1), first);
    Acc value = problem_.source.decode(items[0], at);
#pragma unroll
    for (int j = 1; j < batch; ++j) {
      value = combine(problem_.op, value, problem_.source.decode(items[j], at + j));
    }
    return value;
  }

  // Scans whole batches of rows, and returns how many rows that was. Requires a seed that all lines
  // share.
  template <int direction, bool heads>
  __device__ __forceinline__ int scan_batches(Cursor& cursor, const In* in, Out* out) const {
    const Acc seed = heads ? problem_.seed(tile_.line) : cursor.running;
    int k = 0;
#pragma unroll 1
    for (; k + batch <= count_; k += batch) {
      const auto at = problem_.source.position(line(0), index(0) + k);
      Uninitialized<In, batch> items = read<direction>(in, k);
      Uninitialized<Out, batch> results;
#pragma unroll
      for (int j = 0; j < batch; ++j)
        results[j] = step<heads>(cursor, k + j, at + j, items[j], seed);
      write<direction>(out, k, results);
    }
    return k;
  }

  template <bool heads, class Position>
  __device__ __forceinline__ Out step(Cursor& cursor, int k, const Position& at, const In& item,
                                      const Acc& seed) const {
    const Op& op = problem_.op;
    const bool head = heads && k == cursor.next_head;
    if (head) cursor.next_head += tiling_.span.value();
    const Acc x = problem_.source.decode(item, at);
    const Acc before = head ? seed : cursor.running;
    cursor.running = head && !problem_.seeded() ? x : combine(op, before, x);
    return problem_.sink.encode(cursor.result(op, before), cursor.result(op, cursor.running), at);
  }

  __device__ __forceinline__ int slot(int k) const { return slot_ + k * pitch_; }

  __device__ __forceinline__ Index index(int k) const {
    return tile_.first + tiling_.span.remainder(row_ + k);
  }

  __device__ __forceinline__ Index line(int k) const {
    const int strip = tiling_.span.quotient(row_ + k);
    const int in_memory = tiling_.backwards ? tile_.strips - 1 - strip : strip;
    return tile_.line + in_memory * tiling_.width.value() + coord_.column;
  }

  const P& problem_;
  const Tiling& tiling_;
  const Tile& tile_;
  ThreadCoord coord_;
  int row_;  // its first, counted in the order of the scan
  int count_;
  int slot_;
  int pitch_;
};

}  // namespace ksscan::impl::gpu
