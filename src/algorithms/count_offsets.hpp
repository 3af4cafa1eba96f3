// `offsets` of a function: writes the counts into `out`, and scans them there. A scan may load
// twice, and so cannot call the function itself.
#pragma once

#include "../run/host_call.hpp"
#include "passes.hpp"

namespace ksscan::impl {

template <class... Args>
concept StartsWithRange = HostCall<Args...> && RangeLike<positional_t<0, Args...>>;

// The call in place that follows.
template <class... Args>
using InPlaceOffsets = Signature<Form::offsets, typename Arguments<Args...>::Exec,
                                 positional_t<2, Args...>, Plus, if_option_t<Args>...>;

template <class... Args>
constexpr Fault count_offsets_fault() {
  const Fault common = Arguments<Args...>::fault();
  if (common != Fault::none && common != Fault::counting_option) return common;
  return first_fault(InPlaceOffsets<Args...>{});
}

template <class Counts, class Out, class Owner = ThisFile>
struct WriteCounts {
  static constexpr bool tests = may_wrap<typename Out::Item, result_t<Counts>>;

  Counts counts;
  Out out;
  ErrorSignal signal;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const auto count = counts(i);
    out(i, count);
    if constexpr (tests) {
      if (fits<typename Out::Item>(count)) return;
      if (signal.error == nullptr) return signal(" cannot hold count #, which is #", i, count);
      // A count cannot be asked for again, so the thread that comes first reports its own.
      if (Kokkos::atomic_exchange(&signal.error->suspected, 1) != 0) return;
      signal.error->place = i;
      signal.error->value = static_cast<Index>(count);
    }
  }
};

template <class N, class Counts, class Out, class... Args>
  requires(may_match(rank_of<Out>, 1) &&
           (Integer<result_t<Counts>> || (Real<result_t<Counts>> && !Integer<element_t<Out>>)))
void count_offsets(const Call& call, const N& n, const Counts& count_of, const Out& out,
                   const Args&... args) {
  using Write = WriteCounts<decltype(for_kernel(count_of, {})), decltype(for_kernel(out))>;
  const Range range = range_from(n);
  const auto write_counts = [&] {
    const MaybeOperand loaded = check_input(call, "count_of", count_of, range);
    const Operand slots = *check_view(call, "out", out, {});
    if (const Index needed = range.length() + 1; slots.extent[0] != needed) {
      call.fail(slots.name() + " has extents " + slots.extents() + " but needs (" +
                std::to_string(needed) + "), one more than the range has indices");
    }
    Passes passes(call, args...);
    passes.check(loaded, describe_option<Role::init>("init", args...), slots);
    if (!passes.start("", 1)) return;
    const Write write{for_kernel(count_of, range), for_kernel(out), passes.signal(slots)};
    for_each_index(label_of(call, args...), passes.exec(), range.length(), write);
    if constexpr (Write::tests) {
      const DataError error = passes.wait();
      if (error.suspected == 0) return;
      throw OverflowError(call.name + (": " + slots.name()) + " has the range " +
                          range_of<element_t<Out>>() + but("count", error));
    }
  };
  check_arguments(call, write_counts, args...);
  const auto exec = instance_among<typename Arguments<Args...>::Exec>(args...);
  scan_views<InPlaceOffsets<Args...>>(call, exec, out, Plus{}, if_option(args)...);
  if constexpr (has<Role::explain, Args...>) ++pick<Role::explain>(args...).value->launches;
}

}  // namespace ksscan::impl
