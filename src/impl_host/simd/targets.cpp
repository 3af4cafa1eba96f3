// Compiles the kernels for each instruction set, and finds the best for this CPU.
#include "scans.hpp"

#if defined(KSSCAN_HAVE_HIGHWAY)
// Each further target costs every build of the library.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE2 | HWY_NEON | HWY_NEON_WITHOUT_AES | HWY_EMU128 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl_host/simd/targets.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace ksscan::impl::host::HWY_NAMESPACE {
// The others have no instruction to permute lanes or to convert half.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || (HWY_ARCH_ARM_A64 && HWY_TARGET_IS_NEON)
#include "vectors-inl.hpp"

#include "log_sum-inl.hpp"
#include "movers-inl.hpp"
#include "scans-inl.hpp"
#include "transpose-inl.hpp"
inline Target target() {
  return {block_scans, mover, transposer, {log_sum_steps<float>, log_sum_steps<double>}};
}
#else
inline Target target() { return scalar_target(); }
#endif
}  // namespace ksscan::impl::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if !defined(KSSCAN_HAVE_HIGHWAY)
ksscan::impl::host::Target ksscan::impl::host::best_target() { return scalar_target(); }
#elif HWY_ONCE
ksscan::impl::host::Target ksscan::impl::host::best_target() {
  HWY_EXPORT_T(table, target);
  return HWY_DYNAMIC_DISPATCH_T(table)();
}
#endif
