// Builds the Problem of a Job, and runs it on the path that the Job names.
#pragma once

#include <cstring>
#include <tuple>
#include <type_traits>

#include "../problem/recurrence.hpp"
#include "../problem/segmented.hpp"
#include "../run/data_errors.hpp"
#include "../run/dispatch.hpp"
#include "gradients.hpp"
#include "kernel_list.hpp"
#include "reset_recurrence.hpp"
#include "target.hpp"

namespace ksscan::impl {

template <class T>
Array<T> array_of(const TypedArray& array, const Layout& layout) {
  return {static_cast<T*>(const_cast<void*>(array.data)), layout};
}

// The problem of a job, without its segments.
template <class Spec>
auto line_problem(const Job& job) {
  using Operators = std::tuple<Plus, Multiplies, Minimum, Maximum, LogAddExp, Recur, RecurOrReset>;
  using Op = std::tuple_element_t<Spec::op == tested_sum ? KSSCAN_SUM : Spec::op, Operators>;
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
    return make_problem<Library>(geometry.shape, source, results, Op{});
  } else {
    return make_problem<Library>(geometry.shape, terms, results, Op{});
  }
}

// With five arrays, several lines at once evict each other from a CPU's cache: up to 6 times
// slower.
template <class T, class Sum>
inline constexpr int host::strip_lines<Adjoint<T, Sum>> = 1;

// The problem of a backward pass, whose `init` is that of the forward pass and so no seed.
template <class Spec, class T = typename Spec::Out, class A = typename Spec::A>
auto gradient_problem(const Job& job) {
  constexpr bool of_logs = Spec::op == logaddexp_gradient;
  using State = widened_t<T>;
  using Acc = std::conditional_t<of_logs, Adjoint<State>, AdjointRun<State>>;
  using Op = std::conditional_t<of_logs, LogAddExpBack, RecurBack>;
  using Memory = GradientMemory<T, A, of_logs>;

  const auto& [request, geometry] = std::tie(job.request, job.geometry);
  const auto a = array_of<const A>(request.a, geometry.factors);
  const auto* const saved = static_cast<const T*>(request.saved.data);
  const TypedArray& of_a = request.op == recurrence_gradient ? request.a_gradient : request.out;
  auto* const product = array_of<typename Memory::Product>(of_a, {}).data;
  const auto out = array_of<T>(request.out, geometry.out);
  const Memory memory{out,    out.layout, request.out.size(), saved,
                      a.data, product,    request.conjugates};
  const GradientSource<Acc, T, A> source{
      {array_of<const T>(request.in, geometry.in)}, a, request.conjugates};
  const Sink<Acc, Memory, State> sink{memory, false,
                                      array_of<State>(request.total, geometry.total)};
  return make_problem<Library>(geometry.shape, source, sink, Op{});
}

template <class Path, class P>
std::size_t scan_on(const Path& path, const P& problem, const Scratch* scratch) {
  static_assert(Path::template holds<P>);
  const auto plan = path.plan(problem);
  if (scratch != nullptr) path.run(problem, plan, *scratch);
  return plan.scratch_bytes;
}

// The sums that have the kernels of `reproducible`. A GPU always takes those, as with them a sum of
// non-negative values never falls.
template <class P>
concept RealSum = OneOf<typename P::Op, Plus> && OneOf<typename P::Out, float, double>;

template <class P>
std::size_t sum_on_generic_path(const Job& job, const P& problem, const Scratch* scratch) {
  const Loops loops{job.request.target, 16};
  // Twice the usual scratch allows segments pieces of 256, and so 16 times as many threads.
  const GenericReproduciblePath<Loops> generic{loops, "ksscan::scan", 64};
  const auto local = make_problem(problem.shape, problem.source, problem.sink, problem.op);
  if (scratch == nullptr) return generic.plan(local).scratch_bytes;
  if constexpr (HasOffsets<P>) {
    mark_segments(loops, problem.source.segments);
  } else if constexpr (is_flagged<typename P::Acc>) {
    const auto keys = key_marker(job);
    for_each_index("", loops, keys.bytes(), keys);
  }
  generic.run(local, *scratch);
  return generic.plan(local).scratch_bytes;
}

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
template <class P>
std::size_t scan_on_gpu(const Job& job, const P& problem, const Scratch* scratch) {
  const gpu::Queue queue = queue_of(job.request.target);
  // Only the library's own kernels launch without an initialised Kokkos.
  const auto own = make_problem<Library>(problem.shape, problem.source, problem.sink, problem.op);
  if constexpr (RealSum<P>) {
    using Tuned = TunedGpuReproduciblePath<vendor::Tuning>;
    const Tuned tuned{queue};
    const auto plan = tuned.plan(own);
    if (plan && scratch != nullptr) tuned.run(own, *plan, *scratch);
    return plan ? plan->scratch_bytes : sum_on_generic_path(job, problem, scratch);
  } else {
    return scan_on(GpuPath{queue}, own, scratch);
  }
}
#endif

template <class P>
std::size_t scan_lines(const Job& job, const P& problem, const Scratch* scratch) {
  const Request& scan = job.request;
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  if (scan.target.backend != KSSCAN_HOST) return scan_on_gpu(job, problem, scratch);
#endif
  if constexpr (RealSum<P>) {
    if (scan.reproducible)
      return scan_on(HostReproduciblePath{workers_of(scan.target)}, problem, scratch);
  }
  return scan_on(HostPath{workers_of(scan.target)}, problem, scratch);
}

// Calls use(problem) with the lines' heads from the job's segments or keys. Each kind is a kernel,
// so keys have one only for the types that a Schedule widens to.
template <class P, class Use>
std::size_t with_heads(const Job& job, const P& lines, const Use& use) {
  using Out = typename P::Out;
  if constexpr (!requires { lines.sink.memory.saved; } &&
                (OneOf<Out, float> || (sizeof(Out) >= 8 && !OneOf<Out, Kokkos::complex<float>>))) {
    const auto keys = key_marker(job);
    if (job.request.keys)
      return use(with_segments(lines, KeyHeads<std::int64_t, true>{keys.keys}, keys.mask));
  }
  const OffsetHeads<std::int64_t, SegmentEnds::both> heads{
      segment_offsets(job.request), make_signal(c_call, job.request.segments, nullptr)};
  return use(with_segments(lines, heads, {job.heads}));
}

// The lines restart at the job's segments or keys.
template <class P>
std::size_t scan_segments(const Job& job, const P& lines, const Scratch* scratch) {
  const Request& scan = job.request;
  if constexpr (RealSum<P>) {
    const auto sum = [&](const auto& all) { return sum_on_generic_path(job, all, scratch); };
    if (job.heads != nullptr) return with_heads(job, lines, sum);
  } else {
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
    const auto on_gpu = [&](const auto& all) { return scan_on_gpu(job, all, scratch); };
    if (scan.target.backend != KSSCAN_HOST) return with_heads(job, lines, on_gpu);
#endif
  }
  const auto keys = key_marker(job);
  const host::OffsetHeads by_offsets(segment_offsets(scan), false);  // the Schedule tested them
  const host::KeyHeads by_keys(lines.shape, keys.keys, keys.lines > 1, {});
  const host::Heads& heads = scan.keys ? static_cast<const host::Heads&>(by_keys) : by_offsets;
  return scan_on(HostPath{workers_of(scan.target)}, host::Segmented<P>{lines, heads}, scratch);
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
  const std::size_t bytes = scan_lines(job, problem, scratch);
  if (error.suspected != 0) FindOverflow<Tested>{problem, job.geometry.in_place}(0);
  for (Index line = 0; error.found && job.geometry.in_place && line < sums.shape.lines; ++line)
    RestoreCounts<Tested>{problem}(line);
  require_offsets_fit(c_call, scan.out, sink.range, error);
  return bytes;
}

template <class P, class State = typename P::Acc::State>
void finish_heads(const Job& job, const P& lines) {
  const Request& scan = job.request;
  const auto offsets = segment_offsets(scan);
  const FinishHeads<P> finish{by_segment(lines, scan.segments ? offsets.count : 1),
                              lines.shape.lines, offsets,
                              array_of<const State>(scan.init, job.geometry.init),
                              State(scan.op == product_gradient ? 1.0F : 0.0F)};
  for_each_index("", Loops{scan.target}, finish.problem.shape.lines, finish);
}

// Runs the kernel with that index, which is `first` or a later one of the same part. Inlined, their
// problems would all share one large stack frame.
template <std::size_t first>
[[gnu::noinline]] std::size_t scan_from(std::size_t index, const Job& job, const Scratch* scratch) {
  if constexpr (first + kernel_parts < std::tuple_size_v<KernelList>) {
    if (index != first) return scan_from<first + kernel_parts>(index, job, scratch);
  }
  using Spec = std::tuple_element_t<first, KernelList>;
  const auto run = [&](const auto& lines) {
    if constexpr (Spec::segmented) return scan_segments(job, lines, scratch);
    else if constexpr (Spec::op == tested_sum) return scan_offsets(job, lines, scratch);
    else return scan_lines(job, lines, scratch);
  };
  if constexpr (is_gradient(Spec::op)) {
    const auto lines = gradient_problem<Spec>(job);
    const std::size_t bytes = run(lines);
    if (scratch != nullptr && job.request.total) finish_heads(job, lines);
    return bytes;
  } else {
    return run(line_problem<Spec>(job));
  }
}

template <std::size_t part>
std::size_t KernelPart<part>::scan(std::size_t index, const Job& job, const Scratch* scratch) {
  return scan_from<part>(index, job, scratch);
}

}  // namespace ksscan::impl
