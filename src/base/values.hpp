// Kinds of value types, and conversions between them.
#pragma once

#include <Kokkos_Core.hpp>

#include <type_traits>

#include "../half.hpp"
#include "bits.hpp"

// The vendors' 16-bit types. Declaring them is enough to recognise them.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct __half;
struct __nv_bfloat16;
struct __hip_bfloat16;
struct hip_bfloat16;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace ksscan::impl {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

// Stands in for an argument that was not given.
struct Absent {
  using type = Absent;
};

template <class T, class... Types>
concept OneOf = (std::is_same_v<T, Types> || ...);

// _Float16, __fp16 or __bf16, and so std::float16_t and std::bfloat16_t. They are matched as "two
// bytes, and no other kind of type", because each compiler and target lets a program name only some
// of them.
template <class T>
concept BuiltIn16BitFloat =
    sizeof(T) == 2 && !std::is_integral_v<T> && !std::is_enum_v<T> && !std::is_class_v<T> &&
    !std::is_union_v<T> && !requires(T vector) { vector[0]; };

// Half holds 257, which bfloat16 rounds to 256.
template <class T>
concept BuiltInHalf =
    BuiltIn16BitFloat<T> && requires { requires static_cast<int>(static_cast<T>(257.0F)) == 257; };

// The size excludes Kokkos's half types in builds where they are aliases of float.
template <class T>
concept HalfLike =
    BuiltInHalf<T> || (OneOf<T, Half, __half, Kokkos::Experimental::half_t> && sizeof(T) == 2);

template <class T>
concept BFloat16Like = (BuiltIn16BitFloat<T> && !BuiltInHalf<T>) ||
                       (OneOf<T, BFloat16, __nv_bfloat16, __hip_bfloat16, hip_bfloat16,
                              Kokkos::Experimental::bhalf_t> &&
                        sizeof(T) == 2);

template <class T>
concept Narrow = HalfLike<T> || BFloat16Like<T>;

template <class T>
concept Integer = std::is_integral_v<T> || OneOf<T, Int128, UInt128>;

template <class T>
concept Real = std::is_floating_point_v<T> || Narrow<T>;

template <class T>
concept Number = Integer<T> || Real<T>;

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Parameters>
inline constexpr bool is_instance<Template<Parameters...>, Template> = true;

template <class T>
struct Scaled;
template <class T>
struct Affine;

template <class T>
inline constexpr bool is_complex = is_instance<T, Kokkos::complex>;
template <class T>
inline constexpr bool is_scaled = is_instance<T, Scaled>;
template <class T>
inline constexpr bool is_affine = is_instance<T, Affine>;

// The type that paths use for elements of type T. Every 16-bit float maps to Half or BFloat16.
template <class T, class Bare = std::remove_cvref_t<T>>
using stored_t = std::conditional_t<HalfLike<Bare>, Half,
                                    std::conditional_t<BFloat16Like<Bare>, BFloat16, Bare>>;

// A bool as it lies in memory. Any byte but 0 is true, whereas a compiler may assume that a bool
// holds 0 or 1. Image libraries write 255.
struct BoolByte {
  unsigned char byte;

  BoolByte() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit BoolByte(bool value) : byte(value) {}
  KOKKOS_FORCEINLINE_FUNCTION bool operator==(const BoolByte& other) const {
    return (byte != 0) == (other.byte != 0);
  }
};

// The type in which paths read an array of T, which they may copy before they look at it.
template <class T>
using read_t =
    std::conditional_t<OneOf<std::remove_const_t<T>, bool>, BoolByte, std::remove_const_t<T>>;

// The value of an object in a user's memory.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION decltype(auto) value_of(const T& object) {
  if constexpr (OneOf<T, bool>) return reinterpret_cast<const unsigned char&>(object) != 0;
  else return object;
}

// The type that arithmetic on T happens in.
template <class T>
using widened_t = std::conditional_t<Narrow<stored_t<T>>, float, stored_t<T>>;

template <std::size_t bytes>
using unsigned_t = std::conditional_t<
    bytes == 1, std::uint8_t,
    std::conditional_t<bytes == 2, std::uint16_t,
                       std::conditional_t<bytes == 4, std::uint32_t,
                                          std::conditional_t<bytes == 8, std::uint64_t, UInt128>>>>;

// Like static_cast, but also converts between any 16-bit float and any other number.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To convert(const From& from) {
  if constexpr (std::is_same_v<To, From>) {
    return from;
  } else if constexpr (std::is_same_v<From, BoolByte>) {
    return convert<To>(from.byte != 0);
  } else if constexpr (std::is_same_v<To, BoolByte>) {
    return BoolByte(convert<bool>(from));
  } else if constexpr (is_scaled<From>) {
    return convert<To>(from.rounded());
  } else if constexpr (is_affine<From>) {
    return convert<To>(from.offset);
  } else if constexpr (Narrow<From>) {
    return convert<To>(static_cast<float>(impl::bit_cast<stored_t<From>>(from)));
  } else if constexpr (Narrow<To>) {
    return impl::bit_cast<To>(stored_t<To>(from));
  } else {
    return static_cast<To>(from);
  }
}

template <class From, class To>
concept Converts = std::is_constructible_v<widened_t<To>, const widened_t<From>&>;

}  // namespace ksscan::impl
