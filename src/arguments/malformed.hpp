// Names the mistake in a call whose positional arguments are not the expected ones.
#pragma once

#include <Kokkos_Core.hpp>

#include <array>
#include <string>
#include <type_traits>

#include "messages.hpp"
#include "signature.hpp"

namespace ksscan::impl {

// What an argument looks like. `function` is anything that is none of the others.
enum class Kind : unsigned char {
  none,
  view,
  label,
  policy,
  dual_view,
  pointer,
  container,
  value,
  function,
};

// `Item` is the type of the call's elements.
template <class T, class Item>
constexpr Kind kind_of() {
  if constexpr (!has_role<T, Role::positional>) return Kind::none;
  else if constexpr (ViewLike<T>) return Kind::view;
  else if constexpr (OneOf<std::decay_t<const T>, const char*, std::string, std::string_view>)
    return Kind::label;
  else if constexpr (Kokkos::is_execution_policy_v<T>) return Kind::policy;
  else if constexpr (requires(T& array) { array.view_device(); }) return Kind::dual_view;
  else if constexpr (requires(std::decay_t<T> iterator) { *++iterator; }) return Kind::pointer;
  else if constexpr (Number<T> || is_complex<T> || OneOf<T, Item>) return Kind::value;
  else if constexpr (requires(T& array) { array.size(); } || requires(T& array) { array.span(); })
    return Kind::container;
  else return Kind::function;
}

// The kinds of a call's positional arguments, in order.
struct Kinds {
  std::array<Kind, 8> at{};
  int size = 0;

  constexpr void add(Kind kind) {
    if (kind != Kind::none && size < static_cast<int>(at.size())) at[size++] = kind;
  }

  constexpr int count(Kind kind, int from = 0) const {
    int found = 0;
    for (int k = from; k < size; ++k) found += at[k] == kind ? 1 : 0;
    return found;
  }
};

constexpr Fault output_mistake(Kind out) {
  if (out == Kind::dual_view) return Fault::out_dual_view;
  if (out == Kind::pointer) return Fault::out_pointer;
  return out == Kind::container ? Fault::out_no_view : Fault::none;
}

constexpr Fault view_call_mistake(const Kinds& kinds, bool user_operator) {
  const int operators = kinds.count(Kind::function);
  if (kinds.size == 0) return Fault::scan_arguments;
  if (kinds.count(Kind::policy) > 0) return Fault::policy_argument;
  if (kinds.at[0] == Kind::dual_view) return Fault::in_dual_view;
  if (kinds.at[0] == Kind::pointer) return Fault::in_pointer;
  if (kinds.at[0] != Kind::view) return Fault::in_no_view;
  if (output_mistake(kinds.at[1]) != Fault::none) return output_mistake(kinds.at[1]);
  if (kinds.count(Kind::view) > 2) return Fault::third_view;
  if (kinds.count(Kind::value) > 0) {
    return user_operator && operators > 0 ? Fault::kokkos_order : Fault::bare_value;
  }
  if (user_operator && operators == 0) return Fault::missing_operator;
  if (!user_operator && operators > 0) return Fault::fixed_operator;
  return Fault::scan_arguments;
}

constexpr Fault indexed_call_mistake(const Kinds& kinds, Form form, bool has_range) {
  const bool selects = form == Form::select || form == Form::compact;
  const bool array_first = kinds.at[0] == Kind::view || kinds.at[0] == Kind::pointer;
  if (!selects && array_first) return Fault::kokkos_transform;
  if (!has_range && kinds.size >= 3) return Fault::range_type;
  if (kinds.count(Kind::value, 3) > 0) return Fault::bare_value;
  if (form == Form::compact) return Fault::compact_arguments;
  if (form == Form::select) {
    const Fault out = output_mistake(kinds.at[2]);
    return out != Fault::none ? out : Fault::select_arguments;
  }
  return kinds.size == 3 ? Fault::missing_operator : Fault::transform_arguments;
}

template <Form form, class... Args>
constexpr Fault malformed_call() {
  using S = Signature<form, Args...>;
  constexpr bool user_operator = S::transform || S::template has<Role::user_operator>;
  Kinds kinds;
  (kinds.add(kind_of<Args, typename S::In>()), ...);
  if (!user_operator) kinds.at[--kinds.size] = Kind::none;  // the call's own operator

  if (kinds.count(Kind::label) > 0) return Fault::label_argument;
  if (S::instances > 1) return Fault::two_instances;
  if (S::recurs) return Fault::recurrence_arguments;
  if (S::indexed) return indexed_call_mistake(kinds, form, RangeLike<typename S::Indices>);
  return view_call_mistake(kinds, user_operator);
}

}  // namespace ksscan::impl
