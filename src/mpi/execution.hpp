// Runs a call with `across`: total this rank's piece of each line, share the totals, fold those of
// earlier ranks into a seed, and scan the piece from that seed.
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

#include "../run/execute.hpp"
#include "carries.hpp"
#include "ranks.hpp"

namespace ksscan::impl {

template <class S, class BaseProblem, class... Args>
class MpiExecution {
 public:
  MpiExecution(const Call& call, const ScanOperands& operands, bool in_place,
               const BaseProblem& problem, const Args&... args)
      : call_(call),
        operands_(operands),
        base_(problem),
        dispatcher_(make_dispatcher<S>(call, args...)),
        order_(line_order(operands)),
        source_{input()},
        needs_dry_run_(checks && in_place) {}

  void operator()(const Args&... args) {
    if constexpr (S::template has<Role::explain>) {
      *pick<Role::explain>(args...).value = requirements().plan();
    } else {
      Ranks ranks = pick<Role::across>(args...).value.ranks(call_, operands_.reverse);
      const auto region = dispatcher_.region();
      find_seeds(ranks, args...);
      scan_piece(ranks);
      if constexpr (S::total_scalar) {
        if (ranks.contributors(0, ranks.size()) > 0 || HasIdentity<typename S::Op, Acc>) {
          deliver_total<S>(*base_.sink.total, args...);
        }
      }
    }
  }

 private:
  using Acc = typename BaseProblem::Acc;
  using In = typename BaseProblem::In;

  static constexpr bool checks = Types<S>::checks;
  static constexpr bool in_rank_order = S::template has<Role::sequential>;
  // A path may load twice in each of its two runs, so a user's `load` runs once, into a buffer.
  static constexpr bool buffers_input = S::indexed;
  static constexpr Index message_limit = Index{4} << 20;  // bytes, from all ranks together

  Index length() const { return base_.shape.length; }
  Index lines() const { return base_.shape.lines; }
  bool empty() const { return length() == 0 || lines() == 0; }

  Array<const In> input() const {
    if constexpr (buffers_input) return {nullptr, base_.source.memory.layout};
    else return base_.source.memory;
  }

  Report* report() const { return workspace_ ? workspace_->report() : nullptr; }

  auto totalling() const {
    const Sink<Acc, Discard<In>, Acc> sink{.memory = {source_.memory.layout},
                                           .totals = {own_totals_, per_line(base_.shape)}};
    return make_problem(base_.shape, source_, sink, base_.op);
  }

  // The end of a piece is not the end of the line, so the two write different things.
  auto scanning(bool dry_run) const {
    auto sink = base_.sink;
    sink.totals = {};
    sink.total = nullptr;
    return checking<S>(make_problem(base_.shape, source_, sink, base_.op), report(), dry_run);
  }

  auto finishing() const {
    BaseProblem problem = base_;
    problem.sink.ends = {};
    return checking<S>(problem, report(), false);
  }

  std::size_t seed_bytes() const { return round_up(lines() * sizeof(Acc), scratch_alignment); }

  Requirements requirements() const {
    if (buffers_input && length() > (Index{1} << 61) / Index{sizeof(In)}) {
      call_.fail("cannot allocate scratch for " + std::to_string(length()) + " values of " +
                 std::to_string(sizeof(In)) + " bytes");
    }
    PathPlan path_plan = empty() ? dispatcher_.idle() : dispatcher_.plan(scanning(false));
    if (!empty()) {
      const PathPlan first = dispatcher_.plan(totalling());
      path_plan.launches =
          path_plan.launches * (needs_dry_run_ ? 2 : 1) + first.launches + buffers_input + 1;
      path_plan.scratch_bytes = std::max(path_plan.scratch_bytes, first.scratch_bytes);
    }
    // Without segments, the mask's memory is free for the seeds and the buffer.
    return {path_plan, seed_bytes() + (buffers_input ? length() * sizeof(In) : 0), true};
  }

  Piece piece(const Ranks& ranks) const {
    std::uint64_t hash = sizeof(Acc);
    const auto mix = [&](std::uint64_t word) { hash = (hash ^ word) * 0x100000001b3U; };
    for (const bool flag : {bool{Real<Acc>}, operands_.reverse, checks, in_rank_order}) mix(flag);
    for (const Index extent : order_.shape.extent) mix(extent);
    return {lines(), hash, length() > 0 || (ranks.place() == 0 && base_.source.seeded)};
  }

  Index lines_per_message(const Ranks& ranks) const {
    const auto row_bytes = static_cast<Index>(ranks.size() * sizeof(Acc));
    return std::max<Index>(1, std::min(lines(), message_limit / row_bytes));
  }

  void allocate(const Ranks& ranks, const Args&... args) {
    const Instance instance = dispatcher_.instance();
    workspace_.emplace(call_, instance, requirements(),
                       describe_option<Role::scratch>("scratch", args...));
    seeds_ = reinterpret_cast<Acc*>(workspace_->mask());
    if constexpr (S::total_scalar) {
      base_.sink.total = reinterpret_cast<Acc*>(report()->total);
    }
    const Index values = lines() + lines_per_message(ranks) * ranks.size();
    pinned_ = Lease(call_, "ranks", instance.queue, instance.allocate_pinned, instance.exec,
                    values * sizeof(Acc));
    own_totals_ = reinterpret_cast<Acc*>(pinned_.next_epoch().data);
  }

  // Only the first rank starts from `init`. The others have no seed until they hear from it.
  void prepare_source(const Ranks& ranks) {
    if constexpr (buffers_input) {
      In* const items = reinterpret_cast<In*>(reinterpret_cast<std::byte*>(seeds_) + seed_bytes());
      for_each_index("ksscan::load", dispatcher_.exec(), length(),
                     KeepItem<decltype(base_.source.memory)>{base_.source.memory, items});
      source_.memory.data = items;
    }
    if constexpr (BuiltInNumeric<typename S::Op, Acc>)
      source_.common_seed = neutral<typename S::Op, Acc>();
    if (ranks.place() > 0 || !base_.source.seeded) return;
    source_.seeded = true;
    source_.common_seed = base_.source.common_seed;
    if constexpr (S::init_view) {
      for_each_index("ksscan::copy_init", dispatcher_.exec(), lines(),
                     CopySeed<BaseProblem>{base_, seeds_});
      use_seeds();
    }
  }

  void use_seeds() {
    source_.seeded = true;
    source_.seeds = {seeds_, per_line(base_.shape)};
  }

  template <class P>
  void run(const P& problem) {
    if (!empty()) {
      dispatcher_.run(problem, workspace_->next_scratch());
    } else if (problem.sink.wants_total()) {
      finish_empty_lines(dispatcher_.exec(), problem);
    }
  }

  void wait() const { dispatcher_.exec().fence("ksscan::wait"); }

  void find_seeds(Ranks& ranks, const Args&... args) {
    const auto total_piece = [&] {
      run(totalling());
      wait();
    };
    ranks.collectively(piece(ranks), [&] {
      allocate(ranks, args...);
      prepare_source(ranks);
      if (!in_rank_order || ranks.place() == 0) total_piece();
    });

    if (ranks.contributors(0, ranks.size()) == 0) {
      finish_empty_lines(dispatcher_.exec(), finishing());
      wait();
    } else if (!in_rank_order) {
      share(ranks, 0, ranks.size());
    } else {
      // Each rank carries on from the one before, so its totals cover the whole line so far.
      for (int turn = 0; turn < ranks.size(); ++turn) {
        if (ranks.contributors(turn, turn + 1) == 0) continue;
        ranks.collectively(piece(ranks), [&] {
          if (turn > 0 && turn == ranks.place()) total_piece();
        });
        share(ranks, turn, turn + 1);
      }
    }
  }

  // Sends the totals of the places from `first` up to `last` to every rank, and folds them there.
  void share(const Ranks& ranks, int first, int last) {
    Acc* const values = own_totals_ + lines();
    const int count = ranks.contributors(first, last);
    const int earlier = ranks.contributors(first, std::min(last, ranks.place()));
    const bool is_last = ranks.contributors(last, ranks.size()) == 0;
    for (Index start = 0, width = 0; start < lines(); start += width) {
      width = std::min(lines_per_message(ranks), lines() - start);
      ranks.gather(first, last, values, static_cast<int>(width * sizeof(Acc)), [&](std::byte* to) {
        for (Index k = 0; k < width; ++k) {
          std::memcpy(to + k * sizeof(Acc), own_totals_ + order_(start + k), sizeof(Acc));
        }
      });
      for_each_index("ksscan::fold_ranks", dispatcher_.exec(), width,
                     FoldRanks<decltype(finishing())>{finishing(), order_, values, start, width,
                                                      count, earlier, is_last, seeds_});
      wait();
    }
    if (earlier > 0) use_seeds();
  }

  void scan_piece([[maybe_unused]] Ranks& ranks) {
    if constexpr (checks) {
      ranks.collectively(piece(ranks), [&] {
        run(scanning(needs_dry_run_));
        wait();
        require_no_overflow<S>(call_, operands_, *report());
      });
    }
    if (!checks || needs_dry_run_) run(scanning(false));
    if (needs_dry_run_) wait();
  }

  const Call& call_;
  const ScanOperands& operands_;
  BaseProblem base_;
  Dispatcher<typename S::Exec, method_for<S>()> dispatcher_;
  LineOrder order_;
  Source<Acc, Array<const In>, Acc> source_;
  bool needs_dry_run_;  // so that an overflow on any rank never costs this one's input
  std::optional<Workspace> workspace_;
  Lease pinned_;
  Acc* own_totals_ = nullptr;  // pinned: one per line, then room for a message
  Acc* seeds_ = nullptr;
};

}  // namespace ksscan::impl
