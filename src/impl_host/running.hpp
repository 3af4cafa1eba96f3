// The type of a host thread's running result.
#pragma once

#include <type_traits>

#include "../problem/running.hpp"

namespace ksscan::impl::host {

// `sequential` lines stay whole, and are scanned from left to right in the accumulator's type.
enum class Order : unsigned char { any, sequential };

// A thread's part of a line may be long, so a float sum runs in its carry's type.
template <class Op, class Acc, Order order>
using scanning_t = std::conditional_t<order == Order::any && OneOf<serial_t<Acc>, Acc>,
                                      carry_t<Op, Acc>, serial_t<Acc>>;

template <class P, Order order>
using running_t = std::conditional_t<has_final_results<P> || order != Order::any,
                                     scanning_t<typename P::Op, typename P::Acc, order>,
                                     carry_t<typename P::Op, typename P::Acc>>;

}  // namespace ksscan::impl::host
