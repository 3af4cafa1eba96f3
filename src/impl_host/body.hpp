// The kernel of `parallel_scan`. It runs the body over consecutive indices with one value, as
// Kokkos does, but makes the final calls while the input is still in cache.
#pragma once

#include <algorithm>
#include <atomic>

#include "../problem/body.hpp"
#include "schedule/tiling.hpp"

namespace ksscan::impl::host {

template <class B, class Total, class Owner = ThisFile>
class BodyKernel final : public TileKernel {
  using T = typename B::Value;
  using Op = typename BodyAlgebra<B>::Op;
  using Carry = carry_t<Op, typename BodyAlgebra<B>::Acc>;

  // A floating-point sum is folded in short runs, whose additions overlap.
  static constexpr bool folds_runs = BodyAlgebra<B>::numeric && !Integer<T>;
  static constexpr Index run_length = Narrow<T> ? 1 : 16;

  // Where the carry is wider than the value, the body's own sum drifts from it. That is compared
  // after each stretch, and corrected only when it nears the documented bound: a correction gives a
  // width to the next weight even if that is 0. A stretch can add 64 * 2^-24 to the drift.
  static constexpr bool drifts = !OneOf<Carry, T>;
  static constexpr Index stretch = Narrow<T> ? 1 : 64;
  static constexpr double max_drift = 5e-6;
  static constexpr bool keeps_sums = drifts && !Narrow<T>;  // after the total, one for each stretch

 public:
  // `total` may be null.
  BodyKernel(const B& body, Index first, Total* total)
      : body_(body), first_(first), total_(total) {}

  static KernelTraits traits() {
    return {.in_bytes = 4,
            .out_bytes = 4,
            .nanoseconds = 0.7,
            .total_bytes = sizeof(Carry),
            .note_bytes = keeps_sums ? sizeof(Carry) : 0,
            .uses_total = keeps_sums,
            .exact = Integer<T>,
            .measured_nanoseconds = &measured_};
  }

  void reduce(const Tile& tile, void* total) const override {
    auto* const sums = static_cast<Carry*>(total);
    if constexpr (folds_runs) *sums = fold_runs(tile.begin, tile.end, sums + 1);
    else construct(sums, run<false>(body_, first_ + tile.begin, tile.rows(), body_.identity()));
  }

  void advance(const Tile& tile, const void* total, void* erased) const override {
    auto* const prefix = static_cast<Carry*>(erased);
    if (tile.starts) construct(prefix, convert<Carry>(body_.identity()));
    if constexpr (B::has_join) body_.join(*prefix, *static_cast<const Carry*>(total));
    else *prefix = Op{}(*prefix, *static_cast<const Carry*>(total));
  }

  void scan(const Tile& tile, const TileInputs& inputs) const override {
    const Carry before =
        tile.starts ? convert<Carry>(body_.identity()) : *static_cast<const Carry*>(inputs.prefix);
    const T last = [&] {
      if constexpr (drifts)
        return run_corrected(tile, before, static_cast<const Carry*>(inputs.total));
      else return run<true>(body_, first_ + tile.begin, tile.rows(), before);
    }();
    if (tile.ends && total_ != nullptr) *total_ = convert<Total>(last);
  }

 private:
  // `body` is restrict so that its Views' pointers stay in registers across stores.
  template <bool final>
  [[gnu::always_inline]] static T steps(const B& __restrict body, Index first, Index count,
                                        T value) {
    const auto end = static_cast<typename B::Counter>(first + count);
    for (auto i = static_cast<typename B::Counter>(first); i < end; ++i) body.step(i, value, final);
    return value;
  }

  template <bool final>
  [[gnu::noinline]] static T run(const B& __restrict body, Index first, Index count, T value) {
    return steps<final>(body, first, count, value);
  }

  // Returns the sum of [begin, end). If it keeps sums, it writes that up to the end of each
  // stretch.
  [[gnu::noinline]] Carry fold_runs(Index begin, Index end,
                                    [[maybe_unused]] Carry* __restrict sums) const {
    Carry sum = Carry();
    for (Index i = begin; i < end; i += run_length) {
      sum += convert<Carry>(
          steps<false>(body_, first_ + i, std::min(run_length, end - i), body_.identity()));
      if constexpr (keeps_sums) sums[static_cast<std::size_t>(i - begin) / stretch] = sum;
    }
    return sum;
  }

  // `total` is what `reduce` gave, or null.
  [[gnu::noinline]] T run_corrected(const Tile& tile, const Carry before,
                                    const Carry* total) const {
    using Kokkos::abs;
    T value = convert<T>(before);
    Carry sum = before;
    for (Index begin = tile.begin; begin < tile.end; begin += stretch) {
      const Index end = std::min(begin + stretch, tile.end);
      if (abs(convert<Carry>(value) - sum) > max_drift * abs(sum)) value = convert<T>(sum);
      Carry own;
      if (keeps_sums && total != nullptr) sum = before + *++total;
      else if (end < tile.end) sum += fold_runs(begin, end, &own);
      value = steps<true>(body_, first_ + begin, end - begin, value);
    }
    return value;
  }

  static inline std::atomic<float> measured_ = 0;

  const B& body_;
  Index first_;
  Total* total_;
};

}  // namespace ksscan::impl::host
