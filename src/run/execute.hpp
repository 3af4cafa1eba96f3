// Runs a call whose arguments have passed their checks: plans it, finds its memory, applies the
// options that wrap the Problem, and waits where an option asks for that.
#pragma once

#include <Kokkos_Core.hpp>

#include "../problem/segmented.hpp"
#include "masks.hpp"
#include "steps.hpp"

namespace ksscan::impl {

// A call on one process.
template <class S, class BaseProblem>
class Execution {
  using Steps = CallSteps<S, BaseProblem>;

 public:
  explicit Execution(Steps& steps) : steps_(steps), base_(steps.base) {
    if (steps.geometry.keys_for_each_line) mask_.line_stride = line_words();
  }

  template <class... Args>
  Requirements requirements(const Args&... args) const {
    return requirements_of(steps_.dispatcher.plan(problem(false, args...)));
  }

  template <class... Args>
  void run(const Args&... args) {
    const auto plan = steps_.dispatcher.plan(problem(false, args...));
    Workspace workspace(steps_.call, steps_.dispatcher.instance(), requirements_of(plan),
                        describe_option<Role::scratch>("scratch", args...));
    const auto region = steps_.dispatcher.region();
    steps_.attach(workspace);
    mask_.words = workspace.mask();
    if constexpr (has_segments) prepare_segments(segment_offsets(args...), args...);
    else if constexpr (S::segmented || marks_selected) fill_mask(args...);

    const auto scan = [&](bool dry_run) {
      const auto& whole = problem(dry_run, args...);
      steps_.template run<has_totals>(whole, plan, workspace);
      if constexpr (walks && has_segments) {
        if (whole.heads.rejected())
          require_valid_segments(steps_.call, steps_.operands, segment_offsets(args...));
      }
    };
    steps_.scan_and_check(scan, [](const auto& step) { step(); });
    if (!Steps::checks && !TestsOffsets<BaseProblem> && (S::total_scalar || selection_waits()))
      steps_.wait();
    if constexpr (S::select) {
      if (steps_.report != nullptr) {
        steps_.require_no_overflow();
        steps_.require_room();
      }
    }
    steps_.deliver_total(!base_.empty() || base_.source.seeded, args...);
  }

 private:
  static constexpr bool has_segments = S::template has<Role::segments>;
  // Whether a line without elements has anything to write. Empty segments are left to MarkSegments.
  static constexpr bool has_totals =
      !S::segmented && (S::template has<Role::total> || S::form == Form::offsets);
  using Path = typename PathChoice<S>::Chosen;
  // The generic path loads each element twice, but a predicate must run once.
  static constexpr bool marks_selected =
      S::select && !S::template has<Role::sequential> && !Path::template holds<BaseProblem>;

  using Inner = std::remove_cvref_t<decltype(std::declval<Steps>().checked(
      std::declval<BaseProblem>(), false))>;
  // The CPU's path goes from head to head, and so takes no SegmentedProblem.
  static constexpr bool walks =
      S::segmented && requires { requires Path::walks_segments && Path::template holds<Inner>; };
  static constexpr bool validates = has_segments && S::template has<Role::checked> && !walks;

  using Offset = std::remove_const_t<element_t<typename S::template Option<Role::segments>>>;
  using Keys = typename S::template Option<Role::keys>;
  using Key = read_t<stored_t<element_t<Keys>>>;
  using Heads = std::conditional_t<has_segments,
                                   OffsetHeads<Offset, S::init_view    ? SegmentEnds::both
                                                       : S::total_view ? SegmentEnds::totals
                                                                       : SegmentEnds::none>,
                                   KeyHeads<Key, rank_of<Keys> != 1>>;

  static constexpr bool path_finds_heads() {
    if constexpr (S::segmented && requires { Path::finds_heads; })
      return Path::template holds<SegmentedProblem<Inner, Heads>>;
    else return walks;
  }

  // Keys that the call may overwrite are compared beforehand. A transform's `store` may do so.
  bool has_mask() const {
    if constexpr (!path_finds_heads()) return S::segmented || marks_selected;
    else return !has_segments && (S::indexed || steps_.geometry.may_overwrite_keys);
  }

  // No path sees the offsets of lines without elements.
  int mask_launches() const {
    if (base_.shape.lines == 0) return 0;
    return has_segments ? (length() == 0 ? !walks || S::total_view : 2 * has_mask()) : has_mask();
  }

  Index length() const { return base_.shape.length; }
  Index line_words() const { return HeadMask::words_for(length()); }
  Index mask_lines() const { return mask_.line_stride > 0 ? base_.shape.lines : 1; }

  // Whether the call is a selection that must wait to learn if its indices and count fit.
  bool selection_waits() const {
    if constexpr (S::select) {
      const Index first = base_.source.common_seed;
      const Index lowest = base_.sink.memory.first;
      const Index highest = lowest + std::max<Index>(length() - 1, 0);
      return S::template has<Role::checked> || !fits<typename S::Out>(lowest) ||
             !fits<typename S::Out>(highest) || !fits<typename S::Total>(first) ||
             !fits<typename S::Total>(Plus{}(first, length()));
    } else {
      return false;
    }
  }

  template <class... Args>
  SegmentOffsets<Offset> segment_offsets(const Args&... args) const {
    const auto& view = pick<Role::segments>(args...).value;
    return {{impl::data_of(view), {.step = impl::stride_of(view, 0)}},
            impl::extent_of(view, 0) - 1,
            length(),
            steps_.operands.reverse};
  }

  template <class... Args>
  Array<const Key> keys(const Args&... args) const {
    return as_array<const Key>(pick<Role::keys>(args...).value, steps_.geometry.keys);
  }

  // The problem that the path gets.
  template <class... Args>
  decltype(auto) problem(bool dry_run, [[maybe_unused]] const Args&... args) const {
    if constexpr (marks_selected) {
      const auto& [memory, seeded, common_seed, seeds] = base_.source;
      const Source<Index, SelectedBits, typename Types<S>::Seed> source{
          {mask_, memory.layout}, seeded, common_seed, seeds};
      return make_problem(base_.shape, source, base_.sink, base_.op);
    } else if constexpr (walks && has_segments) {
      // A transform's `store` may overwrite anything.
      const bool check_first =
          S::indexed || steps_.geometry.in_place || S::template has<Role::checked>;
      return host::Segmented<Inner, host::OffsetHeads<Offset>>{
          steps_.checked(base_, dry_run), {segment_offsets(args...), check_first}};
    } else if constexpr (walks) {
      return host::Segmented<Inner, host::KeyHeads<Key>>{
          steps_.checked(base_, dry_run),
          {base_.shape, keys(args...), steps_.geometry.keys_for_each_line, mask_}};
    } else if constexpr (has_segments) {
      return with_segments(steps_.checked(base_, dry_run), Heads{segment_offsets(args...), signal_},
                           mask_);
    } else if constexpr (S::segmented) {
      return with_segments(steps_.checked(base_, dry_run), Heads{keys(args...)}, mask_);
    } else {
      return steps_.checked(base_, dry_run);
    }
  }

  Requirements requirements_of(PathPlan plan) const {
    if (has_totals && length() == 0 && base_.shape.lines > 0) ++plan.launches;
    if (steps_.needs_dry_run) plan.launches *= 2;
    plan.launches += mask_launches() + validates;
    const Index mask_words = has_mask() ? line_words() * mask_lines() : 0;
    return {.path_plan = plan,
            .mask_bytes = mask_words * sizeof(std::uint32_t),
            .report = S::total_scalar || S::template has<Role::checked> || selection_waits(),
            .total_bytes = sizeof(typename BaseProblem::Acc)};
  }

  // Tests the offsets that the path will not, and marks their heads if it cannot find them.
  template <class... Args>
  void prepare_segments(const SegmentOffsets<Offset>& offsets,
                        [[maybe_unused]] const Args&... args) {
    if constexpr (walks) {
      if (base_.empty() || offsets.is_bad(0) || offsets.is_bad(offsets.count))
        require_valid_segments(steps_.call, steps_.operands, offsets);
      if constexpr (S::total_view) {
        if (base_.empty())
          steps_.finish_empty_lines(by_segment(steps_.checked(base_, false), offsets.count));
      }
    } else {
      const auto& exec = steps_.dispatcher.exec();
      signal_ = steps_.signal(*steps_.operands.segments);
      if constexpr (validates) {
        for_each_index("ksscan::validate_segments", exec, offsets.count + 1,
                       Heads{offsets, signal_});
        reject_bad_segments(offsets);
      }
      if (mask_launches() > 0) mark_segments(exec, problem(false, args...).source.segments);
      if constexpr (!validates) reject_bad_segments(offsets);
    }
  }

  // Throws if a kernel has seen a bad offset, unless the call does not wait.
  void reject_bad_segments(const SegmentOffsets<Offset>& offsets) const {
    if (steps_.report == nullptr) return;
    using Find = FindMistake<SegmentOffsets<Offset>>;
    steps_.investigate(Find{offsets, offsets.count + 1, &steps_.report->error});
    require_no_bad_offset(steps_.call, steps_.operands, steps_.report->error);
  }

  template <class... Args>
  void fill_mask([[maybe_unused]] const Args&... args) const {
    if (mask_launches() == 0) return;
    const auto& exec = steps_.dispatcher.exec();
    if constexpr (marks_selected) {
      using Mark = MarkSelected<decltype(base_.source.memory)>;
      for_each_index("ksscan::mark_selected", exec, line_words(),
                     Mark{base_.source.memory, mask_, length()});
    } else {
      const MarkKeys<Key> mark{base_.shape, keys(args...), mask_lines(), mask_};
      for_each_index("ksscan::mark_keys", exec, mark.bytes(), mark);
    }
  }

  Steps& steps_;
  BaseProblem& base_;
  HeadMask mask_{};
  std::conditional_t<has_segments, ErrorSignal, Absent> signal_{};
};

// Defined in mpi/execution.hpp, which comes with the `across` option.
template <class S, class BaseProblem>
class MpiExecution;

// Returns check(), which validates arguments before `execute`. If it throws, so do any other ranks.
template <class Check, class... Args>
auto check_arguments([[maybe_unused]] const Call& call, const Check& check,
                     [[maybe_unused]] const Args&... args) {
  if constexpr (has<Role::across, Args...> && !has<Role::explain, Args...>) {
    return pick<Role::across>(args...).value.ranks(call).or_report_failure(check);
  } else {
    return check();
  }
}

template <class S, class P, class... Args>
void execute(const Call& call, const ScanOperands& operands, const ScanGeometry& geometry,
             P problem, const Args&... args) {
  using Steps = CallSteps<S, P>;
  Steps steps{call,
              operands,
              geometry,
              problem,
              {call, instance_among<typename S::Exec>(args...), label_of(call, args...)}};
  std::conditional_t<S::template has<Role::across>, MpiExecution<S, P>, Execution<S, P>> execution(
      steps);
  if constexpr (S::template has<Role::explain>) {
    *pick<Role::explain>(args...).value = execution.requirements(args...).plan();
  } else {
    execution.run(args...);
  }
}

}  // namespace ksscan::impl
