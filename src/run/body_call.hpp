// The body of `parallel_scan`.
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <optional>
#include <string>

#include "../arguments/assemble.hpp"
#include "../arguments/body_signature.hpp"
#include "../arguments/overlap.hpp"
#include "../impl_host/body.hpp"
#include "data_errors.hpp"
#include "dispatch.hpp"
#include "steps.hpp"

namespace ksscan::impl {

struct BodyOptions {
  const char* label;
  Plan* plan;  // of `explain`, or null
  MaybeOperand scratch;
};

inline constexpr Call body_call{"ksscan::parallel_scan"};

template <class Counter>
Index checked_length(const Range& range) {
  if (range.length() < 0) indices(body_call, "", range);  // throws
  if (!fits<Counter>(range.begin) || !fits<Counter>(range.end)) {
    body_call.fail("the range from " + std::to_string(range.begin) + " to " +
                   std::to_string(range.end) + " does not fit the index type, whose range is " +
                   range_of<Counter>());
  }
  return range.length();
}

// All call sites share this function, which keeps them quick to compile.
template <class Exec>
[[gnu::noinline]] void run_body_on_host(const Exec& exec, const host::BodyLine& line,
                                        const BodyOptions& options) {
  const Dispatcher<Exec, HostPath, GenericPath<Exec>> dispatcher(body_call, exec, options.label);
  const auto plan = dispatcher.plan(line);
  if (options.plan != nullptr) {
    *options.plan = Requirements{plan}.plan();
    return;
  }
  Workspace workspace(body_call, dispatcher.instance(), {plan}, options.scratch);
  const auto region = dispatcher.region();
  dispatcher.run(line, plan, workspace.next_scratch());
}

// The calls of a body for a path. Wide values are grained, as far as that leaves enough threads
// busy. On the generic path, each element is a thread's whole share, and has a total in scratch.
template <class Tuned, class Total, class B>
auto body_calls(const B& body, const Range& range) {
  using Acc = typename BodyAlgebra<B>::Acc;
  const Index n = range.length();
  if constexpr (!Tuned::template holds<BodyProblem<B, true, Acc>> && !Number<Acc> &&
                !is_complex<Acc>) {
    const Index grain = std::max(std::clamp<Index>(n / 32, 1, 32), n >> 16);
    return BodyCalls<B, true, Total>{body, range.begin, range.end, grain};
  } else if constexpr (sizeof(Acc) > 16) {
    return BodyCalls<B, true, Total>{body, range.begin, range.end,
                                     std::clamp<Index>(n >> 12, 1, 32)};
  } else {
    return BodyCalls<B, false, Total>{body, range.begin, range.end, 1};
  }
}

// If `waits`, kernels cannot or must not write `total`, and the host does so after a fence.
template <class Tuned, bool waits, class Exec, class B, class Total>
void run_body_problem(const Exec& exec, const B& body, const Range& range, Total* total,
                      const BodyOptions& options) {
  using Acc = typename BodyAlgebra<B>::Acc;
  using Written = std::conditional_t<waits, Acc, Total>;
  const Dispatcher<Exec, Tuned, GenericPath<Exec>> dispatcher(body_call, exec, options.label);
  auto problem = make_body_problem(body_calls<Tuned, Written>(body, range));
  const auto plan = dispatcher.plan(problem);
  Requirements requirements{.path_plan = plan, .report = waits, .total_bytes = sizeof(Acc)};
  if (problem.empty() && total != nullptr) ++requirements.path_plan.launches;
  if (options.plan != nullptr) {
    *options.plan = requirements.plan();
    return;
  }

  Workspace workspace(body_call, dispatcher.instance(), requirements, options.scratch);
  const auto region = dispatcher.region();
  Written* written = nullptr;
  if constexpr (waits) written = workspace.report()->total<Acc>();
  else written = total;
  if (!problem.empty()) {
    problem.sink.memory.total = written;
    dispatcher.run(problem, plan, workspace.next_scratch());
  } else if (total != nullptr) {
    if constexpr (waits) problem.sink.total = written;
    else problem.sink.totals.data = written;
    for_each_index("ksscan::empty_lines", exec, 1, FinishEmptyLine<decltype(problem)>{problem});
  }
  if constexpr (waits) {
    exec.fence("ksscan::wait");
    *total = convert<Total>(*written);
  }
}

// The result among the arguments after the body, as a non-const reference.
template <class First, class... Rest>
auto& result_among(First& first, [[maybe_unused]] Rest&... rest) {
  if constexpr (has_role<std::remove_const_t<First>, Role::positional>) return first;
  else return result_among(rest...);
}

template <class S, class... Rest>
auto* total_among([[maybe_unused]] Rest&... rest) {
  if constexpr (ViewLike<typename S::Result>) return impl::data_of(result_among(rest...));
  else if constexpr (S::template has<Role::positional>) return &result_among(rest...);
  else return static_cast<typename S::Value*>(nullptr);
}

template <class Policy, class Functor, class... Rest>
void scan_with_kokkos(const char* label, const Policy& policy, const Functor& functor,
                      [[maybe_unused]] Rest&... rest) {
  if constexpr (has<Role::positional, std::remove_const_t<Rest>...>) {
    Kokkos::parallel_scan(label, policy, functor, result_among(rest...));
  } else {
    Kokkos::parallel_scan(label, policy, functor);
  }
}

template <class S, class Indices, class Functor, class... Rest>
void scan_body(const char* label, const Indices& indices, const Functor& functor, Rest&... rest) {
  using Exec = typename S::Exec;
  using B = typename S::Body;
  using Tuned =
      std::conditional_t<S::template has<Role::generic>, NoPath, typename Backend<Exec>::Tuned>;
  const Range range = range_from(indices);
  [[maybe_unused]] const Index length = checked_length<typename B::Counter>(range);
  const BodyOptions options{*label != '\0' ? label : body_call.name,
                            value_or<Role::explain>(nullptr, rest...),
                            describe_option<Role::scratch>("scratch", rest...)};
  if constexpr (ViewLike<typename S::Result>) {
    const Operand result = describe("result", result_among(rest...));
    require_allocated(body_call, result);
    if (options.scratch) require_disjoint(body_call, *options.scratch, result);
  }

  if constexpr (S::array_valued) {
    if (options.plan != nullptr) *options.plan = {"generic", "Kokkos::parallel_scan", 1};
    else if constexpr (RangePolicy<Indices>)
      scan_with_kokkos(options.label, indices, functor, rest...);
    else
      scan_with_kokkos(options.label, typename S::Policy(range.begin, range.end), functor, rest...);
  } else {
    const auto& exec = instance_among<Exec>(indices);
    const B body{untracked_copy(functor)};
    auto* const total = total_among<S>(rest...);
    if constexpr (OneOf<Tuned, HostPath> && host::fits_the_buffer<typename S::Value>) {
      const host::BodyKernel kernel(body, range.begin, total);
      run_body_on_host(exec, {kernel, kernel.traits(), length}, options);
    } else {
      constexpr bool waits =
          S::template has<Role::other> || !ReachableFrom<typename S::Result, Exec>;
      run_body_problem<Tuned, waits>(exec, body, range, total, options);
    }
  }
}

}  // namespace ksscan::impl
