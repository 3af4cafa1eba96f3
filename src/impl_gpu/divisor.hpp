// Division by a number that is known before the launch.
#pragma once

#include <Kokkos_Macros.hpp>

#include <bit>
#include <cstdint>

#include "../base/sizes.hpp"

namespace ksscan::impl::gpu {

// Divides numbers from 0 to 2^31 with one multiplication.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(Index value)
      : value_(static_cast<int>(value)),
        shift_(static_cast<int>(std::bit_width(static_cast<std::uint32_t>(value - 1)))),
        magic_(static_cast<std::uint32_t>((((Index{1} << shift_) - value) << 32) / value + 1)) {}

  KOKKOS_FORCEINLINE_FUNCTION int value() const { return value_; }

  KOKKOS_FORCEINLINE_FUNCTION int bits() const { return shift_; }  // of the largest remainder
  KOKKOS_FORCEINLINE_FUNCTION int quotient(int n) const {
    const auto low = static_cast<std::uint32_t>(n);
#if defined(__CUDA_ARCH__)  // which would make the product 64 bits wide
    const std::uint32_t high = __umulhi(low, magic_);
#else
    const auto high = static_cast<std::uint32_t>((std::uint64_t{low} * magic_) >> 32);
#endif
    return static_cast<int>((high + low) >> shift_);
  }

  KOKKOS_FORCEINLINE_FUNCTION int remainder(int n) const { return n - quotient(n) * value_; }

 private:
  int value_ = 1;
  int shift_ = 0;
  std::uint32_t magic_ = 1;
};

}  // namespace ksscan::impl::gpu
