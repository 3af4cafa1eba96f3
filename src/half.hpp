// 16-bit floating-point types that are two bytes in every build, which Kokkos's are not.
#pragma once

#include <Kokkos_Macros.hpp>

#include <cstdint>
#include <type_traits>

#include "base/bits.hpp"

namespace ksscan {
namespace impl {

// IEEE binary16, which GPUs convert in one instruction. Both formats round ties to even.
struct HalfFormat {
  KOKKOS_FORCEINLINE_FUNCTION static float widen(std::uint16_t bits) {
#if defined(__HIP_DEVICE_COMPILE__)
    return bit_cast<_Float16>(bits);
#elif defined(__CUDA_ARCH__)
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    const int sign = (bits & 0x8000) << 16;
    const int rest = bits & 0x7fff;
    const auto subnormal = bit_cast<int>(static_cast<float>(rest) * 0x1p-24F);
    const int rebias = if_below(rest, 0x7c00, 127 - 15, 255 - 31);
    const int other = (rest << 13) + (rebias << 23);
    return bit_cast<float>(sign | if_below(rest, 0x400, subnormal, other));
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION static std::uint16_t narrow(float value) {
#if defined(__HIP_DEVICE_COMPILE__)
    return bit_cast<std::uint16_t>(static_cast<_Float16>(value));
#elif defined(__CUDA_ARCH__)
    std::uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    const int bits = bit_cast<int>(value);
    const int rest = bits & 0x7fffffff;
    const int finite = rest < 0x47800000 ? rest : 0x47800000;  // 2^16 rounds to infinity
    // Floats near 0.5 are spaced like subnormal halves, by 2^-24.
    const int subnormal = bit_cast<int>(bit_cast<float>(finite) + 0.5F) & 0x7ff;
    const int other = (finite - ((127 - 15) << 23) + 0xfff + ((finite >> 13) & 1)) >> 13;
    const int nan = if_below(0x7f800000, rest, 0x200, 0);
    return static_cast<std::uint16_t>(((bits >> 16) & 0x8000) | nan |
                                      if_below(rest, 0x38800000, subnormal, other));
#endif
  }

 private:
  // `a < b ? yes : no`, where neither a nor b is negative. GCC would compile comparisons to
  // branches, and then not vectorise the loop around them.
  KOKKOS_FORCEINLINE_FUNCTION static int if_below(int a, int b, int yes, int no) {
    return no ^ ((yes ^ no) & ((a - b) >> 31));
  }
};

// The upper half of a float.
struct BFloat16Format {
  KOKKOS_FORCEINLINE_FUNCTION static float widen(std::uint16_t bits) {
    return bit_cast<float>(static_cast<std::uint32_t>(bits) << 16);
  }

  KOKKOS_FORCEINLINE_FUNCTION static std::uint16_t narrow(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    std::uint32_t pair;  // the two-value form has four times the throughput of the single one
    asm("cvt.rn.bf16x2.f32 %0, %1, %1;" : "=r"(pair) : "f"(value));
    return static_cast<std::uint16_t>(pair);
#elif defined(__HIP_DEVICE_COMPILE__) && __clang_major__ >= 20  // earlier ones may truncate
    return bit_cast<std::uint16_t>(static_cast<__bf16>(value));  // one instruction on gfx950
#else
    const auto bits = bit_cast<std::uint32_t>(value);
    const bool nan = (bits & 0x7fffffffU) > 0x7f800000U;
    const std::uint32_t quiet = bits | 0x400000U;  // both beforehand, so that no branch is needed
    const std::uint32_t rounded = bits + 0x7fffU + ((bits >> 16) & 1U);
    return static_cast<std::uint16_t>((nan ? quiet : rounded) >> 16);
#endif
  }
};

// Rounds towards zero and sets the last bit if that lost anything. A second rounding to 16 bits
// then gives what one rounding of the double would.
KOKKOS_FORCEINLINE_FUNCTION float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const bool below = nearest < value;
  const bool above = nearest > value;
  if (!below && !above) return nearest;
  const bool away_from_zero = value > 0 ? above : below;
  return bit_cast<float>((bit_cast<std::uint32_t>(nearest) - (away_from_zero ? 1U : 0U)) | 1U);
}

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
