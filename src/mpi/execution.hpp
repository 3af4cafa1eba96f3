// Runs a call with `across`: reduces this rank's piece of each line, folds the totals of
// earlier ranks into a seed, and scans the piece from that seed. MPI folds them where the
// bracketing cannot matter. Otherwise each rank gathers all totals, and folds them in order.
#pragma once

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

#include "../run/indexed_calls.hpp"
#include "carries.hpp"
#include "ranks.hpp"

namespace ksscan::impl {

template <class S, class BaseProblem>
class MpiExecution {
  using Steps = CallSteps<S, BaseProblem>;

 public:
  explicit MpiExecution(Steps& steps)
      : steps_(steps), base_(steps.base), order_(line_order(steps.operands)), source_{input()} {}

  template <class... Args>
  Requirements requirements(const Args&... /*args*/) const {
    if (buffers_input && length() > (Index{1} << 61) / Index{sizeof(In)}) {
      steps_.call.fail("cannot allocate scratch for " + std::to_string(length()) + " values of " +
                       std::to_string(sizeof(In)) + " bytes");
    }
    PathPlan plan = steps_.dispatcher.plan(scanning(false));
    if (!base_.empty()) {
      const PathPlan first = steps_.dispatcher.plan(totalling());
      plan.launches =
          plan.launches * (steps_.needs_dry_run ? 2 : 1) + first.launches + buffers_input + 1;
      plan.scratch_bytes = std::max(plan.scratch_bytes, first.scratch_bytes);
    }
    // Without segments, the mask's memory is free for the seeds and the buffer.
    return {plan, seed_bytes() + (buffers_input ? length() * sizeof(In) : 0), true, sizeof(Acc)};
  }

  template <class... Args>
  void run(const Args&... args) {
    Ranks ranks = pick<Role::across>(args...).value.ranks(steps_.call, steps_.operands.reverse);
    const auto region = steps_.dispatcher.region();
    find_seeds(ranks, describe_option<Role::scratch>("scratch", args...));
    const auto guard = [&](const auto& step) { ranks.collectively(piece(ranks), step); };
    if constexpr (S::select) guard([&] { select(); });
    else steps_.scan_and_check([&](bool dry_run) { scan(scanning(dry_run)); }, guard);
    steps_.deliver_total(ranks.any_contributes(), args...);
  }

 private:
  using Acc = typename BaseProblem::Acc;
  using In = typename BaseProblem::In;
  using Op = typename BaseProblem::Op;

  static constexpr bool exact = BuiltInNumeric<Op, Acc> && (Integer<Acc> || Extremum<Op>);
  static constexpr bool in_rank_order = S::template has<Role::sequential> && !exact;
  // A path may load twice in each of its two runs, so a user's `load` runs once, into a buffer.
  static constexpr bool buffers_input = S::indexed;
  static constexpr Index message_limit = Index{4} << 20;  // bytes, from all ranks together

  Index length() const { return base_.shape.length; }
  Index lines() const { return base_.shape.lines; }

  Array<const In> input() const {
    if constexpr (buffers_input) return {nullptr, base_.source.memory.layout};
    else return base_.source.memory;
  }

  auto source() const {
    if constexpr (S::recurs) return with_factors(source_, base_.source.factors);
    else return source_;
  }

  // The first pass, which writes only the total of each line.
  auto totalling() const {
    using Item = std::conditional_t<S::recurs, typename BaseProblem::Out, In>;
    const Sink<Acc, Discard<Item>, Acc> sink{.memory = {source_.memory.layout},
                                             .totals = {own_totals_, per_line(base_.shape)}};
    return make_problem(base_.shape, source(), sink, base_.op);
  }

  // The second pass. It writes no totals, since a piece's are not the line's.
  auto scanning(bool dry_run) const {
    auto sink = base_.sink;
    sink.totals = {};
    sink.total = nullptr;
    return steps_.checked(make_problem(base_.shape, source(), sink, base_.op), dry_run);
  }

  // The problem through which the totals over all ranks are written.
  auto finishing() const {
    BaseProblem problem = base_;
    problem.sink.ends = {};
    return steps_.checked(problem, false);
  }

  std::size_t seed_bytes() const { return round_up(lines() * sizeof(Acc), scratch_alignment); }

  Piece piece(const Ranks& ranks) const {
    std::uint64_t hash = sizeof(Acc);
    const auto mix = [&](std::uint64_t word) { hash = (hash ^ word) * 0x100000001b3U; };
    for (const bool flag : {bool{Real<Acc>}, steps_.operands.reverse, Steps::checks,
                            S::tests_offsets, S::template has<Role::sequential>, by_mpi(ranks)})
      mix(flag);
    for (const Index extent : order_.shape.extent) mix(extent);
    return {lines(), hash, length() > 0 || (ranks.place() == 0 && base_.source.seeded)};
  }

  static bool by_mpi(const Ranks& ranks) { return exact && ranks.template scans<Op, Acc>(); }

  // A message's values for each line: own, earlier and all, or else each rank's.
  static Index rows(const Ranks& ranks) { return by_mpi(ranks) ? 3 : ranks.size(); }

  Index lines_per_message(const Ranks& ranks) const {
    const auto row_bytes = static_cast<Index>(rows(ranks) * sizeof(Acc));
    return std::max<Index>(1, std::min(lines(), message_limit / row_bytes));
  }

  void allocate(const Ranks& ranks, const MaybeOperand& scratch) {
    const Instance instance = steps_.dispatcher.instance();
    steps_.attach(workspace_.emplace(steps_.call, instance, requirements(), scratch));
    seeds_ = reinterpret_cast<Acc*>(workspace_->mask());
    const Index values = lines() + lines_per_message(ranks) * rows(ranks);
    pinned_ = Lease(steps_.call, "ranks", instance.queue, instance.allocate_pinned, instance.exec,
                    values * sizeof(Acc));
    own_totals_ = reinterpret_cast<Acc*>(pinned_.next_epoch().data);
  }

  // Only the first rank starts from `init`. The others get their seeds from the gathered totals.
  void prepare_source(const Ranks& ranks) {
    if constexpr (buffers_input) {
      In* const items = reinterpret_cast<In*>(reinterpret_cast<std::byte*>(seeds_) + seed_bytes());
      for_each_index("ksscan::load", steps_.dispatcher.exec(), length(),
                     KeepItem<decltype(base_.source.memory)>{base_.source.memory, items});
      source_.memory.data = items;
    }
    source_.common_seed = seed_value<typename S::Op, Acc, false>();
    if (ranks.place() > 0 || !base_.source.seeded) return;
    source_.seeded = true;
    source_.common_seed = base_.source.common_seed;
    if constexpr (S::init_view) {
      for_each_index("ksscan::copy_init", steps_.dispatcher.exec(), lines(),
                     CopySeed<BaseProblem>{base_, seeds_});
      use_seeds();
    }
  }

  void use_seeds() {
    source_.seeded = true;
    source_.seeds = {seeds_, per_line(base_.shape)};
  }

  template <class P>
  void scan(const P& problem) {
    steps_.template run<true>(problem, steps_.dispatcher.plan(problem), *workspace_);
  }

  // The end of all ranks' slots is the last value of the message.
  void select() {
    using Slot = parameter_t<decltype(base_.sink.memory.function), Place::first>;
    require_parameter<Slot>(steps_.call, "emit for slots", {0, own_totals_[3]});
    scan(scanning(false));
    steps_.wait();
    steps_.require_no_overflow();
    steps_.require_room();
  }

  void find_seeds(Ranks& ranks, const MaybeOperand& scratch) {
    const auto total_piece = [&] {
      scan(totalling());
      steps_.wait();
    };
    ranks.collectively(piece(ranks), [&] {
      allocate(ranks, scratch);
      prepare_source(ranks);
      if (!in_rank_order || ranks.place() == 0) total_piece();
    });

    if (!ranks.any_contributes()) {
      steps_.finish_empty_lines(finishing());
      return steps_.wait();
    }
    if constexpr (exact) {
      if (by_mpi(ranks)) return scan_totals(ranks);
    }
    ranks.gather_pieces(piece(ranks));
    if (!in_rank_order) {
      share(ranks, 0, ranks.size());
    } else {
      // Each rank continues from the one before, so its totals cover the whole line so far.
      for (int turn = 0; turn < ranks.size(); ++turn) {
        if (ranks.contributors(turn, turn + 1) == 0) continue;
        ranks.collectively(piece(ranks), [&] {
          if (turn > 0 && turn == ranks.place()) total_piece();
        });
        share(ranks, turn, turn + 1);
      }
    }
  }

  // An empty piece has the identity as its total.
  void scan_totals(const Ranks& ranks) {
    Acc* const own = own_totals_ + lines();
    for (Index start = 0, width = 0; start < lines(); start += width) {
      width = std::min(lines_per_message(ranks), lines() - start);
      for (Index k = 0; k < width; ++k) own[k] = own_totals_[order_(start + k)];
      ranks.template scan<Op>(own, own + width, own + 2 * width, static_cast<int>(width));
      if (ranks.place() > 0) fold(own + width, start, width, 1, 1, false);
      fold(own + 2 * width, start, width, 1, 0, true);
      steps_.wait();
    }
    if (ranks.place() > 0) use_seeds();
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
      fold(values, start, width, count, earlier, is_last);
      steps_.wait();
    }
    if (earlier > 0) use_seeds();
  }

  void fold(const Acc* values, Index start, Index width, int count, int earlier, bool last) const {
    const FoldRanks<decltype(finishing())> kernel{finishing(), order_,  values, start, width,
                                                  count,       earlier, last,   seeds_};
    for_each_index("ksscan::fold_ranks", steps_.dispatcher.exec(), width, kernel);
  }

  Steps& steps_;
  BaseProblem& base_;
  LineOrder order_;
  Source<Acc, Array<const In>, Acc, S::saturates> source_;
  std::optional<Workspace> workspace_;
  Lease pinned_;
  Acc* own_totals_ = nullptr;  // pinned: one per line, then room for a message
  Acc* seeds_ = nullptr;
};

}  // namespace ksscan::impl
