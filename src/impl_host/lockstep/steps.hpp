// The loop that advances groups of lanes over the rows of a block, which the compiler vectorises.
#pragma once

#include <algorithm>
#include <limits>
#include <type_traits>

#include "lanes.hpp"
#include "swept_problem.hpp"
#include "vectorised.hpp"

namespace ksscan::impl::host {

// P has no segments. Without `scans`, it only folds.
template <class P, Order order, bool scans>
struct LaneSteps {
  using Acc = typename P::Acc;
  using Out = typename P::Out;
  using Op = typename P::Op;
  using Source = decltype(P::source);
  using Traits = SinkTraits<decltype(P::sink)>;
  using Lanes = std::conditional_t<scans, typename LanesFor<Op, Acc, order>::Scanning,
                                   typename LanesFor<Op, Acc, order>::Folding>;

  static constexpr bool checks = scans && !OneOf<typename Traits::Checked, Absent>;
  static constexpr bool normalises = requires { Lanes::normalise_rows; };
  // A struct's members are shuffled apart and together again in each loop, so a loop takes two
  // rows.
  static constexpr Index rows_at_once = holds_structs<Lanes> ? 2 : 1;
  static constexpr bool staged = requires { Lanes::staged_rows; };

  static_assert(!checks || holds_numbers<Lanes>,
                "other lanes also encode a result that is dropped");

  using Misfit = std::conditional_t<checks, Acc, char>;  // not 0 once an output has not fitted

  const P& problem;
  Lanes* groups;

  // The loop for run_vectorised. The rows are a multiple of `rows_at_once`.
  [[gnu::always_inline]] void operator()(const LaneBlock* given, Index first_group, Index end_group,
                                         Index first_row, Index end_row) const {
    const LaneBlock block = *given;
    // A copy lets a common factor stay in a register.
    const std::conditional_t<is_affine<Acc>, const Source, const Source&> source = problem.source;
    const Op& op = problem.op;
    [[maybe_unused]] const bool exclusive = is_exclusive();
    [[maybe_unused]] Misfit misfits[group_lanes] = {};
    [[maybe_unused]] alignas(Out) std::byte spare[group_lanes * sizeof(Out)];
    Lanes* const own = groups + block.group;
    for (Index g = first_group; g < end_group; ++g) {
      Lanes lanes = own[g];
      const Index lane = block.first_lane(g);
      const auto in_row = [&](Index row) __attribute__((always_inline)) {
        block.next_in.issue<group_lanes * sizeof(typename P::In)>(row, g);
        if constexpr (LoadsFactors<Source>) {
          using Factor = typename decltype(source.factors)::Item;
          block.next_factors.issue<group_lanes * sizeof(Factor)>(row, g);
        }
        if constexpr (scans) block.next_out.issue<group_lanes * sizeof(Out)>(row, g);
        return InRow{block.in.at(row, lane), block.factors.at(row, lane)};
      };
      // An exclusive scan writes each result one row further, and the last one to `spare`.
      [[maybe_unused]] const auto out_row = [&](Index row) __attribute__((always_inline)) {
        return reinterpret_cast<Out*>(row < end_row ? block.out.at(row, lane) : spare);
      };
      if constexpr (scans && !holds_numbers<Lanes>) {
        if (exclusive) show(lanes, out_row(first_row), misfits);
      }
      if constexpr (staged) {
        steps_in_stages(lanes, source, in_row, out_row, first_row, end_row);
      } else {
        for (Index row = first_row; row < end_row; row += rows_at_once) {
          const InRow in = in_row(row);
          if constexpr (rows_at_once == 2) {
            two_steps(lanes, source, op, in, in_row(row + 1), out_row(row + exclusive),
                      out_row(row + exclusive + 1), misfits);
          } else if constexpr (scans && holds_numbers<Lanes>) {
            step_and_show(lanes, source, op, in.items, in.factors, exclusive, out_row(row),
                          misfits);
          } else {
            step(lanes, source, op, in.items, in.factors);
            if constexpr (scans) show(lanes, out_row(row + exclusive), misfits);
            if constexpr (normalises) {
              if ((end_row - 1 - row) % Lanes::normalise_rows != 0) continue;
              KSSCAN_IMPL_EACH_LANE
              for (int k = 0; k < group_lanes; ++k) lanes.normalise(k);
            }
          }
        }
      }
      own[g] = lanes;
    }
    if constexpr (checks) {
      Misfit any = 0;
      for (const Misfit misfit : misfits) any |= misfit;
      report(any);
    }
  }

  [[gnu::always_inline]] bool is_exclusive() const { return Traits::plain(problem.sink).exclusive; }

  [[gnu::always_inline]] static Acc element(const Source& source, const std::byte* in,
                                            [[maybe_unused]] const std::byte* factors, int k) {
    const auto& item = reinterpret_cast<const typename P::In*>(in)[k];
    if constexpr (LoadsFactors<Source>) {
      using Factor = typename decltype(source.factors)::Item;
      return source.decode(item, 0, reinterpret_cast<const Factor*>(factors)[k]);
    } else {
      return source.decode(item, 0);
    }
  }

  // Writes the output of one lane.
  [[gnu::always_inline]] void put(Lanes& lanes, std::byte* row, int k) const {
    Misfit misfit = 0;
    reinterpret_cast<Out*>(row)[k] = encode(lanes.shown(k), misfit);
    report(misfit);
  }

 private:
  struct InRow {
    const std::byte* items;
    const std::byte* factors;
  };

  template <class In, class To>
  [[gnu::always_inline]] void steps_in_stages(Lanes& lanes, const Source& source, const In& in_row,
                                              [[maybe_unused]] const To& out_row, Index first,
                                              Index end) const {
    for (; first < end; first += Lanes::staged_rows) {
      const Index rows = std::min(end - first, Lanes::staged_rows);
      Acc x[Lanes::staged_rows * group_lanes];
      KSSCAN_IMPL_ROLLED
      for (Index row = 0; row < rows; ++row) {
        const InRow in = in_row(first + row);
        KSSCAN_IMPL_EACH_LANE
        for (int k = 0; k < group_lanes; ++k)
          x[row * group_lanes + k] = element(source, in.items, in.factors, k);
      }
      lanes.steps(x, rows, scans);
      KSSCAN_IMPL_ROLLED
      for (Index row = 0; scans && row < rows; ++row) {
        Out* const out = out_row(first + row + is_exclusive());
        KSSCAN_IMPL_EACH_LANE
        for (int k = 0; k < group_lanes; ++k) out[k] = convert<Out>(x[row * group_lanes + k]);
      }
    }
  }

  [[gnu::always_inline]] static void two_steps(Lanes& lanes, const Source& source, const Op& op,
                                               InRow first, InRow second,
                                               [[maybe_unused]] Out* __restrict first_out,
                                               [[maybe_unused]] Out* __restrict second_out,
                                               [[maybe_unused]] Misfit* misfits) {
    KSSCAN_IMPL_EACH_LANE
    for (int k = 0; k < group_lanes; ++k) {
      auto value = lanes.get(k);
      value = impl::extended(op, value, element(source, first.items, first.factors, k));
      if constexpr (scans) first_out[k] = encode(value, misfits[k]);
      value = impl::extended(op, value, element(source, second.items, second.factors, k));
      if constexpr (scans) second_out[k] = encode(value, misfits[k]);
      lanes.set(k, value);
    }
  }

  [[gnu::always_inline]] void report([[maybe_unused]] Misfit misfit) const {
    if constexpr (checks) {
      if (misfit != 0) problem.sink.overflow();
    }
  }

  [[gnu::always_inline]] static void step(Lanes& lanes, const Source& source, const Op& op,
                                          const std::byte* in, const std::byte* factors) {
    KSSCAN_IMPL_EACH_LANE
    for (int k = 0; k < group_lanes; ++k) lanes.step(op, k, element(source, in, factors, k));
  }

  [[gnu::always_inline]] static void show(Lanes& lanes, Out* __restrict out, Misfit* misfits) {
    KSSCAN_IMPL_EACH_LANE
    for (int k = 0; k < group_lanes; ++k) out[k] = encode(lanes.shown(k), misfits[k]);
  }

  // One loop for both keeps numbers in registers.
  [[gnu::always_inline]] static void step_and_show(Lanes& lanes, const Source& source, const Op& op,
                                                   const std::byte* __restrict in,
                                                   const std::byte* __restrict factors,
                                                   bool exclusive, Out* __restrict out,
                                                   Misfit* misfits) {
    KSSCAN_IMPL_EACH_LANE
    for (int k = 0; k < group_lanes; ++k) {
      const auto before = lanes.shown(k);
      lanes.step(op, k, element(source, in, factors, k));
      out[k] = encode(choose(exclusive, before, lanes.shown(k)), misfits[k]);
    }
  }

  // Not 0 unless x fits in T. Unlike a comparison, a shift keeps the width of the lanes.
  template <class T>
  [[gnu::always_inline]] static Misfit excess(const Acc& x) {
    if constexpr (Integer<T> && std::is_signed_v<Acc> && sizeof(T) < sizeof(Acc)) {
      using Bits = unsigned_t<sizeof(Acc)>;
      constexpr int bits = std::numeric_limits<T>::digits + std::is_signed_v<T>;
      constexpr auto lowest = static_cast<Bits>(std::numeric_limits<T>::min());
      return static_cast<Misfit>(static_cast<Bits>(static_cast<Bits>(x) - lowest) >> bits);
    } else {
      return fits<T>(x) ? 0 : 1;
    }
  }

  template <class Running>
  [[gnu::always_inline]] static Out encode(const Running& running,
                                           [[maybe_unused]] Misfit& misfit) {
    const auto result = convert<Acc>(running);
    if constexpr (checks) misfit |= excess<typename Traits::Checked>(result);
    return convert<Out>(result);
  }
};

}  // namespace ksscan::impl::host
