// Small tools for values of any trivially copyable type, and for sizes.
#pragma once

#include <Kokkos_Macros.hpp>

#include <cstddef>
#include <cstdint>

namespace ksscan::impl {

using Index = std::int64_t;

// Unlike Kokkos::bit_cast, this needs no default constructor.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

// A value for a variable that is assigned later, or never read.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T blank() {
  struct {
    unsigned char bytes[sizeof(T)];
  } zeros{};
  return impl::bit_cast<T>(zeros);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T divide_up(T count, T unit) {
  return (count + unit - 1) / unit;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T round_up(T count, T unit) {
  return divide_up(count, unit) * unit;
}

}  // namespace ksscan::impl
