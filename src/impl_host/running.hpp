// What a thread keeps while it scans a line from a known prefix.
//
// It then computes just what a serial loop would, so a product needs no exponent of its own, and a
// recurrence needs only its state.
#pragma once

#include <type_traits>

#include "../problem/indexed.hpp"
#include "../problem/problem.hpp"
#include "../problem/recurrence.hpp"
#include "../problem/segmented.hpp"

namespace ksscan::impl::host {

// `sequential` lines stay whole, and are scanned from left to right in the accumulator's type.
enum class Order : unsigned char { any, sequential };

template <class Op, class Acc, Order order>
struct RunningType {
  using type = std::conditional_t<order == Order::any, carry_t<Op, Acc>, Acc>;
};
template <class T, Order order>
struct RunningType<Multiplies, Scaled<T>, order> {
  using type = T;
};
template <class T, Order order>
struct RunningType<Recur, Affine<T>, order> {
  using type = T;
};
template <class Op, class T, Order order>
struct RunningType<SegmentedOp<Op>, Flagged<T>, order> {
  using type = Flagged<typename RunningType<Op, T, order>::type>;
};

template <class Memory>
inline constexpr bool calls_function = false;
template <class T, class Load>
inline constexpr bool calls_function<Loader<T, Load>> = true;
template <class T, class Store>
inline constexpr bool calls_function<Storer<T, Store>> = true;

// The totals of other sinks may be operands of a later scan, and so must stay complete.
template <class P, Order order, class Memory = decltype(P::sink.memory)>
using running_t =
    std::conditional_t<Addressable<Memory> || calls_function<Memory> || order != Order::any,
                       typename RunningType<typename P::Op, typename P::Acc, order>::type,
                       carry_t<typename P::Op, typename P::Acc>>;

// Returns op(running, x), for a running result of any of these types or a carry.
template <class Op, class Running, class Acc>
[[gnu::always_inline]] inline Running extended(const Op& op, const Running& running, const Acc& x) {
  if constexpr (is_affine<Acc> && !is_affine<Running>) return x.scale * running + x.offset;
  else return combine(op, running, convert<Running>(x));
}

template <class Op, class Running, class Acc>
[[gnu::always_inline]] inline Flagged<Running> extended(const SegmentedOp<Op>& segmented,
                                                        const Flagged<Running>& running,
                                                        const Flagged<Acc>& x) {
  return {x.head ? convert<Running>(x.value) : host::extended(segmented.op, running.value, x.value),
          running.head | x.head};
}

}  // namespace ksscan::impl::host
