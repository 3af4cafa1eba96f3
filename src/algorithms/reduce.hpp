// `reduce`. One line in segments has the kernel of reduction.hpp. Any other `reduce` is a scan that
// writes only its totals.
#pragma once

#include "reduction.hpp"

namespace ksscan::impl {

// In a Signature, the output that the scan would have. It counts as a DynRankView.
template <class T, class Exec>
struct UnwrittenOutput {
  using execution_space = Exec;
  using memory_space = typename Exec::memory_space;

  KOKKOS_FUNCTION T* data() const { return nullptr; }
  KOKKOS_FUNCTION int rank() const { return 0; }
  KOKKOS_FUNCTION Index stride(int /*axis*/) const { return 0; }
};

// The scan whose totals a `reduce` gives. Its `sums` are that scan's `total`.
template <class A, class... Args>
using TotalsScan =
    Signature<Form::inclusive, typename A::Exec, typename A::First,
              UnwrittenOutput<element_t<typename A::Out>, typename A::Exec>,
              positional_t<2, Args...>, Option<Role::total, typename A::Out>, if_option_t<Args>...>;

template <class... Args>
constexpr Fault reduce_fault() {
  if (count_of<Role::instance, Args...> > 1) return Fault::two_instances;
  if (has<Role::total, Args...>) return Fault::reduce_arguments;
  if (has<Role::keys, Args...>) return Fault::reduce_keys;
  const Fault fault = first_fault(TotalsScan<Arguments<Args...>, Args...>{});
  return fault == Fault::total_rank ? Fault::reduce_rank : fault;
}

template <class Acc, class Values, class Sums, class Op, class... Args>
void reduce_segments(const Call& call, const ScanOperands& operands, Values values, Sums sums,
                     const Op& op, const Args&... args) {
  const Index length = operands.in.extent[0];
  const Index count = operands.segments->extent[0] - 1;
  auto offsets = for_kernel(pick<Role::segments>(args...).value);
  auto init = for_kernel(value_or<Role::init>(Absent{}, args...));
  using Kernel = ReduceRows<Acc, typename Sums::Item, Op, OffsetRows<decltype(offsets)>, Values,
                            decltype(init), Sums>;
  Kernel kernel{{offsets, count, length, {}, true}, values, op, init, sums};
  Passes passes(call, args...);
  const Index parts = kernel.rows.plan(passes, passes.template launches<Kernel>, length, 1);
  const Index shares = kernel.rows.shares;
  const bool joins = shares > 1 && parts == shares;
  if (shares > 1) passes.reserve(kernel.records, shares);
  if (shares > 1 && !joins) passes.reserve(kernel.counters, shares);
  if (!passes.start("equal parts of a merge path", 1 + joins)) return;
  kernel.rows.signal = passes.signal(*operands.segments);
  passes.run(parts, kernel);
  require_no_bad_offset(call, operands, passes.first_mistake(kernel.rows, count + 1));
  kernel.joins = true;
  if (joins) passes.run(parts, kernel, true);
  passes.wait();
}

template <ViewLike Values, ViewLike Sums, class Op, class... Args>
  requires(!ViewLike<Op>)
void reduce(const Call& call, const Values& values, const Sums& sums, const Op& op,
            const Args&... args) {
  using S = TotalsScan<Arguments<Args...>, Args...>;
  const Option<Role::total, Sums> total{sums};
  const Operand in = describe("values", values);
  ScanOperands operands = make_operands<S>(in, in, total, args...);
  operands.out.role = "the sums of";
  operands.out.data = nullptr;
  operands.out.item_bytes = 0;
  operands.total->role = "sums";
  const auto geometry = check_arguments(call, [&] { return arrange(call, operands); }, args...);

  if constexpr (S::template has<Role::segments> && rank_of<Values> == 1 && !Types<S>::checks &&
                !(has_role<Args, Role::reverse, Role::sequential, Role::reproducible> || ...)) {
    reduce_segments<typename S::Acc>(call, operands, for_kernel(values), for_kernel(sums), op,
                                     args...);
  } else {
    const auto memory = as_array<const typename Types<S>::In>(values, geometry.in);
    const Discard<typename Types<S>::Out> out{geometry.out};
    const auto problem = make_problem(geometry.shape, make_source<S>(memory, geometry, args...),
                                      make_sink<S>(out, false, geometry, total), op);
    const auto exec = instance_among<typename S::Exec>(args...);
    execute<S>(call, operands, geometry, problem, exec, total, if_option(args)...);
  }
}

}  // namespace ksscan::impl
