// Vectors of one element type and operation. Highway includes this once for each target.
#if defined(KSSCAN_IMPL_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KSSCAN_IMPL_VECTORS_INL
#undef KSSCAN_IMPL_VECTORS_INL
#else
#define KSSCAN_IMPL_VECTORS_INL
#endif

#include "targets.hpp"

#include <hwy/highway.h>

#include <limits>

#include "../kernels.hpp"

HWY_BEFORE_NAMESPACE();
#if KSSCAN_IMPL_REAL_VECTORS
namespace ksscan::impl::host::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Integers of either sign are kept in unsigned lanes, and 16-bit floats in float ones.
template <class T, Operation operation>
struct Vectors {
  static constexpr bool real = !std::is_integral_v<T>;
  static constexpr bool bfloat = std::is_same_v<T, hwy::bfloat16_t>;
  using Number = std::conditional_t<sizeof(T) == 2, float, T>;
  using Bits = hwy::MakeUnsigned<Number>;
  using Lane = std::conditional_t<real, Number, Bits>;
  using Item = std::conditional_t<real, T, Bits>;
  using Carry = lane_carry_t<Lane>;
  using D = hn::ScalableTag<Lane>;
  using V = hn::Vec<D>;

  static constexpr D d{};
  static constexpr hn::Rebind<Bits, D> u{};
  static constexpr hn::Repartition<std::uint16_t, D> words{};
  static constexpr hn::Rebind<std::uint16_t, D> packed{};
  static constexpr Index n = hn::MaxLanes(d);
  // The lanes within which shuffles are cheap: 128 bits, or all of AVX-512's.
  static constexpr int half = HWY_TARGET == HWY_AVX3 ? n : 16 / sizeof(Lane);
  static constexpr bool widest =
      HWY_TARGET != HWY_SSE2;  // SSE2 is a fallback, and gets fewer variants
  static_assert(2 * n <= max_step && n <= 2 * half);

  using Limits = std::numeric_limits<Number>;
  static constexpr auto neutral = static_cast<Lane>(
      operation == Operation::sum   ? -Number(0)
      : operation == Operation::min ? (real ? Limits::infinity() : Limits::max())
                                    : (real ? -Limits::infinity() : Limits::min()));

  // Whether the operation has rounding error. A block's running sum is then kept apart from the
  // carry, which if large would round small elements away.
  static constexpr bool inexact = real && operation == Operation::sum;

  static HWY_INLINE const Item* input(const Block& block) {
    return static_cast<const Item*>(block.in);
  }
  static HWY_INLINE Item* output(const Block& block) { return static_cast<Item*>(block.out); }

  static HWY_INLINE Carry joined(Carry earlier, Lane later) {
    return scalar_op<Carry>(earlier, later);
  }

  static HWY_INLINE V all_neutral() { return hn::Set(d, neutral); }

  template <class U>
  static HWY_INLINE U scalar_op(U a, U b) {
    using Compared = std::conditional_t<real, U, Number>;
    const auto x = static_cast<Compared>(a);
    const auto y = static_cast<Compared>(b);
    if constexpr (operation == Operation::sum) return a + b;
    return (operation == Operation::min ? y < x : x < y) || y != y ? b : a;
  }

  static HWY_INLINE V op(V a, V b) {
    if constexpr (operation == Operation::sum) {
      return hn::Add(a, b);
    } else if constexpr (real && !HWY_ARCH_X86) {
      const auto beats = operation == Operation::min ? hn::Lt(b, a) : hn::Lt(a, b);
      return hn::IfThenElse(hn::Or(beats, hn::IsNaN(b)), b, a);
    } else {
      // On x86, a tie or a NaN gives the second argument.
      const hn::Rebind<Number, D> t;
      const auto x = hn::BitCast(t, a);
      const auto y = hn::BitCast(t, b);
      const V best = hn::BitCast(d, operation == Operation::min ? hn::Min(y, x) : hn::Max(y, x));
      if constexpr (real) return hn::IfThenElse(hn::IsNaN(b), b, best);
      return best;
    }
  }

  static HWY_INLINE V load(const Item* from) {
    if constexpr (sizeof(T) > 2) {
      return hn::LoadU(d, from);
    } else if constexpr (bfloat && n > half) {
      alignas(32) static constexpr std::uint16_t places[] = {
          0x8080, 0x100, 0x8080, 0x302, 0x8080, 0x504, 0x8080, 0x706,
          0x8080, 0x908, 0x8080, 0xb0a, 0x8080, 0xd0c, 0x8080, 0xf0e};
      const auto twice = hn::LoadDup128(words, reinterpret_cast<const std::uint16_t*>(from));
      return hn::BitCast(d, hn::TableLookupBytesOr0(twice, hn::Load(words, places)));
    } else {
      return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, D>(), from));
    }
  }

  // To the nearest bfloat16, ties to even.
  static HWY_INLINE auto round_to_upper_half(V x) {
    const auto bits = hn::BitCast(u, x);
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(u, 1));
    return hn::Add(hn::Add(bits, hn::Set(u, 0x7fff)), odd);
  }

  // Requires that a NaN has no payload in the bits that bfloat16 drops. That holds for NaNs that
  // come from bfloat16 inputs or from arithmetic.
  static HWY_INLINE void store(V x, Item* to) {
    if constexpr (sizeof(T) > 2) {
      hn::StoreU(x, d, to);
    } else if constexpr (bfloat) {
      auto upper = hn::BitCast(words, round_to_upper_half(x));
      if constexpr (n > half) {
        const auto odd_words =
            hn::Dup128VecFromValues(words, 0x302, 0x706, 0xb0a, 0xf0e, 0, 0, 0, 0);
        const hn::Full128<std::uint64_t> halves;
        upper = hn::TableLookupBytes(upper, odd_words);
        const auto both = hn::InterleaveLower(hn::BitCast(halves, hn::LowerHalf(upper)),
                                              hn::BitCast(halves, hn::UpperHalf(packed, upper)));
        hn::StoreU(hn::BitCast(packed, both), packed, reinterpret_cast<std::uint16_t*>(to));
      } else {
        hn::StoreU(hn::LowerHalf(hn::ConcatOdd(words, upper, upper)), packed,
                   reinterpret_cast<std::uint16_t*>(to));
      }
    } else {
      const hn::Rebind<T, D> narrow;
      hn::StoreU(hn::DemoteTo(narrow, x), narrow, to);
    }
  }

  // The elements of one step. Pairs halve the work of a scan across lanes, and bfloat16 converts to
  // and from them without a shuffle.
  struct Pack {
    V even;
    V odd;
  };
  static constexpr Index step = 2 * n;
  static constexpr int pack_vectors = sizeof(T) > 2 ? 2 : 1;  // its size in memory

  static HWY_INLINE Pack load_pack(const Item* from) {
    if constexpr (bfloat) {
      const auto bits =
          hn::BitCast(u, hn::LoadU(words, reinterpret_cast<const std::uint16_t*>(from)));
      return {hn::BitCast(d, hn::ShiftLeft<16>(bits)),
              hn::BitCast(d, hn::And(bits, hn::Set(u, 0xffff0000)))};
    } else if constexpr (sizeof(T) == 2) {
      const hn::Rebind<T, D> narrow;
      hn::Vec<hn::Rebind<std::uint16_t, D>> even, odd;
      hn::LoadInterleaved2(packed, reinterpret_cast<const std::uint16_t*>(from), even, odd);
      return {hn::PromoteTo(d, hn::BitCast(narrow, even)),
              hn::PromoteTo(d, hn::BitCast(narrow, odd))};
    } else {
      V even, odd;
      hn::LoadInterleaved2(d, from, even, odd);
      return {even, odd};
    }
  }

  static HWY_INLINE void store_pack(Pack x, Item* to) {
    if constexpr (bfloat) {
      const auto kept = hn::OddEven(hn::BitCast(words, x.odd),
                                    hn::BitCast(words, hn::ShiftRight<16>(hn::BitCast(u, x.even))));
      const auto dropped = hn::OddEven(hn::BitCast(words, hn::ShiftLeft<16>(hn::BitCast(u, x.odd))),
                                       hn::BitCast(words, x.even));
      const auto is_even = hn::AndNot(kept, hn::Set(words, 1));
      const auto up = hn::ShiftRight<15>(hn::SaturatedSub(dropped, is_even));
      hn::StoreU(hn::Add(kept, up), words, reinterpret_cast<std::uint16_t*>(to));
    } else if constexpr (sizeof(T) == 2) {
      const hn::Rebind<T, D> narrow;
      hn::StoreInterleaved2(hn::BitCast(packed, hn::DemoteTo(narrow, x.even)),
                            hn::BitCast(packed, hn::DemoteTo(narrow, x.odd)), packed,
                            reinterpret_cast<std::uint16_t*>(to));
    } else if constexpr (HWY_TARGET == HWY_AVX3) {  // in two shuffles, where Highway takes six
      hn::StoreU(hn::InterleaveWholeLower(d, x.even, x.odd), d, to);
      hn::StoreU(hn::InterleaveWholeUpper(d, x.even, x.odd), d, to + n);
    } else {
      hn::StoreInterleaved2(x.even, x.odd, d, to);
    }
  }

  static HWY_INLINE Pack reversed(Pack x) {
    return {hn::Reverse(d, x.odd), hn::Reverse(d, x.even)};
  }

  // Moves each half up by `lanes`, and fills up from the end of the same half of `fill`.
  template <int lanes>
  static HWY_INLINE V shift_halves(V x, V fill = all_neutral()) {
#if HWY_TARGET == HWY_AVX3
    const __m512i own = hn::BitCast(u, x).raw, other = hn::BitCast(u, fill).raw;
    constexpr int words_down = (half - lanes) * sizeof(Lane) / 4;
    return hn::BitCast(
        d, hn::Vec<decltype(u)>{_mm512_maskz_alignr_epi32(0xffff, own, other, words_down)});
#else
    return hn::CombineShiftRightLanes<half - lanes>(d, x, fill);
#endif
  }

  template <int lanes = 1>
  static HWY_INLINE V scan_halves(V x) {
    if constexpr (lanes < half) return scan_halves<2 * lanes>(op(shift_halves<lanes>(x), x));
    else return x;
  }

  static HWY_INLINE V ends_of_halves(V x) {
    if constexpr (half * sizeof(Lane) > 16)
      return hn::TableLookupLanes(x, hn::IndicesFromVec(d, hn::Set(u, n - 1)));
    else return hn::Broadcast<half - 1>(x);
  }

  static HWY_INLINE V last_lane(V x) {
    const V ends = ends_of_halves(x);
    return n > half ? hn::ConcatUpperUpper(d, ends, ends) : ends;
  }
};

// Issues a block's Traffic, a little with each step of a kernel.
class PrefetchAndStream {
 public:
  static constexpr int vector_bytes = hn::MaxLanes(hn::ScalableTag<std::uint8_t>());

  HWY_INLINE explicit PrefetchAndStream(const Traffic& traffic) : traffic_(traffic) {}

  // Prefetches and streams the share of `count` elements, which take about `vectors` vectors of
  // memory.
  template <int vectors = 1>
  HWY_INLINE void step(Index count) {
    prefetch(traffic_.fetch);
    if constexpr (vectors * vector_bytes > cache_line)
      prefetch(traffic_.fetch + count * traffic_.fetch_step / 2);
    traffic_.fetch += count * traffic_.fetch_step;
    if (HWY_LIKELY(traffic_.left <= -vectors * vector_bytes)) {
      stream();
      if constexpr (vectors > 1) stream();
    }
  }

  // Calls body(k, next) for each `count` elements from k to `end`, which take `bytes` of memory.
  // `next` is the following k, or k again at the end. With `unrolled`, the calls for two vectors of
  // memory share one prefetch.
  template <int bytes, bool unrolled = (bytes <= vector_bytes), class Body>
  HWY_INLINE void for_each_step(Index k, Index end, Index count, Body body) {
    constexpr int calls = 2 * vector_bytes / bytes;
    if constexpr (unrolled) {
      for (; k + calls * count < end; k += calls * count) {
        step<2>(calls * count);
        HWY_UNROLL(4)
        for (int j = 0; j < calls; ++j) body(k + j * count, k + (j + 1) * count);
      }
    }
    for (; k < end; k += count) {
      step<(calls > 1 ? 1 : 2)>(count);
      body(k, std::min(k + count, end - count));
    }
  }

  HWY_INLINE void finish() {
    while (traffic_.left < 0) stream();
  }

 private:
  HWY_INLINE void stream() {
    const hn::ScalableTag<std::uint8_t> d;
    hn::Stream(hn::LoadU(d, traffic_.from_end + traffic_.left), d, traffic_.to_end + traffic_.left);
    traffic_.left += hn::MaxLanes(d);
  }

  Traffic traffic_;
};

}  // namespace ksscan::impl::host::HWY_NAMESPACE
#endif
HWY_AFTER_NAMESPACE();

#endif
