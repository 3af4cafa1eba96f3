// Turns a trial into a public call. Including this compiles kernels; most tests want run.hpp.
#pragma once

#include <ksscan/ksscan.hpp>

#include "device_trial.hpp"
#include "run.hpp"

namespace ksscan::test {

// The scans of a View. It uses the call named after the operator where there is one.
struct ViewCalls {
  template <Form form, class Op, class... Args>
  static void call([[maybe_unused]] const Op& op, const Args&... args) {
    constexpr bool inclusive = form == Form::inclusive;
    if constexpr (form == Form::offsets) {
      offsets(args...);
    } else if constexpr (std::same_as<Op, Plus>) {
      if constexpr (inclusive) inclusive_sum(args...);
      else exclusive_sum(args...);
    } else if constexpr (std::same_as<Op, Multiplies>) {
      if constexpr (inclusive) inclusive_product(args...);
      else exclusive_product(args...);
    } else if constexpr (std::same_as<Op, Minimum>) {
      if constexpr (inclusive) inclusive_min(args...);
      else exclusive_min(args...);
    } else if constexpr (std::same_as<Op, Maximum>) {
      if constexpr (inclusive) inclusive_max(args...);
      else exclusive_max(args...);
    } else {
      if constexpr (inclusive) inclusive_scan(args..., op);
      else exclusive_scan(args..., op);
    }
  }
};

// An instance with the case's number of threads, where the default space can have one.
template <class Space = Kokkos::DefaultExecutionSpace>
Space instance_for([[maybe_unused]] const Case& scan) {
#if defined(KOKKOS_ENABLE_OPENMP)
  if constexpr (std::same_as<Space, Kokkos::OpenMP>) {
    if (scan.threads > 0) return Space(scan.threads);
  }
#endif
  return Space();
}

// Views have `rank` axes whatever the case has, so that one compiled call serves every rank.
// `end_rank` is that of the `init` and `total` Views. Without `all_extras` it has the first four.
template <class K, int rank = 8, int end_rank = rank - 1, bool all_extras = false,
          class Calls = ViewCalls>
class Invocation {
 public:
  explicit Invocation(Trial& trial) : device_(trial) {}

  template <class... Options>
  Plan operator()(const Options&... options) {
    const Case& scan = device_.host.scan;
    const auto along = axis(scan.rank() == rank ? scan.axis : scan.scan_axis());
    const auto direction = reverse(scan.reverse);

    Geometry same_extents = device_.host.out.geometry;
    same_extents.extents = scan.extents;
    call<Form::inclusive>(view_of<Out, rank>(device_.out, same_extents), along, direction,
                          options..., explain(plan_));

    if (scan.form == Form::inclusive) with_extras<Form::inclusive>(along, direction, options...);
    if (scan.form == Form::exclusive) with_extras<Form::exclusive>(along, direction, options...);
    if constexpr (K::sum && end_rank < rank && !has_keys<Options...>) {
      if (scan.form == Form::offsets) with_extras<Form::offsets>(along, direction, options...);
    }
    device_.copy_back();
    if (scan.has_total_scalar()) {
      Buffer& totals = device_.host.total;
      std::memcpy(&totals.actual[totals.geometry.origin * sizeof(Out)], &scalar_, sizeof(Out));
    }
    return plan_;
  }

 private:
  using Out = typename K::Out;

  template <class... Options>
  static constexpr bool has_keys = impl::has<impl::Role::keys, Options...>;

  template <Form form, class OutView, class... Options>
  void call(const OutView& out, const Options&... options) const {
    Calls::template call<form>(device_.make_operator<typename K::Op>(),
                               view_of<typename K::In, rank>(device_.in, device_.host.in.geometry),
                               out, options...);
  }

  template <Form form, class... Options>
  void with_extras(const Options&... options) {
    const Trial& trial = device_.host;
    const Extras extras = trial.scan.extras;
    const auto out = view_of<Out, rank>(device_.out, trial.out.geometry);
    const auto value = init(trial.init.get<Out>(guard));
    constexpr bool needs_init = !K::built_in && form != Form::inclusive;
    if (extras == Extras::common_init) {
      const Bytes bytes = junk_scratch(plan_.scratch_bytes);
      call<form>(out, options..., value, scratch(bytes));
      Kokkos::fence();
    }
    if constexpr (!needs_init) {
      if (extras == Extras::none) call<form>(out, options...);
    }
    if constexpr (!has_keys<Options...>) {
      const auto inits = init(view_of<Out, end_rank>(device_.init, trial.init.geometry));
      const auto totals = total(view_of<Out, end_rank>(device_.total, trial.total.geometry));
      if (extras == Extras::own_init) call<form>(out, options..., inits, totals);
      if constexpr (!needs_init) {
        if (extras == Extras::total) call<form>(out, options..., totals);
      }
      if constexpr (all_extras && form == Form::inclusive) {
        if (extras == Extras::init_view) call<form>(out, options..., inits);
        if (extras == Extras::init_value_total_view) call<form>(out, options..., totals, value);
      }
      if constexpr (all_extras && end_rank < rank) {
        const auto sum = total(scalar_);
        if (extras == Extras::init_value_total_scalar) call<form>(out, options..., value, sum);
        if constexpr (form == Form::inclusive) {
          if (extras == Extras::total_scalar) call<form>(out, options..., sum);
          if (extras == Extras::init_view_total_scalar) call<form>(out, options..., inits, sum);
        }
      }
    }
  }

  DeviceTrial device_;
  Plan plan_;
  Out scalar_ = device_.host.total.template get<Out>(0);  // poison
};

template <class K>
Plan run(Trial& trial, Path path) {
  const auto exec = instance_for(trial.scan);
  if (path == Path::tuned) return Invocation<K, 8, 7, true>(trial)(exec);
  return Invocation<K>(trial)(exec, generic);
}

}  // namespace ksscan::test
