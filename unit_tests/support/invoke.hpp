// Turns a trial into a public call. Including this compiles kernels; most tests want run.hpp.
#pragma once

#include <ksscan/ksscan.hpp>

#include "device_trial.hpp"
#include "run.hpp"

namespace ksscan::test {

// Uses the call named after the operator where there is one.
template <Form form, class Op, class... Args>
void call([[maybe_unused]] const Op& op, const Args&... args) {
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

// Views have `rank` axes whatever the case has, so that one compiled call serves every rank.
// `end_rank` is that of the `init` and `total` Views.
template <class K, int rank = 8, int end_rank = rank - 1>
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
    call<Form::inclusive>(op(), in(), view_of<Out, rank>(device_.out, same_extents), along,
                          direction, options..., explain(plan_));

    if (scan.form == Form::inclusive) with_extras<Form::inclusive>(along, direction, options...);
    if (scan.form == Form::exclusive) with_extras<Form::exclusive>(along, direction, options...);
    if constexpr (K::sum && end_rank < rank) {
      if (scan.form == Form::offsets) with_extras<Form::offsets>(along, direction, options...);
    }
    device_.copy_back();
    return plan_;
  }

 private:
  using Out = typename K::Out;

  auto op() const { return device_.make_operator<typename K::Op>(); }
  auto in() const { return view_of<typename K::In, rank>(device_.in, device_.host.in.geometry); }

  template <Form form, class... Options>
  void with_extras(const Options&... options) const {
    const Trial& trial = device_.host;
    const auto out = view_of<Out, rank>(device_.out, trial.out.geometry);
    const auto totals = total(view_of<Out, end_rank>(device_.total, trial.total.geometry));
    if (trial.scan.extras == Extras::own_init) {
      const auto inits = view_of<Out, end_rank>(device_.init, trial.init.geometry);
      call<form>(op(), in(), out, init(inits), options..., totals);
    } else if (trial.scan.extras == Extras::common_init) {
      const Bytes bytes = junk_scratch(plan_.scratch_bytes);
      call<form>(op(), in(), out, options..., init(trial.init.get<Out>(guard)), scratch(bytes));
      Kokkos::fence();
    } else if constexpr (K::built_in || form == Form::inclusive) {
      if (trial.scan.has_total()) call<form>(op(), in(), out, totals, options...);
      else call<form>(op(), in(), out, options...);
    }
  }

  DeviceTrial device_;
  Plan plan_;
};

template <class K>
Plan run(Trial& trial, Path path) {
  Invocation<K> invocation(trial);
  return path == Path::tuned ? invocation() : invocation(generic);
}

}  // namespace ksscan::test
