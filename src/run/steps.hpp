// The state and steps that a call on one process shares with a call across MPI ranks.
#pragma once

#include <Kokkos_Core.hpp>

#include "../arguments/assemble.hpp"
#include "../base/launch.hpp"
#include "../problem/checked.hpp"
#include "../scratch/workspace.hpp"
#include "dispatch.hpp"
#include "overflow.hpp"

namespace ksscan::impl {

template <class P>
struct FinishEmptyLine {
  P problem;

  KOKKOS_FUNCTION void operator()(Index line) const { problem.finish_empty(line); }
};

// `base` is the problem before `checked`, segments or `across` wrap it.
template <class S, class BaseProblem>
struct CallSteps {
  using Acc = typename BaseProblem::Acc;
  using Dispatch = typename PathChoice<S>::type;

  static constexpr bool checks = Types<S>::checks;

  const Call& call;
  const ScanOperands& operands;
  const ScanGeometry& geometry;
  BaseProblem base;
  Dispatch dispatcher;
  bool needs_dry_run;  // a checked call in place must find any overflow before it overwrites
  Report* report = nullptr;

  template <class... Args>
  static Dispatch make_dispatcher(const Call& call, [[maybe_unused]] const Args&... args) {
    const char* label = call.name;
    if constexpr (S::template has<Role::label>) label = pick<Role::label>(args...).value.c_str();
    if constexpr (S::template has<Role::instance>)
      return {call, pick<Role::instance>(args...), label};
    else if constexpr (S::instances > 0) return {call, pick<Role::other>(args...).space(), label};
    else return {call, typename S::Exec(), label};
  }

  void attach(const Workspace& workspace) {
    report = workspace.report();
    if constexpr (S::total_scalar) base.sink.total = report->total<Acc>();
  }

  OverflowFlag overflow_flag() const { return {report != nullptr ? &report->overflow : nullptr}; }

  // Wraps the problem's sink if the call is `checked`.
  template <class P>
  auto checked(const P& problem, [[maybe_unused]] bool dry_run) const {
    using Total = typename S::Total;
    if constexpr (!checks) return problem;
    else return with_checks<typename S::Out, Total>(problem, overflow_flag(), dry_run);
  }

  template <class P>
  void finish_empty_lines(const P& problem) const {
    for_each_index("ksscan::empty_lines", dispatcher.exec(), base.shape.lines,
                   FinishEmptyLine<P>{problem});
  }

  // Runs the path. For lines without elements it only writes their totals, if `has_totals`.
  template <bool has_totals, class P, class PlanType>
  void run(const P& problem, const PlanType& plan, Workspace& workspace) const {
    if (!base.empty()) {
      dispatcher.run(problem, plan, workspace.next_scratch());
    } else if constexpr (has_totals) {
      if (problem.sink.wants_total()) finish_empty_lines(problem);
    }
  }

  // Calls scan(dry_run) once, or twice if a dry run is needed. The part that may throw for an
  // overflow is passed to `guard`, which must call it.
  template <class Scan, class Guard>
  void scan_and_check(const Scan& scan, [[maybe_unused]] const Guard& guard) const {
    if constexpr (checks) {
      guard([&] {
        scan(needs_dry_run);
        wait();
        require_no_overflow();
      });
    }
    if (!checks || needs_dry_run) scan(false);
    if (needs_dry_run) wait();
  }

  void wait() const { dispatcher.exec().fence("ksscan::wait"); }

  // These two must follow a wait.

  void require_no_overflow() const {
    using Total = typename S::Total;
    if (!report->overflow) return;
    if constexpr (S::form == Form::compact && Integer<Total>) throw_count_overflow<Total>(call);
    else throw_overflow<typename S::Out, Total>(call, operands.out);
  }

  // Writes a scalar `total`. Without any operand or identity there is none.
  template <class... Args>
  void deliver_total([[maybe_unused]] bool has_operand,
                     [[maybe_unused]] const Args&... args) const {
    if constexpr (S::total_scalar) {
      if (!has_operand && !HasIdentity<typename S::Op, Acc>) return;
      auto& total = *pick<Role::total>(args...).value;
      total = convert<std::remove_reference_t<decltype(total)>>(
          convert<std::conditional_t<checks, Acc, typename S::Acc>>(*base.sink.total));
    }
  }
};

}  // namespace ksscan::impl
