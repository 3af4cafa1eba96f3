// Properties of operators (identity, neutral value, carry type), and conversions between types.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>

#include "../base/values.hpp"
#include "../operators.hpp"
#include "scaled.hpp"

namespace ksscan::impl {

struct Recur;  // the operator of `recurrence`

template <class Op>
concept BuiltIn = OneOf<Op, Plus, Multiplies, Minimum, Maximum, LogAddExp, BitAnd, BitOr, BitXor>;

// op(earlier, later), in the operands' type whatever the operator returns.
template <class Op, class T>
KOKKOS_FORCEINLINE_FUNCTION T combine(const Op& op, const T& earlier, const T& later) {
  return convert<T>(op(earlier, later));
}

// A built-in operator on numbers. It has a neutral value, and it is safe to call on uninitialised
// data, as the vendors' block scans do.
template <class Op, class T>
concept BuiltInNumeric = BuiltIn<Op> && (Number<T> || (is_scaled<T> && Real<typename T::Rounded>));

template <class Op, class T>
concept HasIdentity =
    BuiltInNumeric<Op, T> || (OneOf<Op, Multiplies> && (is_complex<T> || is_scaled<T>)) ||
    (OneOf<Op, Plus, Recur> && std::is_default_constructible_v<T>);

template <Integer T>
inline constexpr bool is_signed = static_cast<T>(-1) < static_cast<T>(1) && !OneOf<T, bool>;

template <Integer T>
KOKKOS_FORCEINLINE_FUNCTION bool is_negative([[maybe_unused]] T value) {
  if constexpr (is_signed<T>) return value < 0;
  else return false;
}

template <Number T>
KOKKOS_FORCEINLINE_FUNCTION T highest() {
  if constexpr (Real<T>) {
    return convert<T>(impl::bit_cast<float>(0x7f800000U));
  } else {
    return static_cast<T>(static_cast<unsigned_t<sizeof(T)>>(-1) >> (is_signed<T> ? 1 : 0));
  }
}

template <Number T>
KOKKOS_FORCEINLINE_FUNCTION T lowest() {
  if constexpr (Real<T>) {
    return convert<T>(-highest<float>());
  } else {
    return BitXor{}(highest<T>(), static_cast<T>(-1));
  }
}

// The first output of an exclusive scan, and the total of an empty line.
template <class Op, class T>
  requires HasIdentity<Op, T>
KOKKOS_FORCEINLINE_FUNCTION T identity() {
  if constexpr (OneOf<Op, Multiplies>) return static_cast<T>(1);
  else if constexpr (OneOf<Op, Minimum>) return highest<T>();
  else if constexpr (OneOf<Op, Maximum, LogAddExp>) return lowest<T>();
  else if constexpr (OneOf<Op, BitAnd>) return static_cast<T>(-1);
  else if constexpr (OneOf<Op, Recur>) return T(0);  // the state of a line without elements
  else return T();
}

// The value that leaves the bits of any other operand unchanged. It differs from the identity for
// float sums, where adding +0.0 would turn -0.0 into +0.0.
template <class Op, class T>
  requires BuiltInNumeric<Op, T>
KOKKOS_FORCEINLINE_FUNCTION T neutral() {
  if constexpr (OneOf<Op, Plus> && Real<T>) return convert<T>(-0.0F);
  else return identity<Op, T>();
}

// The type of a line's running prefix. It is wider than T where adding many values one by one would
// lose accuracy in T. For such sums, `neutral()` is the neutral value of T.
template <class Op, class T>
struct Carry {
  using type = T;
};
template <>
struct Carry<Plus, float> {
  using type = double;
  KOKKOS_FORCEINLINE_FUNCTION static float neutral() { return -0.0F; }
};
template <>
struct Carry<Plus, Kokkos::complex<float>> {
  using type = Kokkos::complex<double>;
  KOKKOS_FORCEINLINE_FUNCTION static Kokkos::complex<float> neutral() { return {-0.0F, -0.0F}; }
};
template <>
struct Carry<LogAddExp, float> {
  using type = double;
};
template <class Op, class T>
using carry_t = typename Carry<Op, T>::type;

// An integer type without its sign. Wrapping sums and products do not depend on it, so signed and
// unsigned types can share kernels.
template <class T>
using signless_t = std::conditional_t<Integer<T>, unsigned_t<sizeof(T)>, T>;

// Whether `value` is in the range of T. Any value is, for a T that is no integer.
template <class T, class Acc>
KOKKOS_FORCEINLINE_FUNCTION bool fits(const Acc& value) {
  if constexpr (Integer<T>) {
    const auto narrowed = static_cast<T>(value);
    const bool same_sign =
        (is_signed<T> && std::is_signed_v<Acc>) || is_negative(narrowed) == is_negative(value);
    return static_cast<Acc>(narrowed) == value && same_sign;
  } else {
    return true;
  }
}

// Whether converting a From may leave the range of To, and To is an integer.
template <class To, class From>
inline constexpr bool may_wrap = Integer<To> && Real<From>;
template <Integer To, Integer From>
inline constexpr bool may_wrap<To, From> =
    !OneOf<From, bool, To> &&
    (OneOf<To, bool> || (is_signed<From> && !is_signed<To>) ||
     sizeof(To) < sizeof(From) + (is_signed<To> && !is_signed<From> ? 1 : 0));

// `convert`, except that if `saturates`, a number beyond an integer's range gives that end of the
// range, and NaN gives 0. Minima and maxima convert so, as wrapping would not keep their order.
template <class To, bool saturates, class From>
KOKKOS_FORCEINLINE_FUNCTION To narrow(const From& from) {
  if constexpr (!saturates || !may_wrap<To, From>) {
    return convert<To>(from);
  } else if constexpr (Real<From>) {
    using Wide = widened_t<From>;
    const auto x = convert<Wide>(from);
    if (x >= static_cast<Wide>(highest<To>())) return highest<To>();
    if (x > static_cast<Wide>(lowest<To>())) return static_cast<To>(x);
    return is_nan(x) ? To{0} : lowest<To>();
  } else {
    return fits<To>(from)      ? static_cast<To>(from)
           : is_negative(from) ? lowest<To>()
                               : highest<To>();
  }
}

template <class Op>
concept Extremum = OneOf<Op, Minimum, Maximum>;

// The user's `init`; else the identity, if an output shows the seed, as in an exclusive scan; else
// the neutral value. An operator without one gets a placeholder, which it must never be given.
template <class Op, class Acc, bool is_output, class Init = Absent>
KOKKOS_FORCEINLINE_FUNCTION Acc seed_value([[maybe_unused]] const Init& init = {}) {
  if constexpr (!OneOf<Init, Absent>) return narrow<Acc, Extremum<Op>>(init);
  else if constexpr (is_output) return identity<Op, Acc>();
  else if constexpr (BuiltInNumeric<Op, Acc>) return neutral<Op, Acc>();
  else return placeholder<Acc>();
}

// std::common_type, with no member `type` where there is none.
template <class A, class B>
struct Common : std::common_type<A, B> {};
template <class A, class B>
struct Common<Kokkos::complex<A>, Kokkos::complex<B>> {
  using type = Kokkos::complex<std::common_type_t<A, B>>;
};
template <class In, class Out>
using common_t = typename Common<widened_t<In>, widened_t<Out>>::type;

}  // namespace ksscan::impl
