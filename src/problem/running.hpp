// What a thread keeps while it scans a line from a known prefix.
//
// It then computes just what a serial loop would, so a product needs no exponent of its own, and a
// recurrence needs only its state.
#pragma once

#include "indexed.hpp"
#include "recurrence.hpp"
#include "segmented.hpp"

namespace ksscan::impl {

// The type of a serial loop's running result.
template <class Acc>
struct Serial {
  using type = Acc;
};
template <class T>
struct Serial<Scaled<T>> {
  using type = T;
};
template <class T>
struct Serial<Affine<T>> {
  using type = T;
};
template <class T>
struct Serial<Flagged<T>> {
  using type = Flagged<typename Serial<T>::type>;
};
template <class Acc>
using serial_t = typename Serial<Acc>::type;

template <class Memory>
inline constexpr bool calls_function = is_instance<Memory, Loader> || is_instance<Memory, Storer>;

// Whether a problem's results go only to the user. The totals of other sinks may be operands of a
// later scan, and so must stay complete.
template <class P, class Memory = decltype(P::sink.memory)>
inline constexpr bool has_final_results = Addressable<Memory> || calls_function<Memory>;

// Returns op(running, x), for a running result of the serial type, an accumulator or a carry.
template <class Op, class Running, class Acc>
KOKKOS_FORCEINLINE_FUNCTION Running extended(const Op& op, const Running& running, const Acc& x) {
  if constexpr (is_affine<Acc> && !is_affine<Running>) return x.scale * running + x.offset;
  else return combine(op, running, convert<Running>(x));
}

template <class Op, class Running, class Acc>
KOKKOS_FORCEINLINE_FUNCTION Flagged<Running> extended(const SegmentedOp<Op>& segmented,
                                                      const Flagged<Running>& running,
                                                      const Flagged<Acc>& x) {
  return {x.head ? convert<Running>(x.value) : impl::extended(segmented.op, running.value, x.value),
          running.head | x.head};
}

}  // namespace ksscan::impl
