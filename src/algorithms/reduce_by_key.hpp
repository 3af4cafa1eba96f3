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

template <RangeLike N, LoadsKeys Key, class Load, class Emit, class Op, class... Args>
  requires(!OneOf<result_t<Load>, Absent, void> && !ViewLike<Op>)
void reduce_by_key(const Call& call, const N& n, const Key& key, const Load& load, const Emit& emit,
                   const Op& op, const Args&... args) {
  using Out = typename ByKeyCall<Args...>::Out;
  const Range range = range_from(n);
  Passes passes(call, args...);
  passes.check({check_input(call, "key", key, range), check_input(call, "load", load, range)});
  const Range runs{0, range.length()};
  require_parameter<parameter_t<Emit, Place::first_of_3, Out>>(call, "emit for runs", runs);
  require_parameter<parameter_t<Emit, Place::second_of_3, Out>>(call, "emit", range);

  auto init = for_kernel(value_or<Role::init>(Absent{}, args...));
  using Kernel = ReduceRows<typename ByKeyCall<Args...>::Acc, Out, Op,
                            RunRows<typename decltype(passes)::Total>,
                            decltype(for_kernel(load, range)), decltype(init), std::decay_t<Emit>>;
  Kernel kernel{{runs.end}, for_kernel(load, range), op, init, for_kernel(emit), range.begin};
  const Index parts = passes.parts_for(runs.end, pass_rounds);
  passes.reserve(kernel.records, parts);
  kernel.rows.lasts.reserve(passes);
  if (!passes.start("marks the runs, and folds equal parts", parts > 1 ? 3 : 2)) return;
  kernel.rows.count = passes.count_writer();
  auto keys = for_kernel(key, range);
  mark_bits(passes, kernel.rows.lasts, EndsRun<decltype(keys)>{keys}, range.length() - 1);
  passes.run(parts, kernel);
  kernel.joins = true;
  if (parts > 1) passes.run(parts, kernel, true);
  passes.finish();
}

}  // namespace ksscan::impl
