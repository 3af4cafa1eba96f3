// Builds the Problem of a Job, and runs it on the path that the Job names.
#pragma once

#include <cstring>
#include <tuple>
#include <type_traits>

#include "../problem/recurrence.hpp"
#include "../problem/seed.hpp"
#include "../problem/segmented.hpp"
#include "../run/data_errors.hpp"
#include "../run/dispatch.hpp"
#include "kernel_list.hpp"
#include "reset_recurrence.hpp"
#include "segments.hpp"
#include "target.hpp"

namespace ksscan::impl {

template <class T>
Array<T> array_of(const TypedArray& array, const Layout& layout) {
  return {static_cast<T*>(const_cast<void*>(array.data)), layout};
}

// The problem of a job, without its segments.
template <class Spec>
auto line_problem(const Job& job) {
  using Operators =
      std::tuple<Plus, Multiplies, Minimum, Maximum, LogAddExp, Recur, RecurOrReset, Plus>;
  using Op = std::tuple_element_t<Spec::op, Operators>;
  using Out = typename Spec::Out;
  constexpr bool recurs = has_factors(Spec::op);
  using State = widened_t<Out>;
  using Map = std::conditional_t<OneOf<Op, Recur>, Affine<State>, ResetMap>;
  using Acc = std::conditional_t<recurs, Map, working_t<Op, State>>;
  using Terms = Source<Acc, Array<const typename Spec::In>, State>;
  using Results = Sink<Acc, Array<Out>, State>;

  const auto& [request, geometry] = std::tie(job.request, job.geometry);
  Terms terms{array_of<const typename Spec::In>(request.in, geometry.in),
              request.init || request.init_value, seed_value<Op, Acc, false>(),
              array_of<const State>(request.init, geometry.init)};
  if (request.init_value) {
    State seed;
    std::memcpy(static_cast<void*>(&seed), request.init_value->bytes, sizeof seed);
    terms.common_seed = convert<Acc>(seed);
  }
  Results results{array_of<Out>(request.out, geometry.out),
                  request.offsets ? !request.reverse : request.exclusive,
                  array_of<State>(request.total, geometry.total)};
  if (request.offsets) results.ends = array_of<Out>(request.out, geometry.ends);

  if constexpr (recurs) {
    auto source =
        with_factors(terms, array_of<const typename Spec::A>(request.a, geometry.factors));
    return Problem<decltype(source), Results, Op, Library>{geometry.shape, source, results, {}};
  } else {
    return Problem<Terms, Results, Op, Library>{geometry.shape, terms, results, {}};
  }
}

template <class Path, class P>
std::size_t scan_on(const Path& path, const P& problem, const Scratch* scratch) {
  static_assert(Path::template holds<P>);
  const auto plan = path.plan(problem);
  if (scratch != nullptr) path.run(problem, plan, *scratch);
  return plan.scratch_bytes;
}

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
// Sums of float and double take the kernels of `reproducible`, with which a sum of non-negative
// values never falls.
template <class P>
std::size_t scan_on_gpu(const gpu::Queue& queue, const P& problem, const Scratch* scratch) {
  // Only the library's own kernels launch without an initialised Kokkos.
  using Own = Problem<decltype(P::source), decltype(P::sink), typename P::Op, Library>;
  const Own own{problem.shape, problem.source, problem.sink, problem.op};
  if constexpr (OneOf<typename P::Op, Plus, SegmentedOp<Plus>> &&
                OneOf<typename P::Out, float, double>) {
    using Tuned = TunedGpuReproduciblePath<vendor::Tuning>;
    if constexpr (Tuned::holds<Own>) {
      if (const auto plan = Tuned{queue}.plan(own)) {
        if (scratch != nullptr) Tuned{queue}.run(own, *plan, *scratch);
        return plan->scratch_bytes;
      }
    }
    // Twice the usual scratch allows segments pieces of 256, and so 16 times as many threads.
    const GenericReproduciblePath<GpuLoops> generic{{queue}, "ksscan::scan", 64};
    const auto local = make_problem(problem.shape, problem.source, problem.sink, problem.op);
    if (scratch != nullptr) generic.run(local, *scratch);
    return generic.plan(local).scratch_bytes;
  } else {
    return scan_on(GpuPath{queue}, own, scratch);
  }
}
#endif

template <class P>
std::size_t scan_on_target(const Target& target, const P& problem, const Scratch* scratch) {
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  if (target.backend != KSSCAN_HOST) return scan_on_gpu(queue_of(target), problem, scratch);
#endif
  return scan_on(HostPath{workers_of(target)}, problem, scratch);
}

// Throws on the host if the offsets do not fit, and has then restored counts that they overwrote.
template <class Source, class Base>
std::size_t scan_offsets(const Job& job, const Problem<Source, Base, Plus, Library>& sums,
                         const Scratch* scratch) {
  using Word = typename Source::Value;
  const Request& scan = job.request;
  const auto [least, span, signed_counts] = job.range.value_or(OffsetRange<std::uint64_t>{});
  DataError error;
  const OffsetsSink<Base, Word> sink{
      sums.sink,
      {static_cast<Word>(least), static_cast<Word>(span), signed_counts},
      ~Word{0},
      sums.shape.length,
      make_signal(c_call, scan.out, scan.target.backend == KSSCAN_HOST ? &error : nullptr)};
  using Tested = Problem<Source, OffsetsSink<Base, Word>, Plus, Library>;
  const Tested problem{sums.shape, sums.source, sink, {}};
  const std::size_t bytes = scan_on_target(scan.target, problem, scratch);
  if (error.suspected != 0) FindOverflow<Tested>{problem, job.geometry.in_place}(0);
  for (Index line = 0; error.found && job.geometry.in_place && line < sums.shape.lines; ++line)
    RestoreCounts<Tested>{problem}(line);
  require_offsets_fit(c_call, scan.out, sink.range, error);
  return bytes;
}

// Runs the kernel with that index, which is `first` or a later one of the same part. Inlined, their
// problems would all share one large stack frame.
template <std::size_t first>
[[gnu::noinline]] std::size_t scan_from(std::size_t index, const Job& job, const Scratch* scratch) {
  if constexpr (first + kernel_parts < std::tuple_size_v<KernelList>) {
    if (index != first) return scan_from<first + kernel_parts>(index, job, scratch);
  }
  using Spec = std::tuple_element_t<first, KernelList>;
  const auto lines = line_problem<Spec>(job);
  if constexpr (Spec::segmented) {
    const Target& target = job.request.target;
    const auto offsets = segment_offsets(job.request);
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
    if (target.backend != KSSCAN_HOST) {
      const SegmentSearch<std::int64_t> search{offsets, {job.ranks}};
      return scan_on_gpu(queue_of(target), with_segments(lines, {job.heads}, search), scratch);
    }
#endif
    const host::OffsetHeads heads(offsets, false);  // which the Schedule has validated
    return scan_on(HostPath{workers_of(target)},
                   host::Segmented<std::remove_const_t<decltype(lines)>>{lines, heads}, scratch);
  } else if constexpr (Spec::op == tested_sum) {
    return scan_offsets(job, lines, scratch);
  } else {
    return scan_on_target(job.request.target, lines, scratch);
  }
}

template <std::size_t part>
std::size_t KernelPart<part>::scan(std::size_t index, const Job& job, const Scratch* scratch) {
  return scan_from<part>(index, job, scratch);
}

}  // namespace ksscan::impl
