// Converts, reverses, gathers and streams elements between a user's array and a buffer. This is
// included within a target's namespace.

using hwy::bfloat16_t, hwy::float16_t;
using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

// Vectors hold the bits of From and To. The first `bool` is a byte that counts as 1 unless it is 0.
template <class From, class To>
class Conversion {
  using FromBits = hwy::UnsignedFromSize<sizeof(From)>;
  using ToBits = hwy::UnsignedFromSize<sizeof(To)>;
  using Wide = hn::ScalableTag<hwy::UnsignedFromSize<std::max(sizeof(From), sizeof(To))>>;

  static constexpr Wide wide{};
  static constexpr hn::Rebind<FromBits, Wide> from_bits{};
  static constexpr hn::Rebind<ToBits, Wide> to_bits{};
  static constexpr Index lanes = hn::MaxLanes(wide);

 public:
  static void move(const Move& move) { move.step == 1 ? by(1, move) : by(move.step, move); }

 private:
  static HWY_INLINE void by(Index step, const Move move) {
    for (Index run = 0; run < move.runs; ++run) {
      const FromBits* const from = static_cast<const FromBits*>(move.from) + run * move.from_pitch;
      ToBits* const to = static_cast<ToBits*>(move.to) + run * move.to_pitch;
      Index k = 0;
      if (sizeof(To) * lanes >= 16 && move.streams) {  // whole cache lines
        constexpr Index line = cache_line / sizeof(To);
        k = std::min<Index>(-reinterpret_cast<std::uintptr_t>(to) / sizeof(To) % line, move.count);
        store(from, step, to, k);
        for (const Index end = k + (move.count - k) / line * line; k < end; k += lanes) {
          hn::Stream(load<true>(from + k * step, step, lanes), to_bits, to + k);
        }
      }
      store(from + k * step, step, to + k, move.count - k);
    }
  }

  static HWY_INLINE void store(const FromBits* from, Index step, ToBits* to, Index count) {
    if (count == 0) return;
    if (count < lanes) return hn::StoreN(load<false>(from, step, count), to_bits, to, count);
    const Index last = count - lanes;  // which overlaps the vector before
    for (Index k = 0; k < last; k += lanes)
      hn::StoreU(load<true>(from + k * step, step, lanes), to_bits, to + k);
    hn::StoreU(load<true>(from + last * step, step, lanes), to_bits, to + last);
  }

  template <bool whole>
  static HWY_INLINE hn::Vec<decltype(to_bits)> load(const FromBits* from, Index step, Index count) {
    if constexpr (sizeof(From) == sizeof(To) && sizeof(To) >= 4) {
      const hn::RebindToSigned<Wide> ints;
      if (step > 1)
        return hn::GatherIndexN(wide, from, hn::Mul(hn::Iota(ints, 0), hn::Set(ints, step)), count);
    }
    if (step < 0) from -= count - 1;
    const auto x = widened(whole ? hn::LoadU(from_bits, from) : hn::LoadN(from_bits, from, count));
    if (step > 0) return narrowed(x);
    return narrowed(whole ? hn::Reverse(wide, x)
                          : hn::SlideDownLanes(wide, hn::Reverse(wide, x), lanes - count));
  }

  template <class V>
  static HWY_INLINE hn::Vec<Wide> widened(V bits) {
    if constexpr (sizeof(From) >= sizeof(To)) {
      return bits;
    } else if constexpr (std::is_same_v<From, bool>) {
      return hn::PromoteTo(wide, hn::Min(bits, hn::Set(from_bits, 1)));
    } else if constexpr (std::is_same_v<From, bfloat16_t>) {
      return hn::ShiftLeft<16>(hn::PromoteTo(wide, bits));
    } else {
      return hn::BitCast(
          wide, hn::PromoteTo(hn::Rebind<To, Wide>(), hn::BitCast(hn::Rebind<From, Wide>(), bits)));
    }
  }

  static HWY_INLINE auto narrowed(hn::Vec<Wide> bits) {
    if constexpr (sizeof(From) <= sizeof(To)) {
      return bits;
    } else if constexpr (std::is_integral_v<To>) {
      return hn::TruncateTo(to_bits, bits);
    } else if constexpr (std::is_same_v<To, bfloat16_t>) {
      // To nearest, ties to even. Rounding a NaN could carry into its sign.
      const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(wide, 1));
      const auto rounded = hn::Add(hn::Add(bits, hn::Set(wide, 0x7fff)), odd);
      const auto nan =
          hn::RebindMask(wide, hn::IsNaN(hn::BitCast(hn::Rebind<float, Wide>(), bits)));
      const auto quiet = hn::Or(bits, hn::Set(wide, 0x400000));
      return hn::TruncateTo(to_bits, hn::ShiftRight<16>(hn::IfThenElse(nan, quiet, rounded)));
    } else {
      return hn::BitCast(to_bits, hn::DemoteTo(hn::Rebind<To, Wide>(),
                                               hn::BitCast(hn::Rebind<From, Wide>(), bits)));
    }
  }
};

template <class Small, class Lane>
Mover between(bool widens) {
  return widens ? Conversion<Small, Lane>::move : Conversion<Lane, Small>::move;
}

// Narrowing an integer does not depend on its sign.
template <class Small, class Unsigned>
Mover between_integers(bool widens, bool is_signed) {
  using Signed = Conversion<std::make_signed_t<Small>, std::make_signed_t<Unsigned>>;
  return widens && is_signed ? Signed::move : between<Small, Unsigned>(widens);
}

inline Mover mover(Element from, Element to) {
  using enum Element;
  const bool widens = size_of(from) < size_of(to);
  const Element small = widens ? from : to;
  const Element lane = widens ? to : from;
  const bool real = lane == f32 || lane == f64;
  if (small == none || real != (small == f16 || small == bf16 || small == f32 || small == f64))
    return nullptr;
  if (size_of(small) == 8) return Conversion<uint64_t, uint64_t>::move;
  if (size_of(small) == 4 && size_of(lane) == 4) return Conversion<uint32_t, uint32_t>::move;
  if (lane == u8) return Conversion<uint8_t, uint8_t>::move;
  if (small == flag && !widens) return nullptr;
  if (lane == f64) return small == f32 ? between<float, double>(widens) : nullptr;
  if (lane == f32)
    return small == f16 ? between<float16_t, float>(widens) : between<bfloat16_t, float>(widens);
  if (size_of(lane) == 8) {
    if (small == flag) return Conversion<bool, uint64_t>::move;
    if (small == u8 && widens) return Conversion<uint8_t, uint64_t>::move;
    return size_of(small) == 4 ? between_integers<uint32_t, uint64_t>(widens, small == i32)
                               : nullptr;
  }
  if (small == flag) return Conversion<bool, uint32_t>::move;
  return size_of(small) == 1 ? between_integers<uint8_t, uint32_t>(widens, small == i8)
                             : between_integers<uint16_t, uint32_t>(widens, small == i16);
}
