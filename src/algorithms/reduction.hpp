// Folds each row of a line. Parts of equal work fold their pieces of rows, and a last step joins
// the pieces of each row that lies in several parts.
#pragma once

#include "rows.hpp"

namespace ksscan::impl {

// `init` is Absent, a value, or a View by row. `emit` is a View by row, or takes (row, first index,
// Out).
template <class Acc, class Out, class Op, class Rows, class Load, class Init, class Emit,
          class Owner = ThisFile>
struct ReduceRows {
  using Value = working_t<Op, Acc>;
  using Carry = carry_t<Op, Value>;

  static constexpr bool takes_waves = std::is_trivially_copyable_v<Carry> && sizeof(Carry) <= 32;
  static constexpr int chunk = sizeof(Value) <= 4 ? 7 : 5;  // the values that a lane takes at once

  // The fold of a row so far. `first` is its first index, or -1 if that lies in an earlier part.
  struct Fold {
    Carry value;
    Index first;
  };

  // What a part leaves for the last step.
  struct Record {
    Fold tail;   // of a row that goes on in the next part
    Carry head;  // of a row that began in an earlier part and ends in this one
    Index row;   // that row, or -1
  };

  Rows rows;
  Load load;
  Op op;
  Init init;
  Emit emit;
  Index origin = 0;           // the index of slot 0
  Record* records = nullptr;  // for each share; null if no row is cut
  Scratch counters{};         // if there are any, the first step also joins
  bool joins = false;

  KOKKOS_FUNCTION void operator()(auto lanes) const {
    if (joins) return join(lanes, records[lanes.part].row, 0, lanes.part);
    const auto none = placeholder<Carry>();
    if (records != nullptr && counters.bytes == 0 && lanes.lane() == 0)
      construct(records + lanes.part, {{none, 0}, none, -1});
    constexpr bool may_join = lanes.is_wave && requires { rows.shares; };
    Index cut[2] = {-1, -1};  // the rows of the lane's head and tail
    rows.each(lanes, [&](const RowPiece& own) __attribute__((always_inline)) {
      const Carry value = fold(lanes, own);
      const Index first = own.from == own.first ? own.first : -1;
      if (own.from < own.to) {
        if (own.ends && first >= 0) return finish(own.row, first, value);
        if (records == nullptr) return;  // an offset is bad
        Index share = lanes.part;
        if constexpr (may_join) share = rows.share_of(lanes, own.row, own.from);
        if (own.ends) records[share].head = value, records[share].row = own.row;
        else records[share].tail = {value, first};
        cut[own.ends ? 0 : 1] = own.row;
      } else if (own.row >= 0 && own.ends) {
        if constexpr (!OneOf<Init, Absent>) write(own.row, 0, seed(own.row));
        else if constexpr (HasIdentity<Op, Value>) write(own.row, 0, identity<Op, Value>());
      }
    });
    if constexpr (may_join) join_if_last(lanes, cut[0]);
    if constexpr (may_join) join_if_last(lanes, cut[1]);
  }

 protected:
  // The wave that is the last to record a piece of a row joins them all. That saves a launch, but
  // its fences would cost more if most waves had such a row.
  KOKKOS_FORCEINLINE_FUNCTION void join_if_last(auto lanes, Index own) const {
    if (counters.bytes == 0 || lanes.count(own >= 0) == 0) return;
    const Index row = lanes.fold(Maximum{}, own);
    const Index first = rows.share_of(lanes, row, Kokkos::max<Index>(rows[row], 0));
    const Index last = rows.share_of(lanes, row, rows[row + 1] - 1);
    if (lanes.count(own >= 0 && lanes.arrive(counters, last) == last - first + 1) > 0)
      join(lanes, row, first, last);
  }

  // Finishes the row, if there is one, that ends in share `last` and began no earlier than `first`.
  KOKKOS_FUNCTION void join(auto lanes, Index row, Index first, Index last) const {
    if (row < 0) return;
    if (!joins) Kokkos::memory_fence();
    const auto follow = [&](const Fold& left, const Fold& right) {
      return right.first >= 0 ? right : Fold{combine(op, left.value, right.value), left.first};
    };
    Fold whole{records[last].head, -1};
    for (Index end = last; end > first && whole.first < 0; end -= lanes.size()) {
      const Index share = Kokkos::max(end - lanes.size() + lanes.lane(), first);
      whole = follow(lanes.fold(follow, records[share].tail), whole);
    }
    if (lanes.lane() == 0) finish(row, whole.first, whole.value);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Value decode(const auto& item) {
    return narrow<Value, Extremum<Op>>(item);
  }

  KOKKOS_FORCEINLINE_FUNCTION Value seed([[maybe_unused]] Index row) const {
    if constexpr (is_strided<Init>) return decode(init(row));
    else return decode(init);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(Index row, [[maybe_unused]] Index first,
                                         const Value& result) const {
    if constexpr (is_strided<Emit>) emit(row, narrow<Out, Extremum<Op>>(result));
    else emit(row, origin + first, narrow<Out, Extremum<Op>>(result));
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Index row, Index first, Carry value) const {
    if constexpr (!OneOf<Init, Absent>) value = combine(op, convert<Carry>(seed(row)), value);
    write(row, first, convert<Value>(value));
  }

  // Folds from 1 to `chunk` values. Their loads start together.
  KOKKOS_FORCEINLINE_FUNCTION Value fold_chunk(Index first, int count) const {
    constexpr bool pads = BuiltInNumeric<Op, Value>;
    auto values = placeholder<Kokkos::Array<Value, chunk>>();
    for (int k = 0; k < chunk; ++k) {
      if constexpr (pads) values[k] = neutral<Op, Value>();
      if (k < count) values[k] = decode(load(first + k));
    }
    for (int k = 1; k < chunk; ++k) {
      if (pads || k < count) values[0] = combine(op, values[0], values[k]);
    }
    return values[0];
  }

  // Each lane folds its own row, if all are short. Otherwise a wave cuts the rows into chunks and
  // spreads those over the lanes. A scan folds the chunks of each row, and the row's lane picks up
  // the result.
  KOKKOS_FORCEINLINE_FUNCTION Carry fold(auto lanes, const RowPiece& own) const {
    const auto count = static_cast<int>(own.to - own.from);
    if (lanes.count(count > 4 * chunk) == 0) {
      lanes.prefetch(load, own.from, own.limit);
      Value value = fold_chunk(own.from, count);
      for (int k = chunk; lanes.count(k < count) > 0; k += chunk) {
        if (k < count) value = combine(op, value, fold_chunk(own.from + k, count - k));
      }
      return convert<Carry>(value);
    }
    const int end = lanes.scan(Plus{}, divide_up(count, int{chunk}));
    const int begin = end - divide_up(count, int{chunk});
    const Index base = lanes.from(0, own.from);
    auto total = placeholder<Carry>();
    for (int lowest = 0, chunks = lanes.from(lanes.size() - 1, end); lowest < chunks;
         lowest += lanes.size()) {
      const int item = lowest + lanes.lane();
      const bool exists = item < chunks;
      int owner = 0;
      for (int step = lanes.size() / 2; step > 0; step /= 2)
        owner += lanes.from(owner + step - 1, end) <= item ? step : 0;
      const int earlier = item - lanes.from(owner, begin);
      const int first = lanes.from(owner, static_cast<int>(own.from - base)) + earlier * chunk;
      const int left = lanes.from(owner, count) - earlier * chunk;
      Value value = fold_chunk(base + first, exists ? left : 0);
      value = lanes.scan(op, value, exists ? Kokkos::min(earlier, lanes.lane()) : 0);
      value = lanes.from(Kokkos::clamp(end - 1 - lowest, 0, lanes.size() - 1), value);
      if (begin >= lowest) total = convert<Carry>(value);
      else if (end > lowest) total = combine(op, total, convert<Carry>(value));
    }
    return total;
  }

  // A CPU sums in vectors. It masks the values past the row's end, and so has no branch to
  // mispredict in a short row.
  KOKKOS_FORCEINLINE_FUNCTION Carry fold(Thread thread, const RowPiece& own) const {
    auto total = placeholder<Carry>();
    Index from = own.from;
    if constexpr (Dense<Load> && OneOf<Op, Plus> && std::is_arithmetic_v<Value> &&
                  sizeof(Value) <= 8) {
      thread.prefetch(load, from, own.limit);
      if (own.brief && own.to - from <= 8 && from + 8 <= own.limit)
        return sum<8>(from, static_cast<int>(own.to - from));
      total = neutral<Plus, Carry>();
      for (; own.to - from >= 64; from += 64) {
        for (int k = 0; k < 64; k += 16) thread.prefetch(load, from + k, own.limit);
        total = op(total, sum<64>(from, 64));
      }
      for (; from < own.to && from + 16 <= own.limit; from += 16) {
        thread.prefetch(load, from + 16, own.limit);
        total = op(total, sum<16>(from, static_cast<int>(own.to - from)));
      }
    } else if (from < own.to) {
      total = convert<Carry>(decode(load(from++)));
    }
    for (; from < own.to; ++from) total = combine(op, total, convert<Carry>(decode(load(from))));
    return total;
  }

  // Loads `width` values, and sums the first `count`.
  template <int width>
  KOKKOS_FORCEINLINE_FUNCTION Carry sum(Index first, int count) const {
    using Bits = unsigned_t<sizeof(Value)>;
    const auto zero = impl::bit_cast<Bits>(neutral<Plus, Value>());
    const auto at = [&](int k) {
      const auto mask = static_cast<Bits>(width == 64 ? -1 : (k - count) >> 31);
      const Bits bits = (impl::bit_cast<Bits>(decode(load(first + k))) & mask) | (zero & ~mask);
      return impl::bit_cast<Value>(bits);
    };
    Value sums[4];
    KSSCAN_IMPL_SIMD
    for (int k = 0; k < 4; ++k) sums[k] = op(at(k), at(k + 4));
    for (int j = 8; j < width; j += 8) {
      KSSCAN_IMPL_SIMD
      for (int k = 0; k < 4; ++k) sums[k] = op(sums[k], op(at(j + k), at(j + k + 4)));
    }
    return op(op(sums[0], sums[2]), op(sums[1], sums[3]));
  }
};

}  // namespace ksscan::impl
