// The instruction sets that the vector kernels are compiled for. This comes before Highway.
#pragma once

// Each further target costs every build of the library.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE2 | HWY_NEON | HWY_NEON_WITHOUT_AES | HWY_EMU128 | HWY_SCALAR))

#define KSSCAN_IMPL_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

// Emulated vectors are slower than the plain loops.
#define KSSCAN_IMPL_REAL_VECTORS (HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR)

// The kernels that a sweep feeds are not compiled for SSE2.
#define KSSCAN_IMPL_SWEEP_VECTORS (KSSCAN_IMPL_REAL_VECTORS && HWY_TARGET != HWY_SSE2)

// Where Highway emulates the conversions of half, it loses NaN.
#define KSSCAN_IMPL_NATIVE_HALF \
  (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64)
