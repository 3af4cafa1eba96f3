// The arguments of the calls in algorithms.hpp: their types, their checks, and the form in which
// kernels get them.
#pragma once

#include "../arguments/faults.hpp"
#include "../run/indexed_calls.hpp"

namespace ksscan::impl {

template <int k, class... Args>
using positional_t = pick_t<Role::positional, k, Args...>;

// Passes the positional arguments to a function, and then all of them.
template <class Places, class... Args>
struct Positional;
template <int... k, class... Args>
struct Positional<std::integer_sequence<int, k...>, Args...> {
  template <class F>
  static constexpr bool suit = count_of<Role::positional, Args...> == sizeof...(k) &&
                               std::is_invocable_v<F, Call, positional_t<k, Args...>..., Args...>;

  static void call(const auto& function, const Call& call, const Args&... args) {
    function(call, pick<Role::positional, k>(args...)..., args...);
  }
};

template <class... Args>
struct Arguments {
  using First = positional_t<0, Args...>;
  using Instance = pick_t<Role::instance, 0, Args...>;
  using Out = pick_t<Role::view, std::max(count_of<Role::view, Args...> - 1, 0), Args...>;
  using Exec = typename decltype(instance_type<Instance, First, Out, First>())::type;
  using GivenTotal = option_value_t<pick_t<Role::total, 0, Args...>>;
  using Total = std::conditional_t<has<Role::total, Args...>, element_t<GivenTotal>, Index>;

  // The first mistake in the instance and options. Those are the ones of all calls, and `more`.
  template <Role... more>
  static constexpr Fault fault() {
    if (count_of<Role::instance, Args...> + RangePolicy<First> > 1) return Fault::two_instances;
    if (HasWorkTag<First>) return Fault::work_tag;
    if (repeats_option<Args...>) return Fault::repeated_option;
    if (!(ReachableFrom<Args, Exec> && ...)) return Fault::unreachable_view;
    if (!(ReachableFrom<option_value_t<Args>, Exec> && ...)) return Fault::unreachable_option;
    if (((has_role<Args, Role::scratch> && !ScratchBytes<option_value_t<Args>>) || ...))
      return Fault::scratch_type;
    if (!(has_role<Args, Role::instance, Role::view, Role::other, Role::checked, Role::scratch,
                   Role::explain, Role::label, Role::generic, more...> &&
          ...))
      return Fault::counting_option;
    const bool counts = Integer<Total> && !std::is_const_v<Total> && rank_of<GivenTotal> <= 0;
    return counts ? Fault::none : Fault::count_total;
  }
};

template <class... Args>
inline constexpr Fault counting_fault = Arguments<Args...>::template fault<Role::total>();

template <class T>
concept IndexView = may_match(rank_of<T>, 1) && Integer<std::remove_const_t<element_t<T>>>;

template <class T>
concept IndexOutput = IndexView<T> && !std::is_const_v<element_t<T>> && !OneOf<element_t<T>, bool>;

template <class F, class... Parameters>
concept Takes = !ViewLike<F> && std::is_invocable_v<const F&, const Parameters&...>;

template <class F, class... Parameters>
concept OutputOrTakes = IndexOutput<F> || Takes<F, Parameters...>;

// What a function of the index, or a View in its place, gives. Absent if it is neither.
template <class F>
using result_t = typename decltype(loaded_type<F>())::type;

// An option as it is, and a placeholder for any other argument. So a call passes on its options.
template <class T>
decltype(auto) if_option(const T& argument) {
  if constexpr (role_of<T>() > Role::positional) return argument;
  else return Flag<Role::skipped>{};
}
template <class T>
using if_option_t = std::decay_t<decltype(impl::if_option(std::declval<const T&>()))>;

// A rank-1 View in a kernel, as a function that loads or stores. If it is `dense`, its stride is 1.
template <class T, bool dense = false>
struct Strided {
  using Item = std::remove_const_t<T>;
  static constexpr bool is_dense = dense;

  T* data;
  Index stride = 1;

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](Index i) const { return data[dense ? i : i * stride]; }
  KOKKOS_FORCEINLINE_FUNCTION Item operator()(Index i) const { return value_of((*this)[i]); }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, const auto& value, auto... /*more*/) const {
    (*this)[i] = convert<Item>(value);
  }
};

template <class T>
concept Dense = T::is_dense;

template <class T>
inline constexpr bool is_strided = requires { T::is_dense; };

// A View, or anything else, as a kernel gets it.
template <class F>
auto for_kernel(const F& given) {
  constexpr bool dense = requires {
    requires OneOf<typename F::array_layout, Kokkos::LayoutLeft, Kokkos::LayoutRight>;
  };
  if constexpr (!ViewLike<F>) return untracked_copy(given);
  else return Strided<element_t<F>, dense>{impl::data_of(given), impl::stride_of(given, 0)};
}

// The same, with the range's begin as its index 0.
template <class F>
auto for_kernel(const F& given, const Range& range) {
  auto function = for_kernel(given);
  if constexpr (!ViewLike<F>) {
    return Loader<result_t<F>, F>{function, range.begin, {}};
  } else {
    if (range.length() > 0) function.data = &function[range.begin - impl::first_index(given)];
    return function;
  }
}

// If it is a View, throws unless it has rank 1, `least` elements, and a type that holds `values`.
template <class F>
MaybeOperand check_view(const Call& call, [[maybe_unused]] const char* role,
                        [[maybe_unused]] const F& given, [[maybe_unused]] Range values,
                        Index least = 0) {
  MaybeOperand view;
  if constexpr (ViewLike<F>) require_rank_1(call, view.emplace(describe(role, given)));
  if constexpr (IndexOutput<F>) {
    if (!values.suits<element_t<F>>()) throw_overflow<element_t<F>, Absent>(call, *view);
  }
  if (view && view->extent[0] < least) call.fail(view->name() + " needs at least one element");
  return view;
}

// The largest count that T holds. Any other type than an integer sets no limit.
template <class T>
Index most_in() {
  if constexpr (Integer<T> && sizeof(T) < sizeof(Index)) return highest<T>();
  else return Index{1} << 62;
}

}  // namespace ksscan::impl
