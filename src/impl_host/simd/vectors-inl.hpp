// The vector operations that the block scans are written in, on Highway. scalar_target.cpp has the
// same for one lane. This is included once for each target, within its namespace.

namespace hn = hwy::HWY_NAMESPACE;

// Integers of either sign are kept in unsigned lanes, and compared as Number.
template <class Number, Operation operation>
struct Vectors : Algebra<Number, operation> {
  using typename Algebra<Number, operation>::Lane;
  using Int = hwy::MakeSigned<Number>;

  static constexpr hn::ScalableTag<Lane> d{};
  static constexpr hn::ScalableTag<Int> ints{};
  static constexpr int lanes = hn::MaxLanes(d);

  using Vector = hn::Vec<hn::ScalableTag<Lane>>;
  using Mask = hn::Mask<hn::ScalableTag<Lane>>;
  using Indices = decltype(hn::SetTableIndices(d, static_cast<const Int*>(nullptr)));

  static HWY_INLINE Vector all(Lane value) { return hn::Set(d, value); }
  static HWY_INLINE Vector load(const Lane* from) { return hn::LoadU(d, from); }
  static HWY_INLINE void store(Vector x, Lane* to) { hn::StoreU(x, d, to); }

  // Fills the lanes from `count` on with the neutral value.
  static HWY_INLINE Vector load(const Lane* from, Index count) {
    return hn::LoadNOr(all(Vectors::neutral), d, from, count);
  }
  static HWY_INLINE void store(Vector x, Lane* to, Index count) { hn::StoreN(x, d, to, count); }

  // Whether a minimum or maximum needs `with_nans` for this as its later operand.
  static HWY_INLINE bool has_nan([[maybe_unused]] Vector x) {
    if constexpr (Vectors::real && Vectors::exact) return !hn::AllFalse(d, hn::IsNaN(x));
    return false;
  }

  template <bool with_nans = true>
  static HWY_INLINE Vector op(Vector earlier, Vector later) {
    const hn::ScalableTag<Number> numbers;
    const auto a = hn::BitCast(numbers, earlier);
    const auto b = hn::BitCast(numbers, later);
    if constexpr (operation == Operation::sum) {
      return hn::Add(earlier, later);
    } else if constexpr (!Vectors::real || HWY_ARCH_X86) {
      // On x86, a tie or a NaN gives the second argument.
      const Vector best =
          hn::BitCast(d, operation == Operation::min ? hn::Min(b, a) : hn::Max(b, a));
      if constexpr (Vectors::real && with_nans) return hn::IfThenElse(hn::IsNaN(b), b, best);
      return best;
    } else {
      const Mask beats = operation == Operation::min ? hn::Lt(b, a) : hn::Lt(a, b);
      return hn::IfThenElse(hn::Or(beats, hn::IsNaN(b)), b, a);
    }
  }

  // The sums of neighbouring lanes, first those of `a` and then those of `b`.
  static HWY_INLINE Vector add_pairs(Vector a, Vector b) {
    return hn::Add(hn::ConcatEven(d, b, a), hn::ConcatOdd(d, b, a));
  }

  static HWY_INLINE Indices indices(const Int* table) { return hn::SetTableIndices(d, table); }
  static HWY_INLINE Vector permute(Vector x, Indices from) { return hn::TableLookupLanes(x, from); }
  static HWY_INLINE Vector select(Mask mask, Vector yes, Vector no) {
    return hn::IfThenElse(mask, yes, no);
  }

  // The lanes that a permutation moves.
  static HWY_INLINE Mask moved(const Int* table) {
    return hn::RebindMask(d, hn::Ne(hn::LoadU(ints, table), hn::Iota(ints, 0)));
  }

  // The lanes whose entry in `table` has none of `bits`.
  static HWY_INLINE Mask without(Int bits, const Int* table) {
    return hn::RebindMask(
        d, hn::Eq(hn::And(hn::Set(ints, bits), hn::LoadU(ints, table)), hn::Zero(ints)));
  }

  static HWY_INLINE Vector either(Vector a, Vector b) { return hn::Or(a, b); }
  static HWY_INLINE bool has_any(Vector x, Lane bits) {
    return !hn::AllTrue(d, hn::Eq(hn::And(x, all(bits)), hn::Zero(d)));
  }
};
