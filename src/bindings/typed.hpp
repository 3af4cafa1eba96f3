// Builds the Problem of a Job, and runs it on the path that the Job names.
#pragma once

#include "../problem/seed.hpp"
#include "../run/dispatch.hpp"
#include "job.hpp"

namespace ksscan::impl {

template <class Path, class P>
void scan_on(const Path& path, const P& problem, const Job& job) {
  const auto plan = path.plan(problem);
  if (const auto scratch = job.take_scratch(plan.scratch_bytes)) {
    const auto region = tools_region("ksscan::scan");
    path.run(problem, plan, *scratch);
  }
}

template <class T, class Op>
void scan_with(const Job& job) {
  using Acc = typename ArrayProblem<T, Op>::Acc;
  const bool exclusive = job.args.exclusive != 0;
  const Acc seed = exclusive ? seed_value<Op, Acc, true>() : seed_value<Op, Acc, false>();
  const ArrayProblem<T, Op> problem{
      job.geometry.shape,
      {{static_cast<const T*>(job.args.in), job.geometry.in}, exclusive, seed},
      {{static_cast<T*>(job.args.out), job.geometry.out}, exclusive},
      {}};
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  if (job.args.backend != KSSCAN_HOST) {
    const auto stream = static_cast<vendor::Stream>(job.args.stream);
    return scan_on(GpuPath{{vendor::current_device(), stream}}, problem, job);
  }
#endif
  scan_on(HostPath{host::default_workers()}, problem, job);
}

template <class T>
void Typed<T>::scan(const Job& job) {
  if (job.args.op == KSSCAN_SUM) scan_with<signless_t<T>, Plus>(job);
  else if (job.args.op == KSSCAN_PRODUCT) scan_with<signless_t<T>, Multiplies>(job);
  else if (job.args.op == KSSCAN_MIN) scan_with<T, Minimum>(job);
  else scan_with<T, Maximum>(job);
}

}  // namespace ksscan::impl
