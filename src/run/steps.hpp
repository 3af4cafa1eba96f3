// The state and steps that a call on one process shares with a call across MPI ranks.
#pragma once

#include <Kokkos_Core.hpp>

#include "../arguments/assemble.hpp"
#include "../base/launch.hpp"
#include "../problem/checked.hpp"
#include "../scratch/workspace.hpp"
#include "data_errors.hpp"
#include "dispatch.hpp"

namespace ksscan::impl {

template <class P>
struct FinishEmptyLine {
  P problem;

  KOKKOS_FUNCTION void operator()(Index line) const { problem.finish_empty(line); }
};

template <class... Args>
const char* label_of([[maybe_unused]] const Call& call, [[maybe_unused]] const Args&... args) {
  if constexpr (has<Role::label, Args...>) return pick<Role::label>(args...).value.c_str();
  else return call.name;
}

// `base` is the problem before `checked`, segments or `across` wrap it.
template <class S, class BaseProblem>
struct CallSteps {
  using Acc = typename BaseProblem::Acc;
  using Dispatch = typename PathChoice<S>::type;

  static constexpr bool checks = Types<S>::checks;
  static constexpr bool has_dry_run =
      checks || (S::tests_offsets && S::template has<Role::checked>);
  // Its kernels are done when their launch returns, so every call can throw for bad data.
  static constexpr bool on_cpu = OneOf<typename Backend<typename S::Exec>::Tuned, HostPath>;

  const Call& call;
  const ScanOperands& operands;
  const ScanGeometry& geometry;
  BaseProblem& base;
  Dispatch dispatcher;
  // A checked call in place must find any overflow before it overwrites.
  bool needs_dry_run = has_dry_run && geometry.in_place;
  Report* report = nullptr;  // null in a call on a GPU that does not wait
  std::conditional_t<on_cpu, Report, Absent> own_report{};

  void attach(const Workspace& workspace) {
    report = workspace.report();
    if constexpr (S::total_scalar) base.sink.total = report->total<Acc>();
    else if constexpr (on_cpu) report = report != nullptr ? report : &own_report;
    if constexpr (requires { base.sink.signal; }) base.sink.signal = signal(operands.out);
    if constexpr (S::select) base.sink.memory.overflow = overflow_flag();
    if constexpr (TestsOffsets<BaseProblem>) base.sink.total_overflow = overflow_flag();
  }

  ErrorSignal signal(const Operand& view) const {
    return make_signal(call, view, report != nullptr ? &report->error : nullptr);
  }

  // Whether the kernels so far have signalled a mistake. If so, `find` runs once to look for it.
  template <class Find>
  bool investigate(const Find& find) const {
    if (report == nullptr) return false;
    if (!on_cpu) wait();
    if (report->error.suspected == 0) return false;
    for_each_index("ksscan::find_error", dispatcher.exec(), 1, find);
    wait();
    return true;
  }

  OverflowFlag overflow_flag() const { return {report != nullptr ? &report->overflow : nullptr}; }

  // Wraps the problem's sink if the call is `checked`.
  template <class P>
  decltype(auto) checked(const P& problem, [[maybe_unused]] bool dry_run) const {
    using Total = typename S::Total;
    if constexpr (checks)
      return with_checks<typename S::Out, Total>(problem, overflow_flag(), dry_run);
    else if constexpr (has_dry_run) return with_dry_run(problem, dry_run);
    else return problem;
  }

  template <class P>
  void finish_empty_lines(const P& problem) const {
    for_each_index("ksscan::empty_lines", dispatcher.exec(), problem.shape.lines,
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
    if constexpr (TestsOffsets<P>) {
      const bool overwritten = geometry.in_place && !impl::is_dry_run(problem.sink.memory);
      if (!investigate(FindOverflow<P>{problem, overwritten})) return;
      require_offsets_fit(call, operands.out, problem.sink.range, report->error);
      require_no_overflow();
    }
  }

  // Calls scan(dry_run) once, or twice if a dry run is needed. The part that may throw for an
  // overflow is passed to `guard`, which must call it.
  template <class Scan, class Guard>
  void scan_and_check(const Scan& scan, [[maybe_unused]] const Guard& guard) const {
    if constexpr (TestsOffsets<BaseProblem>) {
      if (needs_dry_run) guard([&] { scan(true); });
      try {
        guard([&] { scan(false); });
      } catch (const OverflowError&) {
        if (geometry.in_place) {
          for_each_index("ksscan::restore_counts", dispatcher.exec(), base.shape.lines,
                         RestoreCounts<BaseProblem>{base});
          wait();
        }
        throw;
      }
    } else {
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
  }

  void wait() const { dispatcher.exec().fence("ksscan::wait"); }

  // These must follow a wait.

  void require_room() const {
    if (!report->error.found) return;
    call.fail(operands.out.name() + " has " + std::to_string(operands.out.extent[0]) +
              " slots, but the selection needs those from " + std::to_string(report->error.place) +
              " up to " + std::to_string(report->error.value) + "; with a total it may be shorter");
  }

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
      total = narrow<std::remove_reference_t<decltype(total)>, Extremum<typename S::Op>>(
          convert<std::conditional_t<checks, Acc, typename S::Acc>>(*base.sink.total));
    }
  }
};

}  // namespace ksscan::impl
