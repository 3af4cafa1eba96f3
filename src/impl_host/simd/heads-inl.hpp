// Where lines start within the steps of a block. Highway includes this once for each target.
#if defined(KSSCAN_IMPL_HEADS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KSSCAN_IMPL_HEADS_INL
#undef KSSCAN_IMPL_HEADS_INL
#else
#define KSSCAN_IMPL_HEADS_INL
#endif

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
#if KSSCAN_IMPL_REAL_VECTORS
namespace ksscan::impl::host::HWY_NAMESPACE {

// A lane holds two elements. Each stage of the scan asks whether one of these ranges, which end in
// the lane's own elements, contains a head.
enum class Span : unsigned char {
  even,
  odd,
  pair,
  two_pairs,
  upper_half,
  all,
  four_pairs,
  eight_pairs
};

// For each span, the lanes that find no head in it.
template <class Bits>
struct Masks {
  static constexpr hn::ScalableTag<Bits> d{};
  static constexpr Index lanes = hn::MaxLanes(d);
  static constexpr Index step = 2 * lanes;
  // With AVX-512 a mask takes one instruction to compute, and a table of them would be large.
  static constexpr bool wide = HWY_TARGET == HWY_AVX3;
  static constexpr int spans = static_cast<int>(wide ? Span::eight_pairs : Span::all) + 1;

  struct Vectors {
    HWY_ALIGN Bits of[spans][lanes];

    HWY_INLINE auto operator[](Span span) const { return hn::Load(d, of[static_cast<int>(span)]); }
  };

  // A bit for each element of each lane's span.
  static constexpr Vectors elements = [] {
    Vectors result{};
    for (Index lane = 0; lane < lanes; ++lane) {
      const Bits even = Bits{1} << 2 * lane;
      const Bits pair = 3 * even;
      const Bits all = 4 * even - 1;
      const Bits each[] = {
          even, 2 * even,       pair,           pair | pair >> 2, all >> lanes << lanes,
          all,  all ^ all >> 8, all ^ all >> 16};
      for (int span = 0; span < spans; ++span) result.of[span][lane] = each[span];
    }
    return result;
  }();

  // Bit k of `heads` is for element k. Those beyond the step do not matter.
  struct Computed {
    hn::Vec<hn::ScalableTag<Bits>> heads;

    HWY_INLINE auto operator[](Span span) const {
      return hn::Eq(hn::And(heads, elements[span]), hn::Zero(d));
    }
  };

  struct Stored {
    const Vectors* vectors;

    HWY_INLINE auto operator[](Span span) const { return hn::MaskFromVec((*vectors)[span]); }
  };
};

// The two classes below are cursors over the steps of a block of `size` elements. `plain_end` skips
// the steps from k on that have no head, if there are enough for a loop without masks. `masked_end`
// gives the end of the following steps, for each of which the kernel calls `advance`.

// The heads of rows.
template <class Bits>
class EvenHeads {
 public:
  HWY_INLINE EvenHeads(Index first, Index period)
      : ahead_(std::min(first, far) * unit),
        period_(std::min(period, far) * unit),
        stride_((period > step ? step : step % period) * unit) {
    if constexpr (wide) pattern_ = pattern(period);
    else masks_ = table().masks[std::min(period, step) - 1];
  }

  HWY_INLINE Index plain_end(Index k, Index size) {
    if (period_ < min_period * unit) return k;
    const Index end = std::min(k + (ahead_ / unit & -step), size);
    ahead_ -= (end - k) * unit;
    return end;
  }

  HWY_INLINE Index masked_end(Index k, Index size) const {
    return period_ < min_period * unit ? size : k + step;
  }

  HWY_INLINE auto masks(Index /*k*/) const {
    const Index ahead = std::min(ahead_, step * unit);
    if constexpr (wide) {
      const auto heads = static_cast<Bits>(std::uint64_t{pattern_} << ahead);
      return typename Masks<Bits>::Computed{hn::Set(Masks<Bits>::d, heads)};
    } else {
      const auto* const bytes = reinterpret_cast<const std::byte*>(masks_);
      return typename Masks<Bits>::Stored{reinterpret_cast<const Vectors*>(bytes + ahead)};
    }
  }

  HWY_INLINE void advance() {
    ahead_ -= stride_;
    ahead_ = ahead_ < 0 ? ahead_ + period_ : ahead_;
  }

 private:
  using Vectors = typename Masks<Bits>::Vectors;

  static constexpr Index step = Masks<Bits>::step;
  static constexpr Index min_period = 6 * step;  // that has steps worth a loop without masks
  static constexpr Index far = 1 << 20;          // beyond any block
  static constexpr bool wide = Masks<Bits>::wide;
  static constexpr Index unit = wide ? 1 : sizeof(Vectors);  // of distances, to address the table

  // The heads of a step that starts with one.
  static HWY_INLINE Bits pattern(Index period) {
    Bits heads = 1;
    for (Index reach = period; reach < step; reach *= 2) heads |= heads << reach;
    return heads;
  }

  // By period, and by the distance to the first head.
  struct Table {
    Vectors masks[step][step + 1];

    HWY_NOINLINE Table() {
      for (Index period = 1; period <= step; ++period) {
        for (Index k = 0; k <= step; ++k) fill(masks[period - 1][k], pattern(period) << k);
      }
    }

    static HWY_INLINE void fill(Vectors& vectors, Bits heads) {
      constexpr auto d = Masks<Bits>::d;
      const typename Masks<Bits>::Computed computed{hn::Set(d, heads)};
      for (int span = 0; span < Masks<Bits>::spans; ++span) {
        hn::Store(hn::VecFromMask(d, computed[static_cast<Span>(span)]), d, vectors.of[span]);
      }
    }
  };

  static HWY_INLINE const Table& table() {
    static const Table all;
    return all;
  }

  Index ahead_;  // the distance to the next head
  Index period_;
  Index stride_;
  const Vectors* masks_ = nullptr;
  Bits pattern_ = 0;
};

// The heads of segments. The choice between masked and plain steps is made for 256 elements at a
// time, which keeps the branch predictable.
template <class Bits>
class MarkedHeads {
 public:
  HWY_INLINE explicit MarkedHeads(const std::uint32_t* words) : words_(words) {}

  HWY_INLINE Index plain_end(Index k, Index size) const { return end_of_run(k, size, false); }
  HWY_INLINE Index masked_end(Index k, Index size) const { return end_of_run(k, size, true); }

  HWY_INLINE typename Masks<Bits>::Computed masks(Index k) const {
    return {hn::Set(Masks<Bits>::d, words_[k >> 5] >> (k & 31))};
  }

  HWY_INLINE void advance() {}

 private:
  static constexpr Index stretch = 256;

  HWY_INLINE Index end_of_run(Index k, Index size, bool with_heads) const {
    for (; k < size; k += stretch) {
      std::uint32_t heads = 0;
      for (Index i = k; i < std::min(k + stretch, size); i += 32) heads |= words_[i >> 5];
      if ((heads != 0) != with_heads) return k;
    }
    return size;
  }

  const std::uint32_t* words_;
};

}  // namespace ksscan::impl::host::HWY_NAMESPACE
#endif
HWY_AFTER_NAMESPACE();

#endif
