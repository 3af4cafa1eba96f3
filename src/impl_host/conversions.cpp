// Between elements in memory and lanes.
#include "kernels.hpp"

#if defined(KSSCAN_HAVE_HIGHWAY)
#include <cstring>

#include "targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl_host/conversions.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ksscan::impl::host::HWY_NAMESPACE {
#if KSSCAN_IMPL_REAL_VECTORS
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using hwy::bfloat16_t;
using hwy::float16_t;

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
  HWY_UNROLL(4)
  for (Index k = 0; k < count - n; k += n) at(k);
  at(count - n);
}

// The nearest bfloat16, ties to even, in the lower half of each lane.
template <class D>
HWY_INLINE auto round_to_bfloat16(D /*d*/, hn::Vec<D> v) {
  const hn::RebindToUnsigned<D> u;
  const auto bits = hn::BitCast(u, v);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(u, 1));
  const auto rounded = hn::Add(hn::Add(bits, hn::Set(u, 0x7fff)), odd);
  const auto nan = hn::BitCast(u, hn::VecFromMask(D(), hn::IsNaN(v)));
  return hn::ShiftRight<16>(hn::Or(rounded, nan));
}

// One vector of elements.
template <class T, class Lane>
HWY_INLINE auto narrow_vector(const Lane* from) {
  const hn::ScalableTag<T> d;
  if constexpr (std::is_same_v<T, Lane>) {
    return hn::LoadU(d, from);
  } else if constexpr (std::is_same_v<T, bfloat16_t>) {
    const hn::ScalableTag<float> f;
    const hn::RebindToSigned<decltype(f)> i;
    const auto low = hn::BitCast(i, round_to_bfloat16(f, hn::LoadU(f, from)));
    const auto high = hn::BitCast(i, round_to_bfloat16(f, hn::LoadU(f, from + lanes_of<float>)));
    return hn::OrderedDemote2To(hn::ScalableTag<std::uint16_t>(), low, high);
  } else if constexpr (std::is_same_v<T, float16_t>) {
    const hn::ScalableTag<float> f;
    const hn::Half<decltype(d)> half;
    const hn::RebindToUnsigned<decltype(half)> bits;
    const auto low = hn::BitCast(bits, hn::DemoteTo(half, hn::LoadU(f, from)));
    const auto high = hn::BitCast(bits, hn::DemoteTo(half, hn::LoadU(f, from + lanes_of<float>)));
    return hn::Combine(hn::ScalableTag<std::uint16_t>(), high, low);
  } else {
    using Wider = hwy::MakeWide<T>;
    return hn::OrderedTruncate2To(d, narrow_vector<Wider>(from),
                                  narrow_vector<Wider>(from + lanes_of<Wider>));
  }
}

template <class T, class Lane, bool reverse, bool stream>
void narrow(const void* lanes, void* elements, Index count) {
  constexpr Index n = lanes_of<T>;
  const auto* const from = static_cast<const Lane*>(lanes);
  const hn::DFromV<decltype(narrow_vector<T>(from))> d;
  using Stored = hn::TFromD<decltype(d)>;
  auto* const to = static_cast<Stored*>(elements);
  if (!stream && count < n) {
    Stored padded[n];
    hn::StoreU(ordered<reverse>(d, narrow_vector<T>(from)), d, padded);
    std::memcpy(to, padded + (reverse ? n - count : 0), count * sizeof(T));
    return;
  }
  const auto at = [&](Index k) HWY_ATTR {
    const auto v = ordered<reverse>(d, narrow_vector<T>(from + k));
    Stored* const place = to + (reverse ? count - n - k : k);
    if constexpr (stream) {
      hn::Stream(v, d, place);
    } else {
      hn::StoreU(v, d, place);
    }
  };
  HWY_UNROLL(2)
  for (Index k = 0; k < count - n; k += n) at(k);
  at(count - n);
}

template <bool reverse>
Widening find_widen(Element in, Element lane) {
  using enum Element;
  using std::int32_t, std::uint32_t, std::uint64_t;
  const bool wide = lane == f64 || lane == i64 || lane == u64;
  switch (in) {
    case f16:
      return wide || !KSSCAN_IMPL_NATIVE_HALF ? nullptr : widen<float16_t, float, reverse>;
    case bf16:
      return wide ? nullptr : widen<bfloat16_t, float, reverse>;
    case f32:
      return wide ? widen<float, double, reverse> : widen<float, float, reverse>;
    case f64:
      return widen<double, double, reverse>;
    case i8:
      return wide ? nullptr : widen<std::int8_t, int32_t, reverse>;
    case u8:
      return wide ? nullptr : widen<std::uint8_t, uint32_t, reverse>;
    case i16:
      return wide ? nullptr : widen<std::int16_t, int32_t, reverse>;
    case u16:
      return wide ? nullptr : widen<std::uint16_t, uint32_t, reverse>;
    case i32:
      return wide ? widen<int32_t, std::int64_t, reverse> : widen<uint32_t, uint32_t, reverse>;
    case u32:
      return wide ? widen<uint32_t, uint64_t, reverse> : widen<uint32_t, uint32_t, reverse>;
    default:
      return widen<uint64_t, uint64_t, reverse>;
  }
}

template <bool reverse, bool stream>
Narrowing find_narrow(Element lane, Element out) {
  using enum Element;
  using std::uint32_t, std::uint64_t;
  const bool wide = lane == f64 || lane == i64 || lane == u64;
  switch (out) {
    case f16:
      return wide || !KSSCAN_IMPL_NATIVE_HALF ? nullptr : narrow<float16_t, float, reverse, stream>;
    case bf16:
      return wide ? nullptr : narrow<bfloat16_t, float, reverse, stream>;
    case f32:
      return wide ? nullptr : narrow<float, float, reverse, stream>;
    case f64:
      return narrow<double, double, reverse, stream>;
    case i8:
    case u8:
      return wide ? nullptr : narrow<std::uint8_t, uint32_t, reverse, stream>;
    case i16:
    case u16:
      return wide ? nullptr : narrow<std::uint16_t, uint32_t, reverse, stream>;
    case i32:
    case u32:
      return wide ? narrow<uint32_t, uint64_t, reverse, stream>
                  : narrow<uint32_t, uint32_t, reverse, stream>;
    default:
      return narrow<uint64_t, uint64_t, reverse, stream>;
  }
}

template <bool reverse>
Conversions conversions_in_order(Element in, Element lane, Element out) {
  return {find_widen<reverse>(in, lane), find_narrow<reverse, false>(lane, out),
          find_narrow<reverse, true>(lane, out), hwy::FlushStream};
}

}  // namespace

void conversions(Element in, Element lane, Element out, bool reverse, Conversions& result) {
  result = (reverse ? conversions_in_order<true> : conversions_in_order<false>)(in, lane, out);
}
#else
void conversions(Element, Element, Element, bool, Conversions&) {}
#endif
}  // namespace ksscan::impl::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ksscan::impl::host {

HWY_EXPORT(conversions);

Conversions find_conversions(Element in, Element lane, Element out, bool reverse) {
  Conversions result;
  HWY_DYNAMIC_DISPATCH(conversions)(in, lane, out, reverse, result);
  return result;
}

}  // namespace ksscan::impl::host
#endif
#else
namespace ksscan::impl::host {

Conversions find_conversions(Element, Element, Element, bool) { return {}; }

}  // namespace ksscan::impl::host
#endif
