// Chooses the path for an execution space and a problem.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <thread>

#include "../arguments/roles.hpp"
#include "../base/kokkos_internals.hpp"
#include "../base/tools.hpp"
#include "../impl_generic/path.hpp"
#include "../impl_generic/reproducible/path.hpp"
#include "../impl_host/path.hpp"
#include "../problem/compiled.hpp"
#include "../problem/path_plan.hpp"
#include "../scratch/workspace.hpp"

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#include "../impl_gpu/path.hpp"
#include "../impl_gpu/reproducible/path.hpp"
#endif

namespace ksscan::impl {

struct NoPath {
  static constexpr const char* name = "generic";
  template <class P>
  static constexpr bool holds = false;
};

// What dispatch needs to know of an execution space. One with tuned paths also has `executor`,
// from which they are made.
template <class Exec>
struct Backend {
  using Tuned = NoPath;
  using Reproducible = NoPath;
  using Sequential = NoPath;

  static QueueId queue(const Exec& exec) {
    return {0, Kokkos::Tools::Experimental::device_id(exec), {}};
  }
  static bool capturing(const Exec& /*exec*/) { return false; }
};

// Host spaces finish their work before a launch returns, so all their instances are one queue.
template <class Exec, host::Workers (*make_workers)(int count)>
struct HostBackend {
  using Tuned = HostPath;
  using Reproducible = HostReproduciblePath;
  using Sequential = HostSequentialPath;

  static host::Workers executor(const Exec& exec) { return make_workers(exec.concurrency()); }
  static QueueId queue(const Exec& /*exec*/) { return {}; }
  static bool capturing(const Exec& /*exec*/) { return false; }
};

#if defined(KOKKOS_ENABLE_SERIAL)
template <>
struct Backend<Kokkos::Serial> : HostBackend<Kokkos::Serial, host::serial_workers> {};
#endif
#if defined(KOKKOS_ENABLE_OPENMP)
template <>
struct Backend<Kokkos::OpenMP> : HostBackend<Kokkos::OpenMP, host::openmp_workers> {};
#endif
#if defined(KOKKOS_ENABLE_THREADS)
template <>
struct Backend<Kokkos::Threads> : HostBackend<Kokkos::Threads, host::threads_workers> {};
#endif

KSSCAN_IMPL_FOR_EACH_COMPILED_TYPE(KSSCAN_IMPL_COMPILED_SUM, extern template, HostPath)

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
template <class Tuning>
struct GpuBackend {
  using Tuned = TunedGpuPath<Tuning>;
  using Reproducible = TunedGpuReproduciblePath<Tuning>;
  using Sequential = TunedGpuPath<gpu::InOrder<Tuning>>;

#if defined(KOKKOS_ENABLE_CUDA)
  using Exec = Kokkos::Cuda;
  static gpu::Queue executor(const Exec& exec) { return {exec.cuda_device(), exec.cuda_stream()}; }
#else
  using Exec = Kokkos::HIP;
  static gpu::Queue executor(const Exec& exec) { return {exec.hip_device(), exec.hip_stream()}; }
#endif
  static QueueId queue(const Exec& exec) {
    const auto [device, stream] = executor(exec);
    return {device, reinterpret_cast<std::uintptr_t>(stream),
            vendor::is_per_thread(stream) ? std::this_thread::get_id() : std::thread::id()};
  }
  static bool capturing(const Exec& exec) { return vendor::capturing(executor(exec).stream); }
};

template <>
struct Backend<GpuBackend<vendor::Tuning>::Exec> : GpuBackend<vendor::Tuning> {};

KSSCAN_IMPL_FOR_EACH_COMPILED_TYPE(KSSCAN_IMPL_COMPILED_SUM, extern template, GpuPath)
#endif

template <class Exec, class Space>
std::shared_ptr<void> allocate_bytes(const void* exec, std::size_t bytes) {
  const Kokkos::View<char*, Space> view(
      Kokkos::view_alloc(*static_cast<const Exec*>(exec), Kokkos::WithoutInitializing,
                         "ksscan::scratch"),
      bytes);
  // A queued kernel may still use it, on an instance that may be gone. Some releases of Kokkos free
  // in the order of the default instance alone.
  return {view.data(), [view](void* /*data*/) { Kokkos::fence("ksscan::free_scratch"); }};
}

// Plans and runs problems on the Tuned path where that takes them, and else on the Generic one.
template <class Exec, class Tuned, class Generic>
class Dispatcher {
  static constexpr bool same_bits = OneOf<Generic, GenericReproduciblePath<Exec>>;

 public:
  Dispatcher(const Call& call, const Exec& exec, const char* label)
      : call_(call), generic_{exec, label} {}

  const Exec& exec() const { return generic_.exec; }
  ToolsRegion region() const { return tools_region(generic_.label); }

  Instance instance() const {
    using Memory = typename Exec::memory_space;
    using Pinned =
        std::conditional_t<OneOf<Memory, Kokkos::HostSpace>, Memory, Kokkos::SharedHostPinnedSpace>;
    return {&exec(), Backend<Exec>::queue(exec()), allocate_bytes<Exec, Memory>,
            allocate_bytes<Exec, Pinned>, [](const void* erased) {
              return Backend<Exec>::capturing(*static_cast<const Exec*>(erased));
            }};
  }

  // Returns a PathPlan, or a class derived from it.
  template <class P>
  auto plan(const P& problem) const try {
    const PathPlan idle{same_bits ? Generic::name : Tuned::name, "nothing to scan"};
    if constexpr (!Tuned::template holds<P>) {
      return problem.empty() ? idle : generic_.plan(problem);
    } else {
      typename Tuned::PlanType plan;
      PathPlan& summary = plan;
      if (problem.empty()) summary = idle;
      else if constexpr (!same_bits) plan = tuned().plan(for_path(problem));
      else if (const std::optional taken = tuned().plan(problem)) plan = *taken;
      else summary = generic_.plan(problem);
      return plan;
    }
  } catch (const LaunchError& error) {
    call_.fail(error.what());
  }

  // The problem is not empty.
  template <class P, class PlanType>
  void run(const P& problem, const PlanType& plan, Scratch scratch) const {
    if constexpr (!Tuned::template holds<P>) generic_.run(problem, scratch);
    else if constexpr (!same_bits) launch([&] { tuned().run(for_path(problem), plan, scratch); });
    else if (std::string_view(plan.path) == Generic::name) generic_.run(problem, scratch);
    else launch([&] { tuned().run(problem, plan, scratch); });
  }

  // For a kernel that is not launched through Kokkos, this notifies tools and locks the instance.
  void launch(const auto& kernel) const try {
    const ToolsKernel event(generic_.label, Kokkos::Tools::Experimental::device_id(exec()));
    const auto lock = lock_instance(exec());
    kernel();
  } catch (const LaunchError& error) {
    call_.fail(error.what());
  }

 private:
  Tuned tuned() const { return {Backend<Exec>::executor(exec())}; }

  // Retags a problem as the library's, if that holds its kernels. It holds none for `sequential`.
  template <class P>
  static decltype(auto) for_path(const P& problem) {
    if constexpr (CompiledSum<P> && !OneOf<Generic, SequentialPath<Exec>>)
      return make_problem<Library>(problem.shape, problem.source, problem.sink, problem.op);
    else return problem;
  }

  Call call_;
  Generic generic_;
};

// The Dispatcher for a call with Signature S.
template <class S>
struct PathChoice {
  using Exec = typename S::Exec::execution_space;
  using Paths = Backend<typename S::Exec>;  // a class derived from a space may have its own

  static constexpr bool sequential = S::template has<Role::sequential>;
  // The other operators that `reproducible` covers are exact, so any bracketing gives their bits.
  static constexpr bool same_bits =
      S::template has<Role::reproducible> && OneOf<typename S::Op, Plus> && Real<typename S::Acc>;

  using AnyOrder =
      std::conditional_t<same_bits, typename Paths::Reproducible, typename Paths::Tuned>;
  using Tuned = std::conditional_t<sequential, typename Paths::Sequential, AnyOrder>;
  using Generic = std::conditional_t<same_bits, GenericReproduciblePath<Exec>, GenericPath<Exec>>;
  // The tuned selections call the predicate themselves, but across ranks it has run already.
  static constexpr bool portable =
      S::template has<Role::generic> || (S::select && S::template has<Role::across>);
  using Chosen = std::conditional_t<portable, NoPath, Tuned>;
  using type =
      Dispatcher<Exec, Chosen, std::conditional_t<sequential, SequentialPath<Exec>, Generic>>;
};

}  // namespace ksscan::impl
