// Byte-wise access to values of any trivially copyable type.
#pragma once

#include <Kokkos_Macros.hpp>

#include <cstdint>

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

// A value as 32-bit words, which shuffles and tile states move.
template <class T>
struct Words {
  static constexpr int count = static_cast<int>(divide_up(sizeof(T), sizeof(std::uint32_t)));

  std::uint32_t word[count];

  KOKKOS_FORCEINLINE_FUNCTION static Words of(const T& value) {
    Words words{};
    __builtin_memcpy(words.word, &value, sizeof(T));
    return words;
  }

  KOKKOS_FORCEINLINE_FUNCTION T value() const {
    T result = placeholder<T>();
    __builtin_memcpy(static_cast<void*>(&result), word, sizeof(T));
    return result;
  }
};

// An array that runs no constructor, as a __shared__ variable must not.
template <class T, int size>
struct Uninitialized {
  alignas(T) unsigned char bytes[sizeof(T) * size];

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int i) { return reinterpret_cast<T*>(bytes)[i]; }
};

}  // namespace ksscan::impl
