// The only place that chooses a path for an execution space.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <memory>
#include <thread>

#include "../arguments/roles.hpp"
#include "../base/kokkos_internals.hpp"
#include "../base/tools.hpp"
#include "../impl_generic/path.hpp"
#include "../impl_generic/reproducible/path.hpp"
#include "../impl_host/path.hpp"
#include "../impl_host/reproducible/path.hpp"
#include "../problem/compiled.hpp"
#include "../problem/path_plan.hpp"
#include "../scratch/workspace.hpp"

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#include "../impl_gpu/path.hpp"
#include "../impl_gpu/reproducible/path.hpp"
#endif

namespace ksscan::impl {

enum class Method : unsigned char {
  tuned,
  generic,
  sequential,
  reproducible,
  generic_reproducible
};

template <class S>
constexpr Method method_for() {
  if (S::template has<Role::sequential>) return Method::sequential;
  const bool generic = S::template has<Role::generic>;
  // The other operators that `reproducible` covers are exact, so any bracketing gives their bits.
  if (S::template has<Role::reproducible> && OneOf<typename S::Op, Plus> && Real<typename S::Acc>) {
    return generic ? Method::generic_reproducible : Method::reproducible;
  }
  return generic ? Method::generic : Method::tuned;
}

// A back end without a tuned path.
template <class Exec>
struct Backend {
  static GenericPath<Exec> tuned(const Exec& exec, const char* label) { return {exec, label}; }
  static QueueId queue(const Exec& exec) {
    return {0, Kokkos::Tools::Experimental::device_id(exec), {}};
  }
  static bool capturing(const Exec& /*exec*/) { return false; }
};

template <class Exec>
inline constexpr bool has_host_path = false;
#if defined(KOKKOS_ENABLE_SERIAL)
template <>
inline constexpr bool has_host_path<Kokkos::Serial> = true;
#endif
#if defined(KOKKOS_ENABLE_OPENMP)
template <>
inline constexpr bool has_host_path<Kokkos::OpenMP> = true;
#endif
#if defined(KOKKOS_ENABLE_THREADS)
template <>
inline constexpr bool has_host_path<Kokkos::Threads> = true;
#endif

// These finish their work before a launch returns, so all their instances count as one queue.
template <class Exec>
  requires has_host_path<Exec>
struct Backend<Exec> {
  static HostPath tuned(const Exec& exec, const char* /*label*/) { return HostPath(exec); }
  static HostReproduciblePath reproducible(const Exec& exec) { return {HostPath(exec).workers()}; }
  static QueueId queue(const Exec& /*exec*/) { return {}; }
  static bool capturing(const Exec& /*exec*/) { return false; }
};

KSSCAN_IMPL_FOR_EACH_COMPILED_TYPE(KSSCAN_IMPL_COMPILED_SUM, extern template, HostPath)

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#if defined(KOKKOS_ENABLE_CUDA)
using GpuSpace = Kokkos::Cuda;
inline GpuPath gpu_path(const GpuSpace& exec) { return {exec.cuda_device(), exec.cuda_stream()}; }
#else
using GpuSpace = Kokkos::HIP;
inline GpuPath gpu_path(const GpuSpace& exec) { return {exec.hip_device(), exec.hip_stream()}; }
#endif

template <class Tuning>
struct GpuBackend {
  static TunedGpuPath<Tuning> tuned(const GpuSpace& exec, const char* /*label*/) {
    const GpuPath path = gpu_path(exec);
    return {path.device, path.stream};
  }
  static TunedGpuReproduciblePath<Tuning> reproducible(const GpuSpace& exec) {
    const GpuPath path = gpu_path(exec);
    return {path.device, path.stream};
  }
  static QueueId queue(const GpuSpace& exec) {
    const GpuPath path = gpu_path(exec);
    return {path.device, reinterpret_cast<std::uintptr_t>(path.stream),
            vendor::is_per_thread(path.stream) ? std::this_thread::get_id() : std::thread::id()};
  }
  static bool capturing(const GpuSpace& exec) { return vendor::capturing(gpu_path(exec).stream); }
};

template <>
struct Backend<GpuSpace> : GpuBackend<vendor::Tuning> {};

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

// The tuned kernels of `reproducible` leave some problems to the generic ones.
template <class Exec, class P>
concept MayTuneReproducible = requires(const Exec& exec, const P& problem) {
  Backend<Exec>::reproducible(exec).takes(problem);
};

template <class Exec, Method method>
class Dispatcher {
 public:
  Dispatcher(const Call& call, const Exec& exec, const char* label)
      : call_(call), exec_(exec), label_(label) {}

  const Exec& exec() const { return exec_; }

  Instance instance() const {
    using Pinned = std::conditional_t<has_host_path<Exec>, typename Exec::memory_space,
                                      Kokkos::SharedHostPinnedSpace>;
    return {&exec_, Backend<Exec>::queue(exec_), allocate_bytes<Exec, typename Exec::memory_space>,
            allocate_bytes<Exec, Pinned>, [](const void* erased) {
              return Backend<Exec>::capturing(*static_cast<const Exec*>(erased));
            }};
  }

  ToolsRegion region() const { return ToolsRegion(label_); }

  // The route of a problem without elements.
  PathPlan idle() const { return {.path = decltype(path())::name, .kernel = "nothing to scan"}; }

  // Whether a problem takes GenericPath, as those do that the tuned path cannot hold.
  template <class P>
  static constexpr bool is_generic() {
    using Path = decltype(std::declval<Dispatcher>().path());
    return OneOf<Path, GenericPath<Exec>> || requires { requires !Path::template holds<P>; };
  }

  template <class P>
  PathPlan plan(const P& problem) const try {
    if constexpr (method == Method::reproducible && MayTuneReproducible<Exec, P>) {
      const auto tuned = Backend<Exec>::reproducible(exec_);
      if (tuned.takes(problem)) return tuned.plan(problem);
    }
    if constexpr (is_generic<P>()) return GenericPath<Exec>{exec_, label_}.plan(problem);
    else if constexpr (method == Method::tuned) return path().plan(as_compiled(problem));
    else return path().plan(problem);
  } catch (const LaunchError& error) {
    call_.fail(error.what());
  }

  template <class P>
  void run(const P& problem, Scratch scratch) const {
    if constexpr (method == Method::reproducible && MayTuneReproducible<Exec, P>) {
      const auto tuned = Backend<Exec>::reproducible(exec_);
      if (tuned.takes(problem)) return run_tuned(tuned, problem, scratch);
    }
    if constexpr (is_generic<P>()) GenericPath<Exec>{exec_, label_}.run(problem, scratch);
    else if constexpr (method == Method::tuned) run_tuned(path(), as_compiled(problem), scratch);
    else path().run(problem, scratch);
  }

 private:
  // A tuned path launches behind Kokkos's back.
  template <class Path, class P>
  void run_tuned(const Path& tuned, const P& problem, Scratch scratch) const {
    const ToolsKernel event(label_, Kokkos::Tools::Experimental::device_id(exec_));
    const auto lock = lock_instance(exec_);
    try {
      tuned.run(problem, scratch);
    } catch (const LaunchError& error) {
      call_.fail(error.what());
    }
  }

  auto path() const {
    if constexpr (method == Method::sequential) return SequentialPath<Exec>{exec_, label_};
    else if constexpr (method == Method::generic) return GenericPath<Exec>{exec_, label_};
    else if constexpr (method != Method::tuned) return GenericReproduciblePath<Exec>{exec_, label_};
    else return Backend<Exec>::tuned(exec_, label_);
  }

  Call call_;
  Exec exec_;
  const char* label_;
};

}  // namespace ksscan::impl
