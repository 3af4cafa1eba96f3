// Finds a call's arguments by their role. Works in kernels too.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>

#include "../base/values.hpp"
#include "../base/views.hpp"
#include "../options.hpp"
#include "ranges.hpp"

namespace ksscan::impl {

// First arguments that select the in-kernel form of a call. A NestedRange is a mistake there.
template <class T>
inline constexpr bool is_kernel_handle = Kokkos::is_team_handle_v<T> || NestedRange<T>;

template <class... Args>
concept HostCall = !(is_kernel_handle<Args> || ...);

// Views are tested before operators, since a rank-2 View can also be called with two values.
template <class T>
KOKKOS_INLINE_FUNCTION constexpr Role role_of() {
  if constexpr (Kokkos::is_execution_space_v<T> || is_kernel_handle<T>) return Role::instance;
  else if constexpr (ViewLike<T>) return Role::view;
  else if constexpr (requires { requires std::is_same_v<decltype(T::role), const Role>; })
    return T::role;
  else return Role::other;
}

template <class T, Role... roles>
inline constexpr bool has_role = ((role_of<T>() == roles) || ...);
template <class T>
inline constexpr bool has_role<T, Role::positional> = has_role<T, Role::view, Role::other>;

template <Role role, class... Args>
inline constexpr int count_of = (0 + ... + (has_role<Args, role> ? 1 : 0));

template <Role role, class... Args>
inline constexpr bool has = count_of<role, Args...> > 0;

// The nth argument with the given role.
template <Role role, int n = 0>
KOKKOS_INLINE_FUNCTION constexpr Absent pick() {
  return {};
}
template <Role role, int n = 0, class First, class... Rest>
KOKKOS_INLINE_FUNCTION constexpr decltype(auto) pick([[maybe_unused]] const First& first,
                                                     [[maybe_unused]] const Rest&... rest) {
  if constexpr (!has_role<First, role>) return pick<role, n>(rest...);
  else if constexpr (n > 0) return pick<role, n - 1>(rest...);
  else return (first);
}

template <Role role, int n, class... Args>
using pick_t = std::decay_t<decltype(pick<role, n>(std::declval<const Args&>()...))>;

// The value of an option, or `fallback` without it.
template <Role role, class T, class... Args>
KOKKOS_INLINE_FUNCTION constexpr const auto& value_or([[maybe_unused]] const T& fallback,
                                                      [[maybe_unused]] const Args&... args) {
  if constexpr (has<role, Args...>) return pick<role>(args...).value;
  else return fallback;
}

// The instance that a call from the host is given, or that of its RangePolicy, or else the default.
template <class Exec, class... Args>
decltype(auto) instance_among([[maybe_unused]] const Args&... args) {
  if constexpr (has<Role::instance, Args...>) return pick<Role::instance>(args...);
  else if constexpr (RangePolicy<pick_t<Role::other, 0, Args...>>)
    return pick<Role::other>(args...).space();
  else return Exec();
}

// The type of an option's value; Absent for any other argument.
template <class T>
struct OptionValue {
  using type = Absent;
};
template <Role role, class Value>
struct OptionValue<Option<role, Value>> {
  using type = Value;
};
template <class T>
using option_value_t = typename OptionValue<T>::type;

// The elements of a View, the scalar of `total`, or T itself.
template <class T>
struct Element {
  using type = std::remove_pointer_t<T>;
};
template <ViewLike T>
struct Element<T> {
  using type = std::remove_pointer_t<decltype(impl::data_of(std::declval<const T&>()))>;
};
template <class T>
using element_t = typename Element<T>::type;

}  // namespace ksscan::impl
