// Builds the Problem of a Job, and runs it on the path that the Job names.
#pragma once

#include <cstring>
#include <tuple>
#include <type_traits>

#include "../problem/recurrence.hpp"
#include "../problem/seed.hpp"
#include "../problem/segmented.hpp"
#include "../run/dispatch.hpp"
#include "kernel_list.hpp"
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
  using Operators = std::tuple<Plus, Multiplies, Minimum, Maximum, LogAddExp, Recur>;  // by code
  using Op = std::tuple_element_t<Spec::op, Operators>;
  using Out = typename Spec::Out;
  constexpr bool recurs = OneOf<Op, Recur>;
  using State = std::conditional_t<recurs, widened_t<Out>, Out>;
  using Acc = std::conditional_t<recurs, Affine<State>, working_t<Op, widened_t<Out>>>;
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

template <class P>
std::size_t scan_on_target(const Target& target, const P& problem, const Scratch* scratch) {
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  if (target.backend != KSSCAN_HOST) {
    // Only the library's own kernels launch without an initialised Kokkos.
    const Problem<decltype(P::source), decltype(P::sink), typename P::Op, Library> own{
        problem.shape, problem.source, problem.sink, problem.op};
    return scan_on(GpuPath{queue_of(target)}, own, scratch);
  }
#endif
  return scan_on(HostPath{workers_of(target)}, problem, scratch);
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
    const SegmentSearch<std::int64_t> search{segment_offsets(job.request), {job.ranks}};
    return scan_on_target(job.request.target, with_segments(lines, {job.heads}, search), scratch);
  } else {
    return scan_on_target(job.request.target, lines, scratch);
  }
}

template <std::size_t part>
std::size_t KernelPart<part>::scan(std::size_t index, const Job& job, const Scratch* scratch) {
  return scan_from<part>(index, job, scratch);
}

}  // namespace ksscan::impl
