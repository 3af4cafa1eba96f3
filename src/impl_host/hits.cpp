// Lists the places of the flags that are set, with the best instruction set of this CPU.
#include "hits.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#if defined(KSSCAN_HAVE_HIGHWAY)
#include "simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "impl_host/hits.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ksscan::impl::host::HWY_NAMESPACE {

#if KSSCAN_IMPL_SWEEP_VECTORS
namespace {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE Place* list_many(const Flag* flags, Index count, Index first, Place* next) {
  constexpr hn::ScalableTag<std::uint32_t> d;
  constexpr hn::Rebind<Flag, hn::ScalableTag<std::uint32_t>> bytes;
  constexpr hn::Rebind<Place, hn::ScalableTag<std::uint32_t>> narrow;
  constexpr Index lanes = hn::MaxLanes(d);
  static_assert(lanes <= spare_places);
  auto places = hn::Iota(d, first);
  for (Index k = 0; k < count; k += lanes) {
    const auto set = hn::Ne(hn::PromoteTo(d, hn::LoadU(bytes, flags + k)), hn::Zero(d));
    hn::StoreU(hn::TruncateTo(narrow, hn::Compress(places, set)), narrow, next);
    next += hn::CountTrue(d, set);
    places = hn::Add(places, hn::Set(d, lanes));
  }
  return next;
}

// Writes two places for each 64 flags whether or not they are hits, so that it seldom branches.
HWY_INLINE Place* list_few(const Flag* flags, Index count, Index first, Place* next) {
  constexpr hn::ScalableTag<Flag> d;
  for (Index k = 0; k < count; k += 64) {
    std::uint8_t bits[16];
    for (std::size_t j = 0; j < 64; j += hn::MaxLanes(d)) {
      hn::StoreMaskBits(d, hn::Ne(hn::LoadU(d, flags + k + j), hn::Zero(d)), bits + j / 8);
    }
    std::uint64_t word = 0;
    std::memcpy(&word, bits, sizeof word);
    Place* const end = next + hwy::PopCount(word);
    do {
      HWY_UNROLL(2)
      for (int j = 0; j < 2; ++j, word &= word - 1) {
        *next++ = static_cast<Place>(first + k + std::countr_zero(word));
      }
    } while (word != 0);
    next = end;
  }
  return next;
}

}  // namespace
#endif

// Takes as many flags as fill whole words, if it has vectors, and returns their number.
Index list_vectors([[maybe_unused]] const Flag* flags, [[maybe_unused]] Index count,
                   [[maybe_unused]] Index first, [[maybe_unused]] bool few,
                   [[maybe_unused]] Place*& end) {
#if KSSCAN_IMPL_SWEEP_VECTORS && HWY_IS_LITTLE_ENDIAN
  count -= count % 64;
  end = few ? list_few(flags, count, first, end) : list_many(flags, count, first, end);
  return count;
#else
  return 0;
#endif
}

}  // namespace ksscan::impl::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if !defined(KSSCAN_HAVE_HIGHWAY) || HWY_ONCE
namespace ksscan::impl::host {

#if defined(KSSCAN_HAVE_HIGHWAY)
HWY_EXPORT(list_vectors);
#endif

Index find_hits(const FlagLoop& predicate, Index first, Index step, Index count, Place* places) {
  constexpr Index batch = 512;
  const VectorIsa isa = sweep_isa().value_or(VectorIsa::baseline);
  Place* end = places;
  for (Index done = 0; done < count; done += batch) {
    const Index size = std::min(batch, count - done);
    const Index begin = step > 0 ? first + done : first - done - size + 1;
    alignas(64) Flag flags[batch];
    predicate.loop(predicate.function, isa, begin, begin + size, flags);
    if (step < 0) std::reverse(flags, flags + size);
    Index k = 0;
#if defined(KSSCAN_HAVE_HIGHWAY)
    k = HWY_DYNAMIC_DISPATCH(list_vectors)(flags, size, done, 16 * (end - places) < done, end);
#endif
    for (; k < size; ++k) {
      *end = static_cast<Place>(done + k);
      end += flags[k];
    }
  }
  return end - places;
}

}  // namespace ksscan::impl::host
#endif
