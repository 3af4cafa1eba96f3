// A call with `segments` or `keys` on the tuned CPU path, which finds the heads as it scans.
#pragma once

#include "../impl_host/segments.hpp"
#include "masks.hpp"
#include "steps.hpp"

namespace ksscan::impl {

template <class S, class P, class Path = typename PathChoice<S>::Chosen>
concept WalksSegments = S::segmented && Path::walks_segments &&
                        Path::template holds<decltype(std::declval<CallSteps<S, P>>().checked(
                            std::declval<P>(), false))>;

template <class S, class BaseProblem>
class HostSegmentsExecution {
  using Steps = CallSteps<S, BaseProblem>;

 public:
  explicit HostSegmentsExecution(Steps& steps) : steps_(steps), base_(steps.base) {}

  template <class... Args>
  Requirements requirements(const Args&... args) const {
    return requirements_of(steps_.dispatcher.plan(problem(false, heads(nullptr, args...))));
  }

  template <class... Args>
  void run(const Args&... args) {
    const auto plan = steps_.dispatcher.plan(problem(false, heads(nullptr, args...)));
    Workspace workspace(steps_.call, steps_.dispatcher.instance(), requirements_of(plan),
                        describe_option<Role::scratch>("scratch", args...));
    const auto region = steps_.dispatcher.region();
    steps_.attach(workspace);
    const auto found = heads(workspace.mask(), args...);
    const auto check_offsets = [&]([[maybe_unused]] bool suspected) {
      if constexpr (has_offsets) {
        const auto offsets = steps_.segment_offsets(args...);
        if (suspected || offsets.is_bad(0) || offsets.is_bad(offsets.count)) {
          require_valid_segments(steps_.call, steps_.operands, offsets);
        }
      }
    };
    check_offsets(base_.empty());
    if constexpr (!has_offsets) {
      if (marks_keys()) steps_.mark_keys(steps_.key_marker(mask(workspace.mask()), args...));
    } else if constexpr (S::total_view) {
      if (base_.empty())
        steps_.finish_empty_lines(by_segment(steps_.checked(base_, false), found.count));
    }
    steps_.scan_and_check(
        [&](bool dry_run) {
          steps_.template run<false>(problem(dry_run, found), plan, workspace);
          check_offsets(found.rejected());
        },
        [](const auto& step) { step(); });
  }

 private:
  static constexpr bool has_offsets = S::template has<Role::segments>;

  // A transform's `store` may overwrite anything.
  bool overwrites_input() const { return S::indexed || steps_.geometry.in_place; }
  bool marks_keys() const {
    return !has_offsets && !base_.empty() && (S::indexed || steps_.geometry.may_overwrite_keys);
  }

  Index line_words() const { return HeadMask::words_for(base_.shape.length); }
  HeadMask mask(std::uint32_t* words) const {
    return {words, steps_.geometry.keys_for_each_line ? line_words() : 0};
  }

  template <class... Args>
  auto heads([[maybe_unused]] std::uint32_t* words, const Args&... args) const {
    if constexpr (has_offsets) {
      return host::OffsetHeads(steps_.segment_offsets(args...),
                               overwrites_input() || S::template has<Role::checked>);
    } else {
      return host::KeyHeads(base_.shape, steps_.key_marker({}, args...).keys,
                            steps_.geometry.keys_for_each_line,
                            mask(marks_keys() ? words : nullptr));
    }
  }

  auto problem(bool dry_run, const host::Heads& found) const {
    const auto lines = steps_.checked(base_, dry_run);
    return host::Segmented<std::remove_const_t<decltype(lines)>>{lines, found};
  }

  Requirements requirements_of(PathPlan plan) const {
    plan.launches = plan.launches * (steps_.needs_dry_run ? 2 : 1) + marks_keys() +
                    (S::total_view && base_.empty());
    const Index lines = !marks_keys()                        ? 0
                        : steps_.geometry.keys_for_each_line ? base_.shape.lines
                                                             : 1;
    return {.path_plan = plan, .mask_bytes = lines * line_words() * sizeof(std::uint32_t)};
  }

  Steps& steps_;
  BaseProblem& base_;
};

}  // namespace ksscan::impl
