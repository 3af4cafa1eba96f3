// `reduce_by_key`: finds the runs as `runs` does, and folds them as rows.
#pragma once

#include "reduction.hpp"
#include "runs.hpp"

namespace ksscan::impl {

// Its types are those of a transform that stores through `emit`.
template <class... Args>
struct ByKeyCall {
  using Emit = positional_t<3, Args...>;
  using Op = positional_t<4, Args...>;
  template <class T>
  using IfTyped =
      std::conditional_t<has_role<T, Role::init, Role::accumulate_in>, T, Flag<Role::skipped>>;
  using Scan = Signature<Form::transform_inclusive, Index, positional_t<2, Args...>, Discards, Op,
                         IfTyped<Args>...>;
  using Least = typename Scan::Acc;

  static constexpr bool widens =
      OneOf<Op, Plus, Multiplies> && Integer<Least> && !has<Role::accumulate_in, Args...>;
  static constexpr bool narrows = Extremum<Op> && Number<Least>;
  using Parameter = parameter_t<std::conditional_t<widens || narrows, Emit, Absent>, Place::third>;
  using Acc =
      std::conditional_t<widens, typename Widest<typename Scan::Widened, Parameter>::type, Least>;
  using Out = std::conditional_t<Integer<Parameter>, Parameter, Acc>;

  static constexpr Fault fault() {
    using A = Arguments<Args...>;
    const Fault common = A::template fault<Role::total, Role::init, Role::accumulate_in>();
    if (common == Fault::counting_option || Scan::init_view) return Fault::by_key_option;
    if (common != Fault::none) return common;
    return Takes<Emit, Index, Index, Out> ? value_fault<Scan>() : Fault::reduce_by_key_arguments;
  }
};

// The same work as one scan, whose memory and operator this is. A GPU takes longer to launch the
// passes than to scan a short range.
template <class Kernel, class Ends>
struct RunScan : Kernel {
  // The fold of the last run among some elements.
  struct Item {
    typename Kernel::Value value;
    int first;
    int marks;  // twice the number of earlier runs, and 1 if this one has ended
  };

  Ends ends;
  Layout layout{};

  KOKKOS_FORCEINLINE_FUNCTION Item load(Index i) const {
    const bool last = i + 1 == this->rows.lasts.length;
    return {Kernel::decode(Kernel::load(i)), static_cast<int>(i), last || ends(i)};
  }

  KOKKOS_FORCEINLINE_FUNCTION Item operator()(const Item& a, const Item& b) const {
    const int marks = a.marks + a.marks % 2 + b.marks;
    if (a.marks % 2 == 1 || b.marks > 1) return {b.value, b.first, marks};
    return {combine(this->op, a.value, b.value), a.first, marks};
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Index i, const Item& run) const {
    if (run.marks % 2 == 0) return;
    this->finish(run.marks / 2, run.first, convert<typename Kernel::Carry>(run.value));
    this->rows.count(i + 1 == this->rows.lasts.length, run.marks / 2 + 1);
  }

  auto problem() const {
    return make_problem({.length = this->rows.lasts.length}, Source<Item, RunScan, Item>{*this},
                        Sink<Item, RunScan, Item>{*this}, *this);
  }
};

template <RangeLike N, LoadsKeys Key, class Load, class Emit, class Op, class... Args>
  requires(!OneOf<result_t<Load>, Absent, void> && !ViewLike<Op>)
void reduce_by_key(const Call& call, const N& n, const Key& key, const Load& load, const Emit& emit,
                   const Op& op, const Args&... args) {
  using Out = typename ByKeyCall<Args...>::Out;
  using Total = typename Arguments<Args...>::Total;
  const Range range = range_from(n);
  Passes passes(call, args...);
  passes.check(check_input(call, "key", key, range), check_input(call, "load", load, range));
  const Range runs{0, range.length()};
  require_parameter<parameter_t<Emit, Place::first_of_3, Out>>(call, "emit for runs", runs);
  require_parameter<parameter_t<Emit, Place::second_of_3, Out>>(call, "emit", range);

  auto init = for_kernel(value_or<Role::init>(Absent{}, args...));
  using Kernel = ReduceRows<typename ByKeyCall<Args...>::Acc, Out, Op, RunRows<Total>,
                            decltype(for_kernel(load, range)), decltype(init), std::decay_t<Emit>>;
  using Ends = EndsRun<decltype(for_kernel(key, range))>;
  Kernel kernel{{runs.end}, for_kernel(load, range), op, init, for_kernel(emit), range.begin};
  RunScan<Kernel, Ends> scan{kernel, {for_kernel(key, range)}};
  if constexpr (Kernel::takes_waves && passes.template launches<decltype(scan.problem())>) {
    if (runs.end > 0 && runs.end <= std::min<Index>(1 << 20, most_in<Total>())) {
      passes.plan(scan.problem());
      if (!passes.start("a scan of runs", 0)) return;
      scan.rows.count = passes.count_writer();
      passes.scan(scan.problem());
      return passes.finish();
    }
  }
  const Index parts = passes.parts_for(runs.end, pass_rounds);
  passes.reserve(kernel.records, parts);
  kernel.rows.lasts.reserve(passes);
  if (!passes.start("marks the runs, and folds equal parts", parts > 1 ? 3 : 2)) return;
  kernel.rows.count = passes.count_writer();
  mark_bits(passes, kernel.rows.lasts, scan.ends, range.length() - 1);
  passes.run(parts, kernel);
  kernel.joins = true;
  if (parts > 1) passes.run(parts, kernel, true);
  passes.finish();
}

}  // namespace ksscan::impl
