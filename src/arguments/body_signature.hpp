// The types of a `parallel_scan`, found as Kokkos finds them, and its compile-time checks.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <type_traits>

#include "../problem/body.hpp"
#include "faults.hpp"

namespace ksscan::impl {

template <class I, class T>
struct Parameters {
  using Counter = std::remove_cvref_t<I>;
  using Value = T;
};

// Picks the scan's call operator out of a functor's overloads.
template <class... Tag>
struct CallOperator {
  template <class R, class C, class I, class T, class Final>
  static Parameters<I, T> match(R (C::*)(Tag..., I, T&, Final) const);

  template <class R, class C, class I, class T, class Final>
    requires(sizeof...(Tag) > 0)
  static Parameters<I, T> match(R (C::*)(const Tag&..., I, T&, Final) const);
};

template <class Functor, class... Tag>
constexpr auto parameters_of() {
  if constexpr (requires { CallOperator<Tag...>::match(&Functor::operator()); }) {
    return decltype(CallOperator<Tag...>::match(&Functor::operator()))();
  } else {
    return Parameters<Absent, Absent>();
  }
}

template <class Functor, class Policy, class Result, class... Tag>
constexpr auto body_type() {
  using Named = decltype(parameters_of<Functor, Tag...>());
  // Compilers vectorise a body that takes an int only if the loop counts in one.
  using Counter =
      std::conditional_t<OneOf<typename Named::Counter, int>, int, typename Policy::member_type>;
  if constexpr (requires { typename Functor::value_type; }) {
    using Value = std::remove_extent_t<typename Functor::value_type>;
    return as_type<Body<Functor, Value, Counter, Tag...>>;
  } else {
    using Value = std::conditional_t<OneOf<Result, Absent>, typename Named::Value, Result>;
    return as_type<Body<Functor, std::remove_const_t<Value>, Counter, Tag...>>;
  }
}

template <class Functor, class Policy, class Result>
constexpr auto tagged_body_type() {
  if constexpr (std::is_void_v<typename Policy::work_tag>) {
    return body_type<Functor, Policy, Result>();
  } else {
    return body_type<Functor, Policy, Result, typename Policy::work_tag>();
  }
}

// A count runs on the execution space that the functor names, if it names one.
template <class Indices, class Functor>
constexpr auto policy_type() {
  if constexpr (RangePolicy<Indices>) {
    return as_type<Indices>;
  } else if constexpr (requires { typename Functor::execution_space; }) {
    return as_type<Kokkos::RangePolicy<typename Functor::execution_space>>;
  } else if constexpr (requires { typename Functor::device_type; }) {
    return as_type<Kokkos::RangePolicy<typename Functor::device_type::execution_space>>;
  } else {
    return as_type<Kokkos::RangePolicy<>>;
  }
}

// `Rest` are the arguments after the body, as forwarding references deduce them.
template <class Indices, class Functor, class... Rest>
struct BodySignature {
  template <Role role>
  static constexpr int count = count_of<role, std::remove_cvref_t<Rest>...>;
  template <Role role>
  static constexpr bool has = count<role> > 0;

  using Policy = typename decltype(policy_type<Indices, Functor>())::type;
  using Exec = typename Policy::execution_space;
  using Result = pick_t<Role::positional, 0, std::remove_cvref_t<Rest>...>;
  using Total = std::conditional_t<ViewLike<Result>, element_t<Result>, Result>;
  using Body = typename decltype(tagged_body_type<Functor, Policy, Total>())::type;
  using Value = typename Body::Value;

  // Kokkos runs these, whose value has a length that is known only at run time.
  static constexpr bool array_valued =
      requires { requires std::is_array_v<typename Functor::value_type>; };

  static constexpr Fault find_fault() {
    using enum Role;
    using Bytes = option_value_t<pick_t<scratch, 0, std::remove_cvref_t<Rest>...>>;
    constexpr bool counts = RangeLike<Indices> || std::is_convertible_v<Indices, std::size_t>;
    constexpr bool writable =
        ViewLike<Result> ? !std::is_const_v<Total> : (OneOf<Rest, Result&> || ...);

    if (!counts || count<positional> > 1) return Fault::body_arguments;
    if (count<positional> + count<explain> + count<generic> + count<scratch> <
        int{sizeof...(Rest)}) {
      return Fault::body_option;
    }
    if (repeats_option<std::remove_cvref_t<Rest>...>) return Fault::repeated_option;
    if (has<scratch> && !ScratchBytes<Bytes>) return Fault::scratch_type;
    if (!ReachableFrom<Bytes, Exec>) return Fault::unreachable_option;
    if (!ReachableFrom<Result, Exec> && !ReachableFrom<Result, Kokkos::HostSpace>) {
      return Fault::unreachable_option;
    }
    if constexpr (OneOf<Value, Absent>) {
      return Fault::body_value;
    } else if constexpr (!array_valued) {
      if (!Body::callable) return Fault::body_call;
      if (!Copyable<Value>) return Fault::value_type;
      if (!Body::has_join && !AddsInPlace<Value>) return Fault::body_join;
      if (has<positional> && !(writable && Converts<Value, Total>)) return Fault::body_result;
    }
    return Fault::none;
  }
};

}  // namespace ksscan::impl
