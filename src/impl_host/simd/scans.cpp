// Compiles the kernels for each type, operation and instruction set.
#include "../kernels.hpp"
#include "../lockstep/sweep.hpp"

#if defined(KSSCAN_HAVE_HIGHWAY)
#include "targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl_host/simd/scans.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "columns-inl.hpp"
#include "rows-inl.hpp"
#include "small_sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ksscan::impl::host::HWY_NAMESPACE {
#if KSSCAN_IMPL_REAL_VECTORS
namespace {

template <class T, Operation operation>
const void* table() {
  using R = Rows<T, operation>;
  using C = Columns<T, operation>;
  static constexpr Scans<typename R::Lane> kernels{R::n,
                                                   R::bfloat,
                                                   R::inexact,
                                                   R::neutral,
                                                   C::join,
                                                   R::rows,
                                                   R::segments,
                                                   C::few_columns,
                                                   C::fold_few_columns,
                                                   C::narrow_columns,
                                                   C::fold_narrow_columns,
                                                   C::scan_lanes,
                                                   C::fold_lanes};
  return &kernels;
}

template <class T>
const void* scans_of(Operation operation) {
  using Summed = typename Vectors<T, Operation::min>::Item;
  if (operation == Operation::sum) return table<Summed, Operation::sum>();
#if HWY_TARGET == HWY_AVX3 && (HWY_TARGETS & HWY_AVX2)
  return nullptr;
#else
  return operation == Operation::min ? table<T, Operation::min>() : table<T, Operation::max>();
#endif
}

template <class T>
const void* small_sums() {
  static constexpr auto kernels = [] {
    Scans<std::uint32_t> some{};
    some.lanes = SmallSums<T>::n / 2;
    some.join = Columns<std::uint32_t, Operation::sum>::join;
    some.rows = SmallSums<T>::rows;
    some.fold_few_columns = SmallSums<T>::fold;
    return some;
  }();
  return &kernels;
}

}  // namespace

const void* scans(Element element, Operation operation) {
  switch (element) {
    case Element::i8:
    case Element::u8:
      return small_sums<std::uint8_t>();
    case Element::i16:
    case Element::u16:
      return small_sums<std::uint16_t>();
    case Element::f16:
#if KSSCAN_IMPL_NATIVE_HALF
      return scans_of<hwy::float16_t>(operation);
#else
      return nullptr;
#endif
    case Element::bf16:
      return scans_of<hwy::bfloat16_t>(operation);
    case Element::f32:
      return scans_of<float>(operation);
    case Element::f64:
      return scans_of<double>(operation);
    case Element::i32:
      return scans_of<std::int32_t>(operation);
    case Element::u32:
      return scans_of<std::uint32_t>(operation);
    case Element::i64:
      return scans_of<std::int64_t>(operation);
    default:
      return scans_of<std::uint64_t>(operation);
  }
}
#else
const void* scans(Element, Operation) { return nullptr; }
#endif
}  // namespace ksscan::impl::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ksscan::impl::host {

HWY_EXPORT(scans);

const void* find_scans(Element element, Operation operation) {
#if HWY_TARGETS & HWY_AVX2
  // A running min or max mostly repeats its result, so AVX-512 is not worth its time to compile.
  if (operation != Operation::sum && sweep_isa() == VectorIsa::avx512) {
    return N_AVX2::scans(element, operation);
  }
#endif
  return HWY_DYNAMIC_DISPATCH(scans)(element, operation);
}

}  // namespace ksscan::impl::host
#endif
#else
namespace ksscan::impl::host {

const void* find_scans(Element, Operation) { return nullptr; }

}  // namespace ksscan::impl::host
#endif
