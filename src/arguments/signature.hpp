// The types of a call, deduced from its arguments. No deduction is a hard error: a type that cannot
// be deduced is Absent, and faults.hpp reports why.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>

#include "../problem/algebra.hpp"
#include "../problem/problem.hpp"
#include "../problem/recurrence.hpp"
#include "roles.hpp"

namespace ksscan::impl {

enum class Form : unsigned char {
  inclusive,
  exclusive,
  offsets,
  transform_inclusive,
  transform_exclusive,
  compact,
  select,
  recurrence,
};

template <class T>
inline constexpr std::type_identity<T> as_type{};

template <class Load>
constexpr auto loaded_type() {
  if constexpr (ViewLike<Load> && !may_match(rank_of<Load>, 1)) {
    return as_type<Absent>;
  } else if constexpr (std::is_invocable_v<const Load&, Index>) {
    return as_type<std::remove_cvref_t<std::invoke_result_t<const Load&, Index>>>;
  } else {
    return as_type<Absent>;
  }
}

// Total is any non-integer where there is no total.
template <class Op, class In, class Out, class Total, class Chosen>
constexpr auto accumulator_type() {
  if constexpr (!OneOf<Chosen, Absent>) {
    return as_type<stored_t<Chosen>>;
  } else if constexpr (!requires { typename common_t<In, Out>; }) {
    return as_type<Absent>;
  } else {
    using Value = common_t<In, Out>;
    if constexpr (Extremum<Op> && Integer<stored_t<Out>> && may_wrap<Value, stored_t<Out>>) {
      return as_type<std::conditional_t<(sizeof(In) > 8), Int128, std::int64_t>>;  // keeps the sign
    } else if constexpr (OneOf<Op, Plus> && Integer<Value> && Integer<Total>) {
      constexpr bool wider = sizeof(Total) > sizeof(Value) || OneOf<Value, bool>;
      return as_type<std::conditional_t<wider, Total, Value>>;
    } else if constexpr (!BuiltIn<Op> &&
                         std::is_invocable_v<const Op&, const Value&, const Value&>) {
      return as_type<widened_t<std::invoke_result_t<const Op&, const Value&, const Value&>>>;
    } else {
      return as_type<Value>;
    }
  }
}

enum class Place : unsigned char { only, first, second, first_of_3, second_of_3, third };

// Whether a function's parameter in that place holds every T, with an Other for the other one. A
// braced argument matches only a parameter of a named type, and only without narrowing, so this
// never instantiates a generic lambda with a T.
template <class F, Place place, class Other, class T>
concept TakesAllOf =
    !ViewLike<F> &&
    ((place == Place::only && requires(const F& f, T x) { f({x}); }) ||
     (place == Place::first && requires(const F& f, const Other& y, T x) { f({x}, y); }) ||
     (place == Place::second && requires(const F& f, const Other& y, T x) { f(y, {x}); }) ||
     (place == Place::first_of_3 && requires(const F& f, Other y, T x) { f({x}, Index{}, y); }) ||
     (place == Place::second_of_3 && requires(const F& f, Other y, T x) { f(Index{}, {x}, y); }) ||
     (place == Place::third && requires(const F& f, Index i, T x) { f(i, i, {x}); }));

template <class F, Place place, class Other, class T, class... Narrower>
constexpr auto widest_taken() {
  if constexpr (TakesAllOf<F, place, Other, T>) return as_type<T>;
  else if constexpr (sizeof...(Narrower) > 0) return widest_taken<F, place, Other, Narrower...>();
  else return as_type<Absent>;
}

// A type with the range of a function's parameter. Absent if that is `auto` or no number.
template <class F, Place place, class Other = Index>
using parameter_t =
    typename decltype(widest_taken<F, place, Other, float, UInt128, Int128, std::uint64_t,
                                   std::int64_t, unsigned, int, std::uint16_t, std::int16_t,
                                   std::uint8_t, std::int8_t>())::type;

// The first of the widest integers among these. A real one counts as a 64-bit integer.
template <class Best, class... Others>
struct Widest {
  using type = Best;
};
template <class Best, class Next, class... Others>
struct Widest<Best, Next, Others...> {
  using Counted = std::conditional_t<Real<Next>, std::int64_t, Next>;
  static constexpr bool wider = Integer<Counted> && sizeof(Counted) > sizeof(Best);
  using type = typename Widest<std::conditional_t<wider, Counted, Best>, Others...>::type;
};

template <class A, class B>
concept Smaller = sizeof(A) < sizeof(B);

template <class Store, class T, bool asked = true>
concept Stores = asked && !ViewLike<Store> && std::is_invocable_v<const Store&, Index, const T&>;

// The `store` of a scan in registers, whose accumulator follows from its values alone.
struct Discards {
  template <class T>
  void operator()(Index, const T&) const;
};

template <class Instance, class Range, class Output, class Input>
constexpr auto instance_type() {
  if constexpr (!OneOf<Instance, Absent>) return as_type<Instance>;
  else if constexpr (RangePolicy<Range>) return as_type<typename Range::execution_space>;
  else if constexpr (HasSpace<Output>)
    return as_type<typename unwrapped_t<Output>::execution_space>;
  else if constexpr (HasSpace<Input>) return as_type<typename unwrapped_t<Input>::execution_space>;
  else return as_type<Kokkos::DefaultExecutionSpace>;
}

// Calls with a fixed operator pass it as one more argument, so the operator is always the last
// argument that is no instance, View or option.
template <class Owner, Form call_form, class... Args>
struct OwnedSignature {
  static constexpr Form form = call_form;
  static constexpr bool transform =
      form == Form::transform_inclusive || form == Form::transform_exclusive;
  static constexpr bool select = form == Form::compact || form == Form::select;
  static constexpr bool recurs = form == Form::recurrence;
  // One line of n elements, with no input View.
  static constexpr bool indexed = transform || select;
  // Whether a line starts at the identity when there is no `init`.
  static constexpr bool needs_seed =
      form != Form::inclusive && form != Form::transform_inclusive && !recurs;

  // Whether slot i gets the result before element i. Reversed offsets are inclusive, as their extra
  // slot is still the last.
  KOKKOS_FUNCTION static constexpr bool exclusive(bool reverse) {
    return form == Form::offsets ? !reverse : needs_seed;
  }

  template <Role role>
  static constexpr int count = count_of<role, Args...>;
  template <Role role>
  static constexpr bool has = count<role> > 0;
  template <Role role, int n = 0>
  using Argument = pick_t<role, n, Args...>;
  template <Role role>
  using Option = option_value_t<Argument<role>>;

  static constexpr bool seeded = needs_seed || has<Role::init>;
  static constexpr bool segmented = has<Role::segments> || has<Role::keys>;
  static constexpr bool init_view = ViewLike<Option<Role::init>>;
  static constexpr bool total_view = ViewLike<Option<Role::total>>;
  static constexpr bool total_scalar = has<Role::total> && !total_view;

  // `load` or `predicate` may be a View too, so a function is found by its position. Only the `out`
  // of select_indices may stand anywhere.
  static constexpr bool calls_store = transform || form == Form::compact;
  static constexpr Role function_role =
      !calls_store && count<Role::view> == 1 ? Role::other : Role::positional;
  static constexpr int op_place = count<Role::other> > 0 ? count<Role::other> - 1 : 0;

  // Among the Views. The `a` of a recurrence comes first, if it is one.
  static constexpr int in_view = recurs && count<Role::view> > 2 ? 1 : 0;
  static constexpr int out_view = count<Role::view> > 1 ? in_view + 1 : 0;

  using Factors = std::conditional_t<recurs, Argument<Role::positional>, Absent>;
  using Input = std::conditional_t<indexed, Absent, Argument<Role::view, in_view>>;
  using Output = std::conditional_t<calls_store, Absent, Argument<Role::view, out_view>>;
  using Indices = std::conditional_t<indexed, Argument<Role::other>, Absent>;
  static constexpr int instances = count<Role::instance> + (RangePolicy<Indices> ? 1 : 0);
  using Exec =
      typename decltype(instance_type<Argument<Role::instance>, Indices, Output, Input>())::type;
  using Op = Argument<Role::other, op_place>;
  using Load = std::conditional_t<indexed, Argument<function_role, 1>, Absent>;
  using Loaded = typename decltype(loaded_type<Load>())::type;

  using In = stored_t<
      std::conditional_t<select, Index, std::conditional_t<transform, Loaded, element_t<Input>>>>;
  using Init = stored_t<element_t<Option<Role::init>>>;
  using Total = stored_t<element_t<Option<Role::total>>>;
  using Store = std::conditional_t<calls_store, Argument<function_role, 2>, Absent>;  // or `emit`
  using Chosen = typename Argument<Role::accumulate_in>::type;

  // The accumulator that the input, output and total types require.
  static constexpr auto least_type() {
    if constexpr (recurs && OneOf<Chosen, Absent>) {
      return state_type<element_t<Factors>, In, element_t<Output>>();
    } else {
      return accumulator_type<Op, In, std::conditional_t<indexed, In, element_t<Output>>, Total,
                              Chosen>();
    }
  }
  using Least = typename decltype(least_type())::type;

  // An integer sum or product in a transform has no output View to take its width from.
  static constexpr bool widens =
      transform && OneOf<Op, Plus, Multiplies> && Integer<Least> && !OneOf<Store, Discards>;
  static constexpr bool narrows = transform && Extremum<Op> && Number<Least>;
  using Parameter =
      parameter_t<std::conditional_t<widens || narrows, Store, Absent>, Place::second>;
  using Widened = typename Widest<std::conditional_t<(sizeof(In) < sizeof(int)), int, In>,
                                  Parameter, Total, Init>::type;

  using Acc =
      std::conditional_t<select, Index,
                         std::conditional_t<widens && OneOf<Chosen, Absent>, Widened, Least>>;

  // What `store` is given. A float does not convert to std::float16_t by itself.
  using Stored = std::conditional_t<
      Integer<Parameter>, Parameter,
      std::conditional_t<Narrow<In> && !Stores<Store, Acc, Narrow<In>>, Loaded, Acc>>;
  using Out = std::conditional_t<calls_store, Stored, stored_t<element_t<Output>>>;

  // The type that a parallel scan works in.
  using Working =
      std::conditional_t<recurs, Affine<Acc>,
                         std::conditional_t<has<Role::sequential>, Acc, working_t<Op, Acc>>>;

  static constexpr bool integer_sum = OneOf<Op, Plus> && Integer<Acc> && Integer<Out>;
  static constexpr bool tests_offsets =
      form == Form::offsets && integer_sum && !OneOf<bool, Acc, Out>;
  using Offset = std::conditional_t<Smaller<Acc, Out>, Acc, Out>;  // whose range they have

  static constexpr bool saturates =
      Extremum<Op> && (may_wrap<Acc, In> || (init_view && may_wrap<Acc, Init>) ||
                       may_wrap<Out, Acc> || may_wrap<Total, Acc>);
};

// The types of the parameters in which a call's functions take indices and slots.
template <class S>
struct IndexParameters {
  using Load = parameter_t<typename S::Load, Place::only>;
  using First =
      parameter_t<typename S::Store, Place::first, typename S::Out>;  // of `store` or `emit`
  using Second =
      parameter_t<std::conditional_t<S::select, typename S::Store, Absent>, Place::second>;
};

// The slots that a selection may fill. An `init` View counts as 0.
template <class S, class... Args>
KOKKOS_FORCEINLINE_FUNCTION Range slots_of(const Range& range,
                                           [[maybe_unused]] const Args&... args) {
  Index first = 0;
  if constexpr (!S::init_view && S::template has<Role::init>)
    first = convert<Index>(pick<Role::init>(args...).value);
  return {first, Plus{}(first, range.length())};
}

template <Form form, class... Args>
using Signature = OwnedSignature<ThisFile, form, Args...>;

template <Form form, class... Args>
KOKKOS_FUNCTION Signature<form, Args...> signature_of(const Args&... /*args*/) {
  return {};
}

}  // namespace ksscan::impl
