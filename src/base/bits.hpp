// Byte-wise access to values, and values in uninitialised memory.
#pragma once

#include <Kokkos_Macros.hpp>

#include <cstdint>
#include <new>
#include <type_traits>

#include "sizes.hpp"

namespace ksscan::impl {

// Unlike Kokkos::bit_cast, this needs no default constructor.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

// An array that runs no constructor, as a __shared__ variable must not.
template <class T, int size>
struct Uninitialized {
  alignas(T) unsigned char bytes[sizeof(T) * size];

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int i) { return reinterpret_cast<T*>(bytes)[i]; }
};

// Initialises variables that are assigned later or never read, as T may have no default
// constructor.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T placeholder() {
  [[maybe_unused]] Uninitialized<T, 1> zeros{};
  if constexpr (std::is_trivially_copyable_v<T>) return impl::bit_cast<T>(zeros);
  else if constexpr (std::is_default_constructible_v<T>) return T();
  else return zeros[0];
}

// Writes to memory that holds no T yet, which T's own assignment might read.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void construct(T* place, const std::type_identity_t<T>& value) {
  if constexpr (std::is_trivially_copyable_v<T>) *place = value;
  else ::new (static_cast<void*>(place)) T(value);
}

// A value as 32-bit words, which shuffles and tile states move.
template <class T>
struct Words {
  static constexpr int count = static_cast<int>(divide_up(sizeof(T), sizeof(std::uint32_t)));

  std::uint32_t word[count];

  KOKKOS_FORCEINLINE_FUNCTION static Words of(const T& value) {
    Words words{};
    __builtin_memcpy(words.word, static_cast<const void*>(&value), sizeof(T));
    return words;
  }

  KOKKOS_FORCEINLINE_FUNCTION T value() const {
    T result = placeholder<T>();
    __builtin_memcpy(static_cast<void*>(&result), word, sizeof(T));
    return result;
  }
};

}  // namespace ksscan::impl
