// The TileKernel of `parallel_scan`. It runs the body over consecutive indices with one value, as
// Kokkos does, but makes the final calls while the tile is still in cache.
#pragma once

#include <algorithm>

#include "../problem/body.hpp"
#include "tiling.hpp"

namespace ksscan::impl::host {

template <class B, class Total, class Owner = ThisFile>
class BodyKernel final : public TileKernel {
  using T = typename B::Value;
  using Op = typename BodyAlgebra<B>::Op;
  using Carry = carry_t<Op, typename BodyAlgebra<B>::Acc>;

 public:
  static constexpr std::size_t carry_size = sizeof(Carry);

  // `total` may be null.
  BodyKernel(const B& body, Index first, Index length, Total* total)
      : body_(body), first_(first), length_(length), total_(total) {}

  void total(const Tile& tile, void* buffer) const override {
    auto* const carries = static_cast<Carry*>(buffer);
    if constexpr (folds_runs) fold_runs(tile.begin, tile.end, carries);
    else construct(carries, run<false>(body_, first_ + tile.begin, folded(tile), body_.identity()));
  }

  void exchange_carries(const Tile& tile, void* buffer, void* chain) const override {
    Carry& own = *static_cast<Carry*>(buffer);
    auto* const shared = static_cast<Carry*>(chain);
    if (tile.begin == 0) construct(shared, seed());
    const Carry before = *shared;
    join(*shared, own);
    own = before;
  }

  void scan(const Tile& tile, void* buffer, const Tile& /*next*/) const override {
    auto* const carries = static_cast<Carry*>(buffer);
    const bool chained = tile.end - tile.begin < length_;
    Carry carry = chained ? *carries : seed();
    if constexpr (restarts) {
      for (Index begin = tile.begin; begin < tile.end; begin += max_body_tile) {
        const Index end = std::min(begin + max_body_tile, tile.end);
        if (!chained) fold_runs(begin, end, carries);
        carry = scan_runs(begin, end, carry, carries);
      }
    } else {
      carry = run<true>(body_, first_ + tile.begin, tile.end - tile.begin, carry);
    }
    if (tile.end == length_ && total_ != nullptr) *total_ = convert<Total>(carry);
  }

 private:
  // A floating-point sum is folded in short runs, whose additions overlap. Where the carry is wider
  // than the value, the body would round small elements away, so the final calls restart from the
  // carry after each run.
  static constexpr bool folds_runs = BodyAlgebra<B>::numeric && !Integer<T>;
  static constexpr bool restarts = !OneOf<Carry, T>;
  static constexpr Index run_length = Narrow<T> ? 1 : 16;

  Carry seed() const { return convert<Carry>(body_.identity()); }

  void join(Carry& earlier, const Carry& later) const {
    if constexpr (B::has_join) body_.join(earlier, later);
    else earlier = Op{}(earlier, later);
  }

  // No tile needs the total of the last.
  Index folded(const Tile& tile) const { return tile.end < length_ ? tile.end - tile.begin : 0; }

  // `body` is restrict so that its Views' pointers stay in registers across stores.
  template <bool final>
  [[gnu::always_inline]] static T steps(const B& __restrict body, Index first, Index count,
                                        T value) {
    const auto end = static_cast<typename B::Counter>(first + count);
    for (auto i = static_cast<typename B::Counter>(first); i < end; ++i) body.step(i, value, final);
    return value;
  }

  template <bool final>
  [[gnu::noinline]] static T run(const B& __restrict body, Index first, Index count,
                                 const T& value) {
    return steps<final>(body, first, count, value);
  }

  // Leaves the total of [begin, end) in sums[0], followed by the inclusive prefix of each run.
  [[gnu::noinline]] void fold_runs(Index begin, Index end, Carry* __restrict sums) const {
    Carry sum = Carry();
    Carry* next = sums;
    for (; begin < end; begin += run_length) {
      const Index count = std::min(run_length, end - begin);
      sum += convert<Carry>(steps<false>(body_, first_ + begin, count, body_.identity()));
      *++next = sum;
    }
    *sums = sum;
  }

  [[gnu::noinline]] Carry scan_runs(Index begin, Index end, Carry base,
                                    const Carry* __restrict sums) const {
    Carry carry = base;
    for (; begin < end; begin += run_length) {
      steps<true>(body_, first_ + begin, std::min(run_length, end - begin), convert<T>(carry));
      carry = base + *++sums;
    }
    return carry;
  }

  static_assert(!folds_runs ||
                (max_body_tile / run_length + 1) * sizeof(Carry) <= carry_buffer_bytes);

  const B& body_;
  Index first_;
  Index length_;
  Total* total_;
};

}  // namespace ksscan::impl::host
