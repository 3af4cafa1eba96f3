// Kernels for lines that run along the vectors. Highway includes this once for each target.
#if defined(KSSCAN_IMPL_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KSSCAN_IMPL_ROWS_INL
#undef KSSCAN_IMPL_ROWS_INL
#else
#define KSSCAN_IMPL_ROWS_INL
#endif

#include "vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
#if KSSCAN_IMPL_REAL_VECTORS
namespace ksscan::impl::host::HWY_NAMESPACE {

template <class T, Operation operation>
struct Rows : Vectors<T, operation> {
  using Base = Vectors<T, operation>;
  using Base::d, Base::u, Base::half, Base::n, Base::step, Base::rounds;
  using Base::op, Base::joined, Base::nothing, Base::load, Base::store, Base::input, Base::output;
  using typename Base::Item, typename Base::Lane, typename Base::Carry;
  using typename Base::V, typename Base::Pack;

  // A pack with each half scanned on its own.
  struct Scanned {
    V even;
    V halves;
    V ends;
  };

  static HWY_INLINE Scanned scan_pack(const Item* from) {
    const Pack x = Base::load_pack(from);
    const V halves = Base::scan_halves(op(x.even, x.odd));
    return {x.even, halves, Base::ends_of_halves(halves)};
  }

  // What lies before each half of a vector. The halves run on their own, each taking in the two
  // halves before it, so that only one shuffle in a step crosses between them.
  struct Running {
    V before;
    V ends = nothing();

    HWY_INLINE V advance(const Scanned& x) {
      before = op(before, n > half ? op(ends, hn::ConcatLowerUpper(d, x.ends, ends)) : ends);
      ends = x.ends;
      return before;
    }

    HWY_INLINE Lane total() const { return Base::lane_of(op(before, ends), n - 1); }
  };

  static HWY_INLINE Pack inclusive(V before, const Scanned& x) {
    const V odd = op(before, x.halves);
    return {op(Base::template shift_halves<1>(odd, before), x.even), odd};
  }

  static HWY_INLINE Pack results(V before, const Scanned& x, bool exclusive) {
    const Pack after = inclusive(before, x);
    if (HWY_LIKELY(!exclusive)) return after;
    return {Base::template shift_halves<1>(after.odd, before), after.even};
  }

  // An extreme soon stops changing, and the elements that leave it as it is need no scan.
  static HWY_INLINE Index repeat_extreme(const Item* in, Item* out, Index last, V extreme,
                                         Mover& mover) {
    Index k = 0;
    for (; k < last; k += step) {
      const Pack x = Base::load_pack(in + k);
      const auto within = [&](V v) HWY_ATTR {
        return operation == Operation::min ? hn::Ge(v, extreme) : hn::Le(v, extreme);
      };
      if (!hn::AllTrue(d, hn::And(within(x.even), within(x.odd)))) break;
      mover.step<Base::pack_vectors>(step);
      Base::store_pack({extreme, extreme}, out + k);
    }
    return k;
  }

  // One step is a longer chain of operations than a core can look past. So here and below each
  // iteration starts a step, continues the one before, and stores the one before that.
  static Lane line(const Block& block, Carry& carry) {
    Mover mover(block.traffic);
    const Item* const in = input(block);
    Item* const out = output(block);
    const bool exclusive = block.exclusive;
    const Index last = (block.width - 1) / step * step;
    const V base = hn::Set(d, static_cast<Lane>(carry));
    Running running{rounds ? nothing() : base};
    const auto advance = [&](const Scanned& x) HWY_ATTR {
      return rounds ? op(base, running.advance(x)) : running.advance(x);
    };

    Index k = 0;
    if constexpr (Base::real && !rounds) k = repeat_extreme(in, out, last, base, mover);
    Scanned x = scan_pack(in + k);
    Pack done{base, base};
    Item* place = out + k;
    for (; k < last; k += step) {
      mover.step<Base::pack_vectors>(step);
      const Scanned next = scan_pack(in + k + step);
      Base::store_pack(done, place);
      done = results(advance(x), x, exclusive);
      place = out + k;
      x = next;
    }
    mover.step<Base::pack_vectors>(step);
    Base::store_pack(done, place);
    const V before = advance(x);
    Base::store_pack(results(before, x, exclusive), out + last);
    carry = rounds ? joined(carry, running.total()) : running.total();
    mover.finish();
    return Base::element_of(inclusive(before, x), block.width - 1 - last);
  }

  // A row's last step runs into the next row, whose own results then replace that junk.
  static void rows(const Block& block, Lane* seeds, bool wants_total) {
    Mover mover(block.traffic);
    const Item* const in = input(block);
    Item* const out = output(block);
    const bool exclusive = block.exclusive;
    const Index width = block.width;
    const Index size = block.rows * width;
    const Index last = size - 1 - (width - 1) % step;
    Scanned x = scan_pack(in);
    Pack done{nothing(), nothing()};
    Item* place = out;
    for (Index k = 0; k < size; ++seeds) {
      Running running{hn::Set(d, *seeds)};
      for (const Index end = k + width; k < end;) {
        const Index count = smaller(step, end - k);
        mover.step<Base::pack_vectors>(count);
        const Scanned next = scan_pack(in + smaller(k + count, last));
        Base::store_pack(done, place);
        const V before = running.advance(x);
        done = results(before, x, exclusive);
        if (HWY_UNLIKELY(wants_total) && k + count == end) {
          *seeds = Base::element_of(inclusive(before, x), count - 1);
        }
        place = out + k;
        k += count;
        x = next;
      }
    }
    Base::store_pack(done, place);
    mover.finish();
  }

  static void segments(const Block& block, const std::uint32_t* heads, Lane seed, Carry& carry) {
    // For each lane, the bits of itself, of itself and the lane before, and so on.
    const auto own = hn::Shl(hn::Set(u, 1), hn::Iota(u, 0));
    const auto pair = hn::Or(own, hn::ShiftRight<1>(own));
    const auto all = hn::Sub(hn::Add(own, own), hn::Set(u, 1));
    const auto upper = hn::AndNot(hn::Set(u, (1U << half) - 1), all);
    const auto clear = [&](auto bits, auto lanes) HWY_ATTR {
      return hn::RebindMask(d, hn::Eq(hn::And(bits, lanes), hn::Zero(u)));
    };

    Mover mover(block.traffic);
    const Item* const in = input(block);
    Item* const out = output(block);
    const V seeds = hn::Set(d, seed);
    V base = hn::Set(d, static_cast<Lane>(carry));
    V running = nothing();
    std::uint32_t seen = 0;
    for (Index k = 0, width = block.width; k < width; k += n) {
      mover.step(n);
      const std::uint32_t flags = (heads[k >> 5] >> (k & 31)) & ((1U << n) - 1);
      const auto bits = hn::Set(u, flags);
      V x = load(in + k);
      x = hn::IfThenElse(clear(bits, own), op(Base::template shift_halves<1>(x), x), x);
      if constexpr (half > 2) {
        x = hn::IfThenElse(clear(bits, pair), op(Base::template shift_halves<2>(x), x), x);
      }
      if constexpr (n > half) {
        const V lower = hn::ConcatLowerLower(d, Base::ends_of_halves(x), nothing());
        x = hn::IfThenElse(clear(bits, upper), op(lower, x), x);
      }
      const V before = op(base, running);
      V result = op(hn::IfThenElse(clear(bits, all), before, seeds), x);
      if (block.exclusive) {
        const V fill = n > half ? hn::ConcatLowerLower(d, result, before) : before;
        result =
            hn::IfThenElse(clear(bits, own), Base::template shift_halves<1>(result, fill), seeds);
      }
      store(result, out + k);
      const auto headless = clear(bits, bits);
      const V ends = Base::ends_of_halves(x);
      base = hn::IfThenElse(headless, base, seeds);
      running = op(hn::IfThenElse(headless, running, nothing()),
                   n > half ? hn::ConcatUpperUpper(d, ends, ends) : ends);
      seen |= flags;
    }
    carry = joined(seen != 0 ? seed : carry, hn::GetLane(running));
    mover.finish();
  }

  // A vector takes whole rows, and loads from further back bring each lane its earlier operands.
  template <Index width>
  static HWY_INLINE void short_rows_of(const Block& block, Lane seed) {
    constexpr Index used = n / width * width;
    hn::Mask<typename Base::D> in_row[width];
    for (Index back = 0; back < width; ++back) {
      typename Base::Bits flags[n];
      for (Index k = 0; k < n; ++k) flags[k] = k % width >= back ? -1 : 0;
      in_row[back] = hn::MaskFromVec(hn::BitCast(d, hn::LoadU(u, flags)));
    }
    Mover mover(block.traffic);
    const Item* const in = input(block);
    Item* const out = output(block);
    const bool exclusive = block.exclusive;
    V done = nothing();
    Item* place = out;
    for (Index k = 0, size = block.rows * width; k < size; k += used) {
      mover.step(used);
      store(done, place);
      V x = hn::Set(d, seed);
      HWY_UNROLL(4)
      for (Index back = width - 1; back > 0; --back) {
        x = hn::IfThenElse(in_row[back], op(x, load(in + k - back)), x);
      }
      if (HWY_LIKELY(!exclusive)) x = op(x, load(in + k));
      done = x;
      place = out + k;
    }
    store(done, place);
    mover.finish();
  }

  static void short_rows(const Block& block, Lane seed) {
    if constexpr (n >= 4) {
      if (block.width == 4) return short_rows_of<4>(block, seed);
      if (block.width == 3) return short_rows_of<3>(block, seed);
    }
    short_rows_of<2>(block, seed);
  }
};

}  // namespace ksscan::impl::host::HWY_NAMESPACE
#endif
HWY_AFTER_NAMESPACE();

#endif
