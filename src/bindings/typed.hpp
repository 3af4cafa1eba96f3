// From a Job to a Problem and its path.
#pragma once

#include <type_traits>

#include "../run/dispatch.hpp"
#include "job.hpp"

namespace ksscan::impl {

template <class T, class Op>
ArrayProblem<T, Op> array_problem(const Job& job) {
  using Acc = typename ArrayProblem<T, Op>::Acc;
  const bool exclusive = job.args.exclusive != 0;
  return {
      .shape = job.geometry.shape,
      .source = {.memory = {static_cast<const T*>(job.args.in), job.geometry.in},
                 .seeded = exclusive,
                 .common_seed = exclusive ? identity<Op, Acc>() : neutral<Op, Acc>()},
      .sink = {.memory = {static_cast<T*>(job.args.out), job.geometry.out}, .exclusive = exclusive},
      .op = {}};
}

// Returns action(path, problem).
template <class T, class Action>
auto with_problem(const Job& job, const Action& action) {
  const auto on_path = [&](const auto& problem) {
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
    if (job.args.backend != KSSCAN_HOST) {
      const auto stream = static_cast<decltype(GpuPath::stream)>(job.args.stream);
      return action(GpuPath{vendor::current_device(), stream}, problem);
    }
#endif
    return action(HostPath(), problem);
  };

  // Sums and products that wrap do not depend on signedness.
  using Signless = std::conditional_t<Integer<T>, unsigned_t<sizeof(T)>, T>;
  switch (job.args.op) {
    case KSSCAN_SUM:
      return on_path(array_problem<Signless, Plus>(job));
    case KSSCAN_PRODUCT:
      return on_path(array_problem<Signless, Multiplies>(job));
    case KSSCAN_MIN:
      return on_path(array_problem<T, Minimum>(job));
    default:
      return on_path(array_problem<T, Maximum>(job));
  }
}

template <class T>
std::size_t Typed<T>::scratch_bytes(const Job& job) {
  return with_problem<T>(
      job, [](const auto& path, const auto& problem) { return path.plan(problem).scratch_bytes; });
}

template <class T>
void Typed<T>::run(const Job& job, Scratch scratch) {
  with_problem<T>(job, [&](const auto& path, const auto& problem) { path.run(problem, scratch); });
}

}  // namespace ksscan::impl
