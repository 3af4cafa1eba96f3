// One thread's share of a staged tile: consecutive rows of one column, which may cross from one
// line into the next.
#pragma once

#include <Kokkos_Core.hpp>

#include "../core/problem.hpp"
#include "../core/segmented.hpp"
#include "block_scan.hpp"
#include "tiling.hpp"

namespace ksscan::impl::gpu {

template <class P, int full_items>
class Strand {
 public:
  using Acc = typename P::Acc;
  using In = typename P::In;
  using Out = typename P::Out;
  using Op = typename P::Op;

  __device__ __forceinline__ Strand(const P& problem, const Tiling& tiling, const Tile& tile,
                                    Seat seat)
      : problem_(problem),
        tiling_(tiling),
        tile_(tile),
        seat_(seat),
        row_(seat.group * tiling.items.value()) {
    const bool seated = seat.column < tile.columns && seat.group < tiling.groups;
    count_ = seated ? Kokkos::min(tiling.items.value(), tile.rows() - row_) : 0;
    const int width = tiling.width.value();
    slot_ = (tiling.backwards ? tile.rows() - 1 - row_ : row_) * width + seat.column;
    pitch_ = tiling.backwards ? -width : width;
  }

  __device__ __forceinline__ bool empty() const { return count_ <= 0; }

  // The fold of the rows in the strand's last line, with the seed if that line starts here. It
  // runs from the end, where all threads are in step and so meet no bank conflict.
  __device__ __forceinline__ Flagged<Acc> total(const In* in) const {
    if constexpr (bundle > 1) {
      if (in_bundles(in)) return {total_of_bundles(in), 0};
    }
    const int last = count_ - 1;
    const int line_start = last - tiling_.span.remainder(row_ + last);
    const Index first_index = tile_.first - line_start;
    const bool head = line_start >= 0 && tile_.first == 0;
    const auto operand = [&](int k) {
      return problem_.source.decode(in[slot_ + k * pitch_], first_index + k);
    };

    Acc value = operand(last);
    const int stop = Kokkos::max(line_start, 0);
#pragma unroll batch
    for (int k = last - 1; k >= stop; --k) value = combine(problem_.op, operand(k), value);
    if (head && problem_.seeded()) value = combine(problem_.op, problem_.seed(line(last)), value);
    return {value, head};
  }

  // Writes the outputs; `out` may be `in`. `prefix` covers the earlier groups of the tile and
  // `carry` the earlier tiles, where there are any.
  __device__ __forceinline__ void scan(const In* in, Out* out, const Acc& prefix,
                                       const Acc& carry) const {
    Cursor cursor = start(prefix, carry);
    const bool last_of_line = index(count_ - 1) == tiling_.length - 1;
    const bool line_by_line = (problem_.source.seeds_vary() || problem_.sink.wants_total()) &&
                              (cursor.next_head < count_ || last_of_line);
    int k = 0;
    if constexpr (bundle > 1) {
      if (!line_by_line && in_bundles(in)) return scan_bundles(cursor, in, out);
    }
    if constexpr (batch > 1) {
      if (!line_by_line && tile_.part == 0) k = scan_batches<true>(cursor, in, out);
      if (!line_by_line && tile_.part > 0) k = scan_batches<false>(cursor, in, out);
    }
#pragma unroll 1
    for (; k < count_; ++k) {
      const Acc seed = k == cursor.next_head ? problem_.seed(line(k)) : cursor.running;
      out[slot_ + k * pitch_] = step<true>(cursor, k, in[slot_ + k * pitch_], seed);
      if (line_by_line && index(k) == tiling_.length - 1) {
        problem_.finish(line(k), cursor.result(problem_.op, cursor.running));
      }
    }
  }

 private:
  static constexpr int batch = sizeof(Acc) <= 16 ? 8 : 1;

  // Items smaller than a word would spend most of their time on addresses, so they go in bundles.
  static constexpr int bundle =
      Tame<Op, Acc> && Number<In> && Number<Out> && sizeof(In) == sizeof(Out) && sizeof(In) < 4
          ? 4 / sizeof(In)
          : 1;

  template <class T>
  struct alignas(4) Bundle {
    T item[bundle];
  };

  // Small floats that are added one by one to a large carry would be lost, so such sums keep the
  // carry apart, as a base for each result.
  static constexpr bool keeps_base = !OneOf<carry_t<Op, Acc>, Acc>;

  struct Cursor {
    Acc base;
    Acc running;
    int next_head;      // the row of the strand at which the next line starts
    Index first_index;  // along the line, of row 0

    __device__ __forceinline__ Acc result([[maybe_unused]] const Op& op, const Acc& local) const {
      if constexpr (keeps_base)
        return combine(op, base, local);
      else
        return local;
    }
  };

  __device__ __forceinline__ Cursor start(const Acc& prefix, const Acc& carry) const {
    const Index first = index(0);
    const int to_head = tiling_.split() ? count_ : tile_.span - static_cast<int>(first);
    Cursor cursor{carry, prefix, first == 0 ? 0 : to_head, first};
    if constexpr (keeps_base) {
      if (tile_.part == 0) cursor.base = Carry<Op, Acc>::nothing();
      if (seat_.group == 0) cursor.running = Carry<Op, Acc>::nothing();
    } else if (tile_.part > 0) {
      cursor.running = seat_.group == 0 ? carry : combine(problem_.op, carry, prefix);
    }
    return cursor;
  }

  // Whether the strand is whole words in the middle of a line.
  __device__ __forceinline__ bool in_bundles(const In* in) const {
    return tile_.part > 0 && pitch_ == 1 && count_ == full_items &&
           reinterpret_cast<std::uintptr_t>(in) % sizeof(Bundle<In>) == 0;
  }

  __device__ __forceinline__ Acc total_of_bundles(const In* in) const {
    const auto* const bundles = reinterpret_cast<const Bundle<In>*>(in + slot_);
    const Index first = tile_.first + row_;
    Acc value = neutral<Op, Acc>();
#pragma unroll
    for (int k = 0; k < full_items; k += bundle) {
      const Bundle<In> items = bundles[k / bundle];
      Acc sum = problem_.source.decode(items.item[0], first + k);
#pragma unroll
      for (int j = 1; j < bundle; ++j) {
        sum = combine(problem_.op, sum, problem_.source.decode(items.item[j], first + k + j));
      }
      value = combine(problem_.op, value, sum);
    }
    return value;
  }

  __device__ __forceinline__ void scan_bundles(Cursor& cursor, const In* in, Out* out) const {
    constexpr int count = full_items / bundle;
    constexpr int ahead = count % 11 == 0 ? 11 : count % 3 == 0 ? 3 : 1;
#pragma unroll 1
    for (int k = 0; k < count; k += ahead) {
      Bundle<In> items[ahead];
#pragma unroll
      for (int b = 0; b < ahead; ++b)
        items[b] = reinterpret_cast<const Bundle<In>*>(in + slot_)[k + b];
#pragma unroll
      for (int b = 0; b < ahead; ++b) {
        Bundle<Out> results;
#pragma unroll
        for (int j = 0; j < bundle; ++j) {
          results.item[j] =
              step<false>(cursor, (k + b) * bundle + j, items[b].item[j], cursor.running);
        }
        reinterpret_cast<Bundle<Out>*>(out + slot_)[k + b] = results;
      }
    }
  }

  // The bulk of the work, where all lines have the same seed. Returns the rows done.
  template <bool heads>
  __device__ __forceinline__ int scan_batches(Cursor& cursor, const In* in, Out* out) const {
    const Acc seed = heads ? problem_.seed(tile_.line) : cursor.running;
    int k = 0;
#pragma unroll 1
    for (; k + batch <= count_; k += batch) {
      Raw<In, batch> items;
#pragma unroll
      for (int j = 0; j < batch; ++j) items[j] = in[slot_ + (k + j) * pitch_];
#pragma unroll
      for (int j = 0; j < batch; ++j) {
        out[slot_ + (k + j) * pitch_] = step<heads>(cursor, k + j, items[j], seed);
      }
    }
    return k;
  }

  template <bool heads>
  __device__ __forceinline__ Out step(Cursor& cursor, int k, const In& item,
                                      const Acc& seed) const {
    const Op& op = problem_.op;
    const bool head = heads && k == cursor.next_head;
    if (head) {
      cursor.next_head += tiling_.span.value();
      cursor.first_index = -k;
    }
    const Index i = cursor.first_index + k;
    const Acc x = problem_.source.decode(item, i);
    const Acc before = head ? seed : cursor.running;
    cursor.running = head && !problem_.seeded() ? x : combine(op, before, x);
    return problem_.sink.encode(cursor.result(op, before), cursor.result(op, cursor.running), i);
  }

  __device__ __forceinline__ Index index(int k) const {
    return tile_.first + tiling_.span.remainder(row_ + k);
  }

  __device__ __forceinline__ Index line(int k) const {
    const int strip = tiling_.span.quotient(row_ + k);
    const int in_memory = tiling_.backwards ? tile_.strips - 1 - strip : strip;
    return tile_.line + in_memory * tiling_.width.value() + seat_.column;
  }

  const P& problem_;
  const Tiling& tiling_;
  const Tile& tile_;
  Seat seat_;
  int row_;  // its first, counted in the order of the scan
  int count_;
  int slot_;
  int pitch_;
};

}  // namespace ksscan::impl::gpu
