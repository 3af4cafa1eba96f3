// Compile-time checks of a call's arguments. Only the first mistake is reported, in one
// static_assert.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>

#include "../problem/shape.hpp"
#include "signature.hpp"

// Names are in plain quotes, as nvcc prints a backtick as a question mark.
// clang-format off
#define KSSCAN_IMPL_FAULTS(X, call)                                                                 \
  X(call, scan_arguments, "expected ([exec,] in [, out], options...), with an operator after 'out' in a _scan call only") \
  X(call, transform_arguments, "expected ([exec,] n, load, store, op, options...)")                 \
  X(call, select_arguments, "expected ([exec,] n, predicate, out, options...)")                     \
  X(call, repeated_option, "an option is given twice")                                              \
  X(call, view_rank, "'in' and 'out' must have the same rank, from 1 to 8")                         \
  X(call, const_output, "'out' is const")                                                           \
  X(call, load_call, "'load' or 'predicate' must take an index and return a value")                 \
  X(call, select_output, "'out' must be a rank-1 View of integers")                                 \
  X(call, no_common_type, "'in' and 'out' have no common type; name one with 'accumulate_in'")      \
  X(call, operator_call, "the operator cannot combine two values of the accumulator type")          \
  X(call, value_type, "values must be trivially copyable and at most 64 bytes")                     \
  X(call, conversion, "'in' must convert to the accumulator, and the accumulator to 'out'")         \
  X(call, store_call, "'store' must take an index and a value")                                     \
  X(call, needs_init, "this operator has no known identity, so an exclusive scan needs 'init'")     \
  X(call, floating_init, "'init' is floating-point but the accumulator is an integer")              \
  X(call, init_type, "'init' does not convert to the accumulator")                                  \
  X(call, total_type, "'total' must be writable and convertible from the accumulator")              \
  X(call, narrow_total, "'total' is narrower than the output")                                      \
  X(call, indexed_axis, "'axis' has no meaning without an input View")                              \
  X(call, segments_and_keys, "'segments' and 'keys' exclude each other")                            \
  X(call, segmented_form, "'segments' and 'keys' have no meaning for offsets or a selection")       \
  X(call, segmented_rank, "'segments' and 'keys' need 'in' of rank 1")                              \
  X(call, segments_type, "'segments' takes a rank-1 View of integers")                              \
  X(call, keys_type, "'keys' takes a rank-1 View of values that compare with ==")                   \
  X(call, keys_ends, "'keys' takes no 'total' and no 'init' View")                                  \
  X(call, segments_total, "'total' with 'segments' must be a View, with one element per segment")   \
  X(call, init_rank, "an 'init' View must be one rank lower than 'in', or rank 1 with 'segments'")  \
  X(call, total_rank, "a 'total' View must be one rank lower than 'in', or rank 1 with 'segments'") \
  X(call, checked_form, "'checked' needs an integer sum or 'segments'")                             \
  X(call, two_bracketings, "'sequential' and 'reproducible' exclude each other")                    \
  X(call, reproducible_operator, "'reproducible' covers real sums, min, max and the integer operators only") \
  X(call, across_option, "'across' cannot go with 'segments', 'keys' or 'reproducible'")            \
  X(call, across_selection, "'across' has no meaning, as each rank has its own 'out'; number the selection with transform_exclusive_scan") \
  X(call, scratch_type, "'scratch' takes a writable rank-1 View of a one-byte type")                \
  X(call, unreachable_view, "the execution space cannot reach the memory of 'in' or 'out'")         \
  X(call, unreachable_option, "the execution space cannot reach the memory of an option's View") \
  X(call, line_option, "in a kernel, the options are 'reverse', 'init', 'total', 'accumulate_in' and 'sequential'") \
  X(call, line_rank, "in a kernel, 'in' and 'out' must have rank 1; take a subview")                \
  X(call, block_option, "the options are 'reverse', 'init', 'prefix' and 'total'")                  \
  X(call, wave_option, "the options are 'reverse', 'init', 'total' and 'accumulate_in'")            \
  X(call, init_and_prefix, "'init' and 'prefix' exclude each other")                                \
  X(call, prefix_call, "the 'prefix' callback must take and return a value of the accumulator type") \
  X(call, register_items, "'in' and a writable 'out' must be two values, or two arrays of one length") \
  X(call, register_view, "'init' and 'total' take values here, not Views")
// clang-format on

#define KSSCAN_IMPL_NAME_FAULT(call, name, message) name,
#define KSSCAN_IMPL_ASSERT_NOT(call, name, message) \
  static_assert(fault != ::ksscan::impl::Fault::name, "ksscan::" call ": " message);

// Reports the constant Fault `found`, or else runs the statement. This is a macro because only a
// literal can name the call in a static_assert.
#define KSSCAN_IMPL_UNLESS_FAULTY(call, found, ...) \
  constexpr ::ksscan::impl::Fault fault = found;    \
  KSSCAN_IMPL_FAULTS(KSSCAN_IMPL_ASSERT_NOT, call)  \
  if constexpr (fault == ::ksscan::impl::Fault::none) __VA_ARGS__;

namespace ksscan::impl {

enum class Fault : unsigned char { none, KSSCAN_IMPL_FAULTS(KSSCAN_IMPL_NAME_FAULT, "") };

// -1 for anything but a View.
template <class T>
inline constexpr int rank_of = -1;
template <class T, class... Properties>
inline constexpr int rank_of<Kokkos::View<T, Properties...>> =
    static_cast<int>(Kokkos::View<T, Properties...>::rank());

template <class T, class Exec>
concept ReachableFrom =
    !Kokkos::is_view_v<T> || Kokkos::SpaceAccessibility<typename Exec::execution_space,
                                                        typename T::memory_space>::accessible != 0;

template <class T>
concept Portable = std::is_trivially_copyable_v<T> && sizeof(T) <= 64;

template <class Total, class Out>
concept Narrower = sizeof(Total) < sizeof(Out) || (Integer<Total> && Real<Out>) ||
                   (Narrow<Total> && Narrow<Out> && !OneOf<Total, Out>) ||
                   (OneOf<Total, bool> && !OneOf<Out, bool>);

template <class... Args>
inline constexpr bool repeats_option =
    ((role_of<Args>() > Role::other && count_of<role_of<Args>(), Args...> > 1) || ...);

template <Form form, class... Args>
constexpr Fault argument_fault() {
  using S = Signature<form, Args...>;
  const int views = count_of<Role::view, Args...>;
  const int others = count_of<Role::other, Args...>;
  const bool one_instance = count_of<Role::instance, Args...> <= 1;
  const bool counted = one_instance && std::is_integral_v<pick_t<Role::other, 0, Args...>>;
  const int rank = rank_of<typename S::Input>;

  if (S::transform && !(counted && views == 0 && others == 4)) return Fault::transform_arguments;
  if (S::select && !(counted && views == 1 && others == 3)) return Fault::select_arguments;
  if (!S::indexed && !(one_instance && (views == 1 || views == 2) && others == 1)) {
    return Fault::scan_arguments;
  }
  if (repeats_option<Args...>) return Fault::repeated_option;
  if (S::select && (rank != 1 || !Integer<typename S::Out>)) return Fault::select_output;
  if (!S::transform && (rank < 1 || rank > max_rank || rank != rank_of<typename S::Output>)) {
    return Fault::view_rank;
  }
  if (std::is_const_v<element_t<typename S::Output>>) return Fault::const_output;
  if (S::indexed && OneOf<typename S::Loaded, Absent, void>) return Fault::load_call;
  return Fault::none;
}

// `Written` is the type that an output is stored in, where the Signature's Out is not that.
template <class S,
          class Written = std::conditional_t<S::widens, typename S::Least, typename S::Out>>
constexpr Fault value_fault() {
  using Acc = typename S::Acc;
  using Op = typename S::Op;
  using Out = typename S::Out;
  using Init = typename S::Init;
  using Total = typename S::Total;
  const bool init = S::template has<Role::init>;
  const bool total = S::template has<Role::total>;
  const bool const_total = std::is_const_v<element_t<typename S::template Option<Role::total>>>;

  if (OneOf<Acc, Absent>) return Fault::no_common_type;
  if (!requires(const Op& op, const Acc& x) { requires Converts<decltype(op(x, x)), Acc>; }) {
    return Fault::operator_call;
  }
  if (!Portable<typename S::In> || !Portable<Acc> || !Portable<Out>) return Fault::value_type;
  if (!Converts<typename S::In, Acc> || !Converts<Acc, Out>) return Fault::conversion;
  if (S::transform && !Stores<typename S::Store, Out>) return Fault::store_call;
  if (S::needs_seed && !init && !HasIdentity<Op, Acc>) return Fault::needs_init;
  if (Real<Init> && Integer<Acc>) return Fault::floating_init;
  if (init && !Converts<Init, Acc>) return Fault::init_type;
  if (total && (const_total || !Converts<Acc, Total>)) return Fault::total_type;
  if (total && Narrower<Total, Out> && Narrower<Total, Written>) return Fault::narrow_total;
  return Fault::none;
}

template <class S>
constexpr Fault segment_fault() {
  using Offsets = typename S::template Option<Role::segments>;
  using Keys = typename S::template Option<Role::keys>;
  const bool segments = S::template has<Role::segments>;
  const bool keys = S::template has<Role::keys>;
  const bool comparable = requires(const stored_t<element_t<Keys>>& key) { key == key; };

  if (segments && keys) return Fault::segments_and_keys;
  if (S::segmented && (S::select || S::form == Form::offsets)) return Fault::segmented_form;
  if (S::segmented && rank_of<typename S::Input> > 1) return Fault::segmented_rank;
  if (segments && (rank_of<Offsets> != 1 || !Integer<stored_t<element_t<Offsets>>>)) {
    return Fault::segments_type;
  }
  if (keys && (rank_of<Keys> != 1 || !comparable)) return Fault::keys_type;
  if (keys && (S::template has<Role::total> || S::init_view)) return Fault::keys_ends;
  if (segments && S::total_scalar) return Fault::segments_total;
  return Fault::none;
}

template <class S>
constexpr Fault option_fault() {
  using Acc = typename S::Acc;
  using Op = typename S::Op;
  using Bytes = typename S::template Option<Role::scratch>;
  const bool segments = S::template has<Role::segments>;
  const bool same_bits = S::template has<Role::reproducible>;
  const int end_rank = segments ? 1 : S::indexed ? 0 : rank_of<typename S::Input> - 1;

  if (S::indexed && S::template has<Role::axis>) return Fault::indexed_axis;
  if (S::init_view && rank_of<typename S::template Option<Role::init>> != end_rank) {
    return Fault::init_rank;
  }
  if (S::total_view && rank_of<typename S::template Option<Role::total>> != end_rank) {
    return Fault::total_rank;
  }
  if (S::template has<Role::checked> && !S::integer_sum && !segments) return Fault::checked_form;
  if (same_bits && S::template has<Role::sequential>) return Fault::two_bracketings;
  if (same_bits &&
      !(BuiltInNumeric<Op, Acc> && (Integer<Acc> || OneOf<Op, Plus, Minimum, Maximum>))) {
    return Fault::reproducible_operator;
  }
  if (S::template has<Role::across> && (S::segmented || same_bits)) return Fault::across_option;
  if (S::template has<Role::across> && S::select) return Fault::across_selection;
  if (S::template has<Role::scratch> &&
      (rank_of<Bytes> != 1 || sizeof(element_t<Bytes>) != 1 || std::is_const_v<element_t<Bytes>>)) {
    return Fault::scratch_type;
  }
  return Fault::none;
}

template <Form form, class... Args>
constexpr Fault first_fault(Signature<form, Args...> /*call*/) {
  using S = Signature<form, Args...>;
  if constexpr (argument_fault<form, Args...>() != Fault::none) {
    return argument_fault<form, Args...>();
  } else {
    for (Fault fault : {value_fault<S>(), segment_fault<S>(), option_fault<S>()}) {
      if (fault != Fault::none) return fault;
    }
    using Exec = typename S::Exec;
    if (!(ReachableFrom<Args, Exec> && ...)) return Fault::unreachable_view;
    if (!(ReachableFrom<option_value_t<Args>, Exec> && ...)) return Fault::unreachable_option;
    return Fault::none;
  }
}

}  // namespace ksscan::impl
