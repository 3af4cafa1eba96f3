// Byte-wise access to values of any trivially copyable type.
#pragma once

#include <Kokkos_Macros.hpp>

#include "sizes.hpp"

namespace ksscan::impl {

// Unlike Kokkos::bit_cast, this needs no default constructor.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

// A T whose bytes are zero. It initialises variables that are assigned later or never read, as T
// may have no default constructor.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T placeholder() {
  struct {
    unsigned char bytes[sizeof(T)];
  } zeros{};
  return impl::bit_cast<T>(zeros);
}

}  // namespace ksscan::impl
