// Runs a case of the ordinary suite on the emulated HIP path, under a schedule of its own.
#pragma once

#include <cstdint>
#include <sstream>
#include <string>

#include "bridge.hpp"
#include "emulator/emulator.hpp"
#include "staged_trial.hpp"

namespace ksscan::test {

enum class Wrapping : unsigned char { plain, segmented, transform, checked };

// What the calls make of their Views and options. `K` must be the kind of `staged`, signs aside.
template <class K>
PlainProblem<K> problem_of(Trial& trial, const StagedTrial& staged) {
  using Op = typename K::Op;
  using Acc = typename K::Acc;
  using Out = typename K::Out;
  const Case& scan = trial.scan;
  const impl::Arrangement& arrangement = staged.arrangement;
  auto* const out = static_cast<Out*>(staged.out);
  const auto* const init = static_cast<const Out*>(staged.init);

  PlainProblem<K> problem{arrangement.shape,
                          {{static_cast<const typename K::In*>(staged.in), arrangement.in}},
                          {{out, arrangement.out}},
                          {}};
  if constexpr (requires { problem.op.saw_junk; }) problem.op.saw_junk = &trial.saw_junk;

  auto& source = problem.source;
  source.seeded = scan.has_init() || scan.form != Form::inclusive;
  if constexpr (impl::Tame<Op, Acc>) {
    source.common_seed = source.seeded ? impl::identity<Op, Acc>() : impl::neutral<Op, Acc>();
  }
  if (scan.extras == Extras::common_init) source.common_seed = impl::convert<Acc>(*init);
  if (scan.extras == Extras::own_init) source.seeds = {init, arrangement.init};

  auto& sink = problem.sink;
  sink.exclusive = scan.form == Form::exclusive || (scan.form == Form::offsets && !scan.reverse);
  if (scan.form == Form::offsets) sink.ends = {out, arrangement.ends};
  if (scan.has_total()) sink.totals = {static_cast<Out*>(staged.total), arrangement.total};
  return problem;
}

template <class K>
TransformProblem<K> as_transform(const PlainProblem<K>& plain) {
  const auto& [shape, source, sink, op] = plain;
  return {shape,
          {{{const_cast<typename K::In*>(source.memory.data)}, source.memory.layout},
           source.seeded,
           source.common_seed,
           source.seeds},
          {{{sink.memory.data}, sink.memory.layout}, sink.exclusive, sink.totals, {}, sink.ends},
          op};
}

template <Tiles tiles, class P>
const char* launch(const P& problem, StagedTrial& staged) {
  const impl::Route route = HipPath<tiles, P>::plan(problem);
  HipPath<tiles, P>::run(problem, staged.scratch(route.scratch_bytes));
  return route.kernel;
}

// Returns what went wrong, or nothing. The case must not be empty. `Compiled` is the kind whose
// kernel runs, which for a signed sum is the unsigned one.
template <class K, Tiles tiles = Tiles::shipped, Wrapping wrapping = Wrapping::plain,
          class Compiled = K>
std::string attempt_on_hip(const Case& description) {
  static std::uint32_t attempts = 0;
  emulator::schedule = emulator::Schedule::from_seed(attempts++);

  Trial trial = make_trial<K>(description);
  const Case& scan = trial.scan;
  StagedTrial staged(trial);
  const PlainProblem<Compiled> plain = problem_of<Compiled>(trial, staged);
  const char* kernel = nullptr;
  if constexpr (wrapping == Wrapping::segmented) {
    const Index count = std::ssize(scan.segments) - 1;
    for (Index k = 0; k < count; ++k) {
      if (scan.segments[k] == scan.segments[k + 1]) plain.finish_empty(k);
    }
    auto heads = staged.heads();
    const impl::SegmentSearch<Index> search{
        {scan.segments.data(), {}}, count, scan.length(), scan.reverse};
    kernel = launch<tiles>(impl::with_segments(plain, {heads.data()}, search), staged);
  } else if constexpr (wrapping == Wrapping::transform) {
    kernel = launch<tiles>(as_transform<K>(plain), staged);
  } else if constexpr (wrapping == Wrapping::checked) {
    int overflow = 0;  // the outputs wrap all the same
    kernel = launch<tiles>(impl::with_checks<int, int>(plain, &overflow, false), staged);
  } else {
    kernel = launch<tiles>(plain, staged);
  }
  staged.copy_back();

  std::ostringstream report;
  if (const std::string mismatch = trial.mismatch(); !mismatch.empty()) {
    report << mismatch << "\n  " << kernel << "; " << emulator::schedule;
  }
  return report.str();
}

}  // namespace ksscan::test
