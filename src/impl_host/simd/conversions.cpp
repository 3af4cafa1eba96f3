// Widens, narrows and reverses elements between the user's arrays and the scan kernels' buffers.
#include "../kernels.hpp"

#if defined(KSSCAN_HAVE_HIGHWAY)
#include <cstring>

#include "targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl_host/simd/conversions.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ksscan::impl::host::HWY_NAMESPACE {
#if KSSCAN_IMPL_REAL_VECTORS
namespace {

template <class T>
constexpr Index lanes_of = hn::MaxLanes(hn::ScalableTag<T>());

template <bool reverse, class D>
HWY_INLINE hn::Vec<D> ordered(D d, hn::Vec<D> v) {
  if constexpr (!reverse) {
    return v;
  } else {
    const hn::RebindToUnsigned<D> bits;
    return hn::BitCast(d, hn::Reverse(bits, hn::BitCast(bits, v)));
  }
}

// One vector of lanes.
template <class T, class Lane, bool reverse>
HWY_INLINE void widen_vector(const T* from, Lane* to) {
  const hn::ScalableTag<Lane> d;
  const hn::Rebind<T, decltype(d)> narrow;
  const auto v = ordered<reverse>(narrow, hn::LoadU(narrow, from));
  if constexpr (sizeof(T) == sizeof(Lane)) {
    hn::StoreU(v, d, to);
  } else {
    hn::StoreU(hn::PromoteTo(d, v), d, to);
  }
}

template <class T, class Lane, bool reverse>
void widen(const void* elements, void* lanes, Index count) {
  constexpr Index n = lanes_of<Lane>;
  const auto* const from = static_cast<const T*>(elements);
  auto* const to = static_cast<Lane*>(lanes);
  if (count < n) {
    T padded[n] = {};
    Lane wide[n];
    std::memcpy(static_cast<void*>(padded + (reverse ? n - count : 0)), from, count * sizeof(T));
    widen_vector<T, Lane, reverse>(padded, wide);
    std::memcpy(to, wide, count * sizeof(Lane));
    return;
  }
  const auto at = [&](Index k) HWY_ATTR {
    widen_vector<T, Lane, reverse>(from + (reverse ? count - n - k : k), to + k);
  };
  for (Index k = 0; k < count - n; k += n) at(k);
  at(count - n);
}

// One vector of elements, as bits.
template <class T, class Lane>
HWY_INLINE auto narrow_vector(const Lane* from) {
  const hn::ScalableTag<hwy::MakeUnsigned<T>> d;
  if constexpr (std::is_same_v<T, Lane>) {
    return hn::LoadU(d, from);
  } else if constexpr (std::is_same_v<T, hwy::bfloat16_t>) {
    using Floats = Vectors<T, Operation::sum>;
    const auto rounded = [](const float* lanes) HWY_ATTR {
      const auto x = hn::LoadU(Floats::d, lanes);
      const auto nan = hn::BitCast(Floats::u, hn::VecFromMask(Floats::d, hn::IsNaN(x)));
      return hn::BitCast(Floats::words, hn::Or(Floats::round_to_upper_half(x), nan));
    };
    return hn::ConcatOdd(Floats::words, rounded(from + lanes_of<float>), rounded(from));
  } else if constexpr (!std::is_integral_v<T>) {
    const hn::ScalableTag<Lane> wide;
    const hn::Rebind<T, hn::ScalableTag<Lane>> half;
    const hn::Rebind<hwy::MakeUnsigned<T>, hn::ScalableTag<Lane>> bits;
    const auto low = hn::BitCast(bits, hn::DemoteTo(half, hn::LoadU(wide, from)));
    const auto high = hn::BitCast(bits, hn::DemoteTo(half, hn::LoadU(wide, from + lanes_of<Lane>)));
    return hn::Combine(hn::ScalableTag<hwy::MakeUnsigned<T>>(), high, low);
  } else {
    using Wider = hwy::MakeWide<T>;
    return hn::OrderedTruncate2To(d, narrow_vector<Wider>(from),
                                  narrow_vector<Wider>(from + lanes_of<Wider>));
  }
}

template <class T, class Lane, bool reverse>
void narrow(const void* lanes, void* elements, Index count) {
  constexpr Index n = lanes_of<T>;
  using Bits = hwy::MakeUnsigned<T>;
  const hn::ScalableTag<Bits> d;
  const auto* const from = static_cast<const Lane*>(lanes);
  auto* const to = static_cast<Bits*>(elements);
  if (count < n) {
    Bits padded[n];
    hn::StoreU(ordered<reverse>(d, narrow_vector<T>(from)), d, padded);
    std::memcpy(to, padded + (reverse ? n - count : 0), count * sizeof(T));
    return;
  }
  const auto at = [&](Index k) HWY_ATTR {
    hn::StoreU(ordered<reverse>(d, narrow_vector<T>(from + k)), d,
               to + (reverse ? count - n - k : k));
  };
  for (Index k = 0; k < count - n; k += n) at(k);
  at(count - n);
}

template <bool reverse>
Conversion find_narrow(Element scanned, Element out) {
  using std::uint16_t, std::uint32_t, std::uint64_t;
  const Index from = size_of(scanned);
  const Index to = size_of(out);
  if (from == to) {
    if (to == 1) return narrow<std::uint8_t, std::uint8_t, reverse>;
    if (to == 2) return narrow<uint16_t, uint16_t, reverse>;
    return to == 4 ? narrow<uint32_t, uint32_t, reverse> : narrow<uint64_t, uint64_t, reverse>;
  }
  if (scanned == Element::f64) return to == 4 ? narrow<float, double, reverse> : nullptr;
  if (out == Element::bf16) return narrow<hwy::bfloat16_t, float, reverse>;
  if (out == Element::f16)
    return KSSCAN_IMPL_NATIVE_HALF ? narrow<hwy::float16_t, float, reverse> : nullptr;
  if (from == 8) return to == 4 ? narrow<uint32_t, uint64_t, reverse> : nullptr;
  return to == 2 ? narrow<uint16_t, uint32_t, reverse> : narrow<std::uint8_t, uint32_t, reverse>;
}

template <bool reverse>
Conversion find_widen(Element in, Element scanned) {
  using enum Element;
  using std::int32_t, std::uint32_t;
  if (size_of(in) == size_of(scanned)) {
    if (size_of(in) == 1) return widen<std::uint8_t, std::uint8_t, reverse>;
    if (size_of(in) == 2) return widen<std::uint16_t, std::uint16_t, reverse>;
    return size_of(in) == 4 ? widen<uint32_t, uint32_t, reverse>
                            : widen<std::uint64_t, std::uint64_t, reverse>;
  }
  if (size_of(scanned) == 8 && size_of(in) != 4) return nullptr;
  switch (in) {
    case f16:
      return KSSCAN_IMPL_NATIVE_HALF ? widen<hwy::float16_t, float, reverse> : nullptr;
    case bf16:
      return widen<hwy::bfloat16_t, float, reverse>;
    case f32:
      return widen<float, double, reverse>;
    case i8:
      return widen<std::int8_t, int32_t, reverse>;
    case u8:
      return widen<std::uint8_t, uint32_t, reverse>;
    case i16:
      return widen<std::int16_t, int32_t, reverse>;
    case u16:
      return widen<std::uint16_t, uint32_t, reverse>;
    case i32:
      return widen<int32_t, std::int64_t, reverse>;
    default:
      return widen<uint32_t, std::uint64_t, reverse>;
  }
}

void stream(const Traffic& traffic) {
  PrefetchAndStream(traffic).finish();
  hwy::FlushStream();
}

}  // namespace

void conversions(Element in, Element scanned, Element out, bool reverse, Conversions& result) {
  result = {(reverse ? find_widen<true> : find_widen<false>)(in, scanned),
            (reverse ? find_narrow<true> : find_narrow<false>)(scanned, out), stream};
}
#else
void conversions(Element, Element, Element, bool, Conversions&) {}
#endif
}  // namespace ksscan::impl::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ksscan::impl::host {

HWY_EXPORT(conversions);

Conversions find_conversions(Element in, Element scanned, Element out, bool reverse) {
  Conversions result;
  HWY_DYNAMIC_DISPATCH(conversions)(in, scanned, out, reverse, result);
  return result;
}

}  // namespace ksscan::impl::host
#endif
#else
namespace ksscan::impl::host {

Conversions find_conversions(Element, Element, Element, bool) { return {}; }

}  // namespace ksscan::impl::host
#endif
