// 16-bit floating-point types that are two bytes in every build, which Kokkos's are not.
#pragma once

#include <Kokkos_Macros.hpp>

#include <cstdint>
#include <type_traits>

#include "base/float16.hpp"

namespace ksscan {
namespace impl {

template <class Format>
class Float16 {
 public:
  Float16() = default;

  KOKKOS_FORCEINLINE_FUNCTION Float16(float value) : bits_(Format::narrow(value)) {}

  template <class T>
    requires std::is_arithmetic_v<T>
  KOKKOS_FORCEINLINE_FUNCTION Float16(T value)
      : Float16(round_to_odd(static_cast<double>(value))) {}

  KOKKOS_FORCEINLINE_FUNCTION operator float() const { return Format::widen(bits_); }

 private:
  std::uint16_t bits_;
};

}  // namespace impl

/// IEEE binary16. It stores a value and converts to and from `float`, where arithmetic happens.
using Half = impl::Float16<impl::HalfFormat>;

/// bfloat16, likewise.
using BFloat16 = impl::Float16<impl::BFloat16Format>;

}  // namespace ksscan
