// Compile-time checks that apply only to calls in a kernel. They come before those of
// arguments/faults.hpp.
#pragma once

#include "../arguments/faults.hpp"

// clang-format off
#define KSSCAN_IMPL_KERNEL_FAULTS(X, call)                                                          \
  X(call, line_option, "in a kernel, the options are 'reverse', 'init', 'total', 'accumulate_in' and 'sequential'") \
  X(call, line_rank, "in a kernel, 'in' and 'out' must have rank 1; take a subview")                \
  X(call, block_option, "the options are 'reverse', 'init', 'prefix' and 'total'")                  \
  X(call, wave_option, "the options are 'reverse', 'init', 'total' and 'accumulate_in'")            \
  X(call, init_and_prefix, "'init' and 'prefix' exclude each other")                                \
  X(call, prefix_call, "the 'prefix' callback must take and return a value of the accumulator type") \
  X(call, register_items, "'in' and a writable 'out' must be two values, or two arrays of one length") \
  X(call, register_view, "'init' and 'total' take values here, not Views")
// clang-format on

#define KSSCAN_IMPL_ASSERT_NOT_IN_KERNEL(call, name, message) \
  static_assert(kernel_fault != ::ksscan::impl::KernelFault::name, "ksscan::" call ": " message);

// Reports the first fault of `Sorted`, or else runs the statement.
#define KSSCAN_IMPL_UNLESS_FAULTY(name, Sorted, ...)                         \
  constexpr ::ksscan::impl::KernelFault kernel_fault = Sorted::kernel_fault; \
  constexpr ::ksscan::impl::Fault fault = Sorted::fault;                     \
  KSSCAN_IMPL_KERNEL_FAULTS(KSSCAN_IMPL_ASSERT_NOT_IN_KERNEL, name)          \
  KSSCAN_IMPL_REPORT_FAULT(name)                                             \
  if constexpr (kernel_fault == ::ksscan::impl::KernelFault::none &&         \
                fault == ::ksscan::impl::Fault::none) {                      \
    __VA_ARGS__;                                                             \
  }

namespace ksscan::impl {

enum class KernelFault : unsigned char {
  none,
  KSSCAN_IMPL_KERNEL_FAULTS(KSSCAN_IMPL_NAME_FAULT, "")
};

template <class T, Role... roles>
inline constexpr bool has_role = ((role_of<T>() == roles) || ...);

// The value of the `prefix` option: a callback that gives the `init` once the block's total is
// known.
template <class Function>
struct Callback {
  Function* function;
};

template <class T>
inline constexpr bool is_prefix = false;
template <class Function>
inline constexpr bool is_prefix<Option<Role::init, Callback<Function>>> = true;

template <class... Args>
constexpr KernelFault line_fault() {
  using enum Role;
  const bool known =
      (has_role<Args, instance, view, other, reverse, init, total, accumulate_in, sequential> &&
       ...);
  if (!known || (is_prefix<Args> || ...)) return KernelFault::line_option;
  if (((Kokkos::is_view_v<Args> && rank_of<Args> != 1) || ...)) return KernelFault::line_rank;
  return KernelFault::none;
}

template <Form form, class Handle, class... Args>
constexpr Fault shared_line_fault() {
  using S = Signature<form, Handle, Args...>;
  if constexpr (line_fault<Args...>() != KernelFault::none) {
    return Fault::none;
  } else if constexpr (argument_fault<form, Handle, Args...>() != Fault::none) {
    return argument_fault<form, Handle, Args...>();
  } else {
    for (Fault fault : {value_fault<S>(), option_fault<S>()}) {
      if (fault != Fault::none) return fault;
    }
    return memory_fault<typename Handle::execution_space, Args...>();
  }
}

// A call over a line of elements, by a team or by vector lanes.
template <Form form, class Handle, class... Args>
struct LineCall {
  using type = Signature<form, Handle, Args...>;
  static constexpr KernelFault kernel_fault = line_fault<Args...>();
  static constexpr Fault fault = shared_line_fault<form, Handle, Args...>();
};

template <Form form, class... Args>
KOKKOS_FUNCTION LineCall<form, Args...> sort_line_call(const Args&... args);

}  // namespace ksscan::impl
