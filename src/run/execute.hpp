// Runs a call whose arguments have passed their checks: plans it, finds its memory, applies the
// options that wrap the Problem, and waits where an option asks for that.
#pragma once

#include <Kokkos_Core.hpp>

#include "../arguments/arrange.hpp"
#include "../arguments/assemble.hpp"
#include "../base/launch.hpp"
#include "../problem/checked.hpp"
#include "../problem/segmented.hpp"
#include "../scratch/workspace.hpp"
#include "dispatch.hpp"
#include "masks.hpp"
#include "overflow.hpp"

namespace ksscan::impl {

// The offsets of the `segments` option.
template <class View>
auto segment_search(const View& offsets, Index length, bool reverse) {
  using Offset = typename View::non_const_value_type;
  const Layout layout{.step = static_cast<Index>(offsets.stride(0))};
  return SegmentSearch<Offset>{
      {offsets.data(), layout}, static_cast<Index>(offsets.extent(0)) - 1, length, reverse};
}

template <class S, class... Args>
Dispatcher<typename S::Exec, method_for<S>()> make_dispatcher(
    const Call& call, [[maybe_unused]] const Args&... args) {
  const char* label = call.name;
  if constexpr (S::template has<Role::label>) label = pick<Role::label>(args...).value.c_str();
  if constexpr (S::template has<Role::instance>)
    return {call, pick<Role::instance>(args...), label};
  else return {call, typename S::Exec(), label};
}

// Writes the scalar of the `total` option.
template <class S, class Acc, class... Args>
void deliver_total(const Acc& result, const Args&... args) {
  auto& total = *pick<Role::total>(args...).value;
  total = convert<std::remove_reference_t<decltype(total)>>(
      convert<std::conditional_t<Types<S>::checks, Acc, typename S::Acc>>(result));
}

// With `checked`, the problem tests what it writes and tells `report`. Muted, it writes nothing.
template <class S, class P>
auto checking(const P& problem, [[maybe_unused]] Report* report, [[maybe_unused]] bool dry_run) {
  if constexpr (Types<S>::checks) {
    int* const overflow = report != nullptr ? &report->overflow : nullptr;
    return with_checks<typename S::Out, typename S::Total>(problem, overflow, dry_run);
  } else {
    return problem;
  }
}

// Only after a wait.
template <class S>
void require_no_overflow(const Call& call, const ScanOperands& operands, const Report& report) {
  if (report.overflow) throw_overflow<typename S::Out, typename S::Total>(call, operands.out);
}

template <class Exec, class P>
void finish_empty_lines(const Exec& exec, const P& problem) {
  for_each_index("ksscan::empty_lines", exec, problem.shape.lines, FinishEmptyLine<P>{problem});
}

template <class S, class BaseProblem, class... Args>
class Execution {
 public:
  Execution(const Call& call, const ScanOperands& operands, bool in_place,
            const BaseProblem& problem, const Args&... args)
      : call_(call),
        operands_(operands),
        base_(problem),
        dispatcher_(make_dispatcher<S>(call, args...)),
        needs_dry_run_(checks && in_place) {}

  void operator()(const Args&... args) {
    const Requirements requirements = plan(args...);
    if constexpr (S::template has<Role::explain>) {
      *pick<Role::explain>(args...).value = requirements.plan();
    } else {
      Workspace workspace(call_, dispatcher_.instance(), requirements,
                          describe_option<Role::scratch>("scratch", args...));
      const auto region = dispatcher_.region();
      run(workspace, args...);
    }
  }

 private:
  using Acc = typename BaseProblem::Acc;
  using Exec = typename S::Exec;

  static constexpr bool checks = Types<S>::checks;
  static constexpr bool has_segments = S::template has<Role::segments>;
  static constexpr bool validates = has_segments && S::template has<Role::checked>;
  static constexpr bool has_ends = S::template has<Role::total> || S::form == Form::offsets;
  // The generic path loads twice, and a predicate runs once.
  static constexpr bool marks_selected =
      S::select && Dispatcher<Exec, method_for<S>()>::template is_generic<BaseProblem>();
  static constexpr bool has_mask = S::segmented || marks_selected;

  // Whether the call waits to learn that all results fit. A selection does where they may not.
  bool may_overflow() const {
    if constexpr (S::select) {
      const Index first = base_.source.common_seed;
      return S::template has<Role::checked> || S::total_scalar ||
             !fits<typename S::Out>(std::max<Index>(length() - 1, 0)) ||
             !fits<typename S::Total>(first) || !fits<typename S::Total>(Plus{}(first, length()));
    } else {
      return checks;
    }
  }

  Index length() const { return base_.shape.length; }
  bool empty() const { return length() == 0 || base_.shape.lines == 0; }

  // The problem of one line or segment.
  auto unsegmented(bool dry_run) const { return checking<S>(base_, report_, dry_run); }

  // The problem that the path gets.
  auto problem(bool dry_run, [[maybe_unused]] const Args&... args) const {
    if constexpr (marks_selected) {
      const auto& [memory, seeded, common_seed, seeds] = base_.source;
      const Source<Acc, SelectedBits, typename Types<S>::Seed> source{
          {heads_, memory.layout}, seeded, common_seed, seeds};
      return make_problem(base_.shape, source, base_.sink, base_.op);
    } else if constexpr (has_segments && (S::init_view || S::total_view)) {
      return with_segments(unsegmented(dry_run), heads_, search(args...));
    } else if constexpr (S::segmented) {
      return with_segments(unsegmented(dry_run), heads_, NoSearch{});
    } else {
      return unsegmented(dry_run);
    }
  }

  auto search(const Args&... args) const {
    return segment_search(pick<Role::segments>(args...).value, length(), operands_.reverse);
  }

  Requirements plan(const Args&... args) const {
    PathPlan path_plan = empty() ? dispatcher_.idle() : dispatcher_.plan(problem(false, args...));
    const int marking = has_segments ? 2 : has_mask ? 1 : 0;
    const bool empty_lines = has_ends && !S::segmented && length() == 0 && base_.shape.lines > 0;
    path_plan.launches =
        path_plan.launches * (needs_dry_run_ ? 2 : 1) + marking + validates + empty_lines;
    return {.path_plan = path_plan,
            .mask_bytes = has_mask ? HeadMask::words_for(length()) * sizeof(std::uint32_t) : 0,
            .report = S::total_scalar || may_overflow() || validates};
  }

  void run(Workspace& workspace, const Args&... args) {
    report_ = workspace.report();
    heads_ = {workspace.mask()};
    if constexpr (S::total_scalar) base_.sink.total = reinterpret_cast<Acc*>(report_->total);
    if constexpr (validates) validate_segments(args...);
    if constexpr (S::segmented) mark_heads(args...);
    if constexpr (S::select) base_.sink.memory.overflow = report_ ? &report_->overflow : nullptr;
    if constexpr (marks_selected) {
      for_each_index(
          "ksscan::mark_selected", dispatcher_.exec(), HeadMask::words_for(length()),
          MarkSelected<decltype(base_.source.memory)>{base_.source.memory, heads_, length()});
    }

    if (!empty()) {
      if (needs_dry_run_) {
        dispatcher_.run(problem(true, args...), workspace.next_scratch());
        wait();
      }
      dispatcher_.run(problem(false, args...), workspace.next_scratch());
    } else if constexpr (has_ends && !S::segmented) {
      finish_empty_lines(dispatcher_.exec(), unsegmented(false));
    }

    if (S::total_scalar || may_overflow()) wait();
    if constexpr (S::total_scalar) {
      if (!empty() || base_.source.seeded || HasIdentity<typename S::Op, Acc>) {
        deliver_total<S>(*base_.sink.total, args...);
      }
    }
  }

  void wait() const {
    dispatcher_.exec().fence("ksscan::wait");
    if constexpr (checks || S::select) require_no_overflow<S>(call_, operands_, *report_);
  }

  void validate_segments(const Args&... args) const {
    const auto segments = search(args...);
    for_each_index("ksscan::validate_segments", dispatcher_.exec(), segments.count + 1,
                   ValidateOffset<typename decltype(segments.offsets)::Item>{
                       segments, &report_->bad_segments});
    wait();
    if (report_->bad_segments) reject_segments(call_, operands_);
  }

  void mark_heads(const Args&... args) const {
    const Exec& exec = dispatcher_.exec();
    const Index words = HeadMask::words_for(length());
    if constexpr (has_segments) {
      const auto segments = search(args...);
      using Mark =
          MarkSegment<decltype(unsegmented(false)), typename decltype(segments.offsets)::Item>;
      for_each_index("ksscan::clear_heads", exec, words, ClearHeads{heads_, length()});
      for_each_index("ksscan::mark_segments", exec, segments.count,
                     Mark{unsegmented(false), heads_, segments});
    } else {
      using Key = stored_t<element_t<typename S::template Option<Role::keys>>>;
      const auto& keys = pick<Role::keys>(args...).value;
      const Layout layout = along_axis(keys.stride(0), length(), operands_.reverse);
      for_each_index("ksscan::mark_keys", exec, words,
                     MarkKeys<Key>{as_array<const Key>(keys, layout), heads_, length()});
    }
  }

  const Call& call_;
  const ScanOperands& operands_;
  BaseProblem base_;
  Dispatcher<Exec, method_for<S>()> dispatcher_;
  bool needs_dry_run_;  // so that an overflow never costs the input
  Report* report_ = nullptr;
  HeadMask heads_{};
};

// Defined in across.hpp, which comes with the option.
template <class S, class BaseProblem, class... Args>
class MpiExecution;

// Returns step(), which checks arguments before `execute`. If it throws, so do any other ranks.
template <class Step, class... Args>
auto check_arguments([[maybe_unused]] const Call& call, const Step& step,
                     [[maybe_unused]] const Args&... args) {
  if constexpr (has<Role::across, Args...> && !has<Role::explain, Args...>)
    return pick<Role::across>(args...).value.ranks(call).or_report_failure(step);
  else return step();
}

template <class S, class BaseProblem, class... Args>
void execute(const Call& call, const ScanOperands& operands, bool in_place,
             const BaseProblem& problem, const Args&... args) {
  using Chosen =
      std::conditional_t<S::template has<Role::across>, MpiExecution<S, BaseProblem, Args...>,
                         Execution<S, BaseProblem, Args...>>;
  Chosen(call, operands, in_place, problem, args...)(args...);
}

}  // namespace ksscan::impl
