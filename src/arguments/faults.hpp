// Compile-time checks of a call's arguments.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>

#include "../problem/shape.hpp"
#include "malformed.hpp"
#include "messages.hpp"
#include "signature.hpp"

namespace ksscan::impl {

// An mdspan has no memory space, and is trusted.
template <class T, class Exec>
concept ReachableFrom =
    !HasSpace<T> ||
    Kokkos::SpaceAccessibility<typename Exec::execution_space,
                               typename unwrapped_t<T>::memory_space>::accessible != 0;

template <class T>
concept Copyable = std::is_copy_constructible_v<T> && std::is_copy_assignable_v<T>;

template <class T>
concept ScratchBytes =
    may_match(rank_of<T>, 1) && sizeof(element_t<T>) == 1 && !std::is_const_v<element_t<T>>;

template <class Total, class Out>
concept Narrower = sizeof(Total) < sizeof(Out) || (Integer<Total> && Real<Out>) ||
                   (Narrow<Total> && Narrow<Out> && !OneOf<Total, Out>) ||
                   (OneOf<Total, bool> && !OneOf<Out, bool>);

template <class... Args>
inline constexpr bool repeats_option =
    ((role_of<Args>() > Role::other && count_of<role_of<Args>(), Args...> > 1) || ...);

// Whether the call has the positional arguments of its form.
template <class S>
constexpr bool well_formed() {
  const int views = S::template count<Role::view>;
  const int others = S::template count<Role::other>;
  if (S::instances > 1) return false;
  if (S::recurs) return views + others == 4 && views == 2 + ViewLike<typename S::Factors>;
  if (!S::indexed) return (views == 1 || views == 2) && others == 1;
  const int outputs = S::form == Form::select ? 1 : 0;
  return RangeLike<typename S::Indices> && views + others == 4 &&
         views == outputs + ViewLike<typename S::Load> + ViewLike<typename S::Store>;
}

template <class T>
concept HasWorkTag = RangePolicy<T> && !std::is_void_v<typename T::work_tag>;

template <Form form, class... Args>
constexpr Fault argument_fault() {
  using S = Signature<form, Args...>;
  const int in = rank_of<typename S::Input>;
  const int out = rank_of<typename S::Output>;

  if (HasWorkTag<typename S::Indices>) return Fault::work_tag;
  if (repeats_option<Args...>) return Fault::repeated_option;
  if (form == Form::select && !(may_match(out, 1) && Integer<typename S::Out>)) {
    return Fault::select_output;
  }
  if (!S::indexed &&
      (in == 0 || out == 0 || in > max_rank || out > max_rank || !may_match(in, out))) {
    return S::recurs ? Fault::recurrence_rank : Fault::view_rank;
  }
  if (const int a = rank_of<typename S::Factors>; a != no_rank && a != 0 && !may_match(a, in)) {
    return Fault::recurrence_rank;
  }
  if (std::is_const_v<element_t<typename S::Output>>) return Fault::const_output;
  if (S::indexed && OneOf<typename S::Loaded, Absent, void>) return Fault::load_call;
  return Fault::none;
}

// `Written` is the type that an output is stored in, where the Signature's Out is not that.
template <class S, class Written = std::conditional_t<S::widens || S::narrows, typename S::Least,
                                                      typename S::Out>>
constexpr Fault value_fault() {
  using Acc = typename S::Acc;
  using Op = typename S::Op;
  using Out = typename S::Out;
  using Init = typename S::Init;
  using Total = typename S::Total;
  const bool init = S::template has<Role::init>;
  const bool total = S::template has<Role::total>;
  const bool const_total = std::is_const_v<element_t<typename S::template Option<Role::total>>>;

  if (S::recurs && !(Scalable<Acc> && Scalable<widened_t<Out>> &&
                     Converts<stored_t<element_t<typename S::Factors>>, Acc>)) {
    return Fault::recurrence_values;
  }
  if (OneOf<Acc, Absent>) return Fault::no_common_type;
  if (!Copyable<typename S::In> || !Copyable<Acc> || !Copyable<Out>) return Fault::value_type;
  if (!S::recurs &&
      !requires(const Op& op, const Acc& x) { requires Converts<decltype(op(x, x)), Acc>; }) {
    return Fault::operator_call;
  }
  if (!Converts<typename S::In, Acc> || !Converts<Acc, Out>) return Fault::conversion;
  if (S::calls_store && !Stores<typename S::Store, Out>) {
    return S::select ? Fault::emit_call : Fault::store_call;
  }
  if (S::needs_seed && !init && !HasIdentity<Op, Acc>) return Fault::needs_init;
  if (Real<Init> && Integer<Acc>) return Fault::floating_init;
  if (init && !Converts<Init, Acc>) return Fault::init_type;
  if (total && (const_total || !Converts<Acc, Total>)) return Fault::total_type;
  // A compaction has no output type. It checks at run time that its count fits.
  if (total && S::form != Form::compact && Narrower<Total, Out> && Narrower<Total, Written>) {
    return Fault::narrow_total;
  }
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
  if (segments && (!may_match(rank_of<Offsets>, 1) || !Integer<stored_t<element_t<Offsets>>>)) {
    return Fault::segments_type;
  }
  const bool ranked =
      may_match(rank_of<Keys>, 1) || may_match(rank_of<Keys>, rank_of<typename S::Input>);
  if (keys && !(ranked && comparable)) return Fault::keys_type;
  if (keys && (S::template has<Role::total> || S::init_view)) return Fault::keys_ends;
  if (segments && S::total_scalar) return Fault::segments_total;
  return Fault::none;
}

template <class S>
constexpr Fault option_fault() {
  using Acc = typename S::Acc;
  using Op = typename S::Op;
  const bool segments = S::template has<Role::segments>;
  const bool same_bits = S::template has<Role::reproducible>;
  const int rank = S::indexed ? 1 : rank_of<typename S::Input>;
  const int end_rank = segments || rank == dynamic_rank ? rank : rank - 1;

  if (S::indexed && S::template has<Role::axis>) return Fault::indexed_axis;
  if (S::init_view && !may_match(rank_of<typename S::template Option<Role::init>>, end_rank)) {
    return Fault::init_rank;
  }
  if (S::total_view && !may_match(rank_of<typename S::template Option<Role::total>>, end_rank)) {
    return Fault::total_rank;
  }
  if (S::template has<Role::checked> && !S::integer_sum && !segments) return Fault::checked_form;
  if (same_bits && S::template has<Role::sequential>) return Fault::two_bracketings;
  if (same_bits &&
      !(BuiltInNumeric<Op, Acc> && (Integer<Acc> || OneOf<Op, Plus, Minimum, Maximum>))) {
    return Fault::reproducible_operator;
  }
  if (S::template has<Role::across> && (S::segmented || same_bits)) return Fault::across_option;
  if (S::template has<Role::scratch> && !ScratchBytes<typename S::template Option<Role::scratch>>) {
    return Fault::scratch_type;
  }
  return Fault::none;
}

template <Form form, class... Args>
constexpr Fault first_fault(Signature<form, Args...> /*call*/) {
  using S = Signature<form, Args...>;
  if constexpr (!well_formed<S>()) {
    return malformed_call<form, Args...>();
  } else if constexpr (argument_fault<form, Args...>() != Fault::none) {
    return argument_fault<form, Args...>();
  } else if constexpr (value_fault<S>() == Fault::operator_call) {
    const bool misplaced = kind_of<typename S::Op, typename S::In>() != Kind::function;
    return misplaced ? malformed_call<form, Args...>() : Fault::operator_call;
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
