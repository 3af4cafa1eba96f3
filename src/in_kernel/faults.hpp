// Compile-time checks that apply only to calls in a kernel. They come before those of
// arguments/faults.hpp.
#pragma once

#include "../arguments/faults.hpp"

namespace ksscan::impl {

// The value of the `prefix` option: a callback that gives the `init` once the block's total is
// known.
template <class Function>
struct Callback {
  Function* function;
};

template <class T>
inline constexpr bool is_prefix = is_instance<option_value_t<T>, Callback>;

template <Form form, class... Args>
constexpr Fault first_line_fault(Signature<form, Args...> call) {
  using enum Role;
  constexpr bool known = (has_role<Args, instance, view, other, reverse, init, total, accumulate_in,
                                   sequential, user_operator> &&
                          ...);
  if constexpr ((NestedRange<Args> || ...)) return Fault::nested_range;
  else if constexpr (RangePolicy<typename Signature<form, Args...>::Indices>)
    return Fault::range_type;
  else if constexpr (!known || (is_prefix<Args> || ...)) return Fault::line_option;
  else if constexpr (((ViewLike<Args> && !may_match(rank_of<Args>, 1) &&
                       !(form == Form::recurrence && rank_of<Args> == 0)) ||
                      ...))
    return Fault::line_rank;
  else return first_fault(call);
}

// A variable, since nvcc does not let device code call a host function, even for a constant.
template <class S>
inline constexpr Fault line_fault = first_line_fault(S{});

}  // namespace ksscan::impl
